--- The latest preview of each buffer that something shows, kept fresh for as long as it is shown.
local server = require("clinker.server")

local M = {}

--- The split shows this many rows at a time.
M.ROWS = 200

---@class clinker.Watched
---@field views table<string, fun(preview: clinker.Preview)>
---@field latest_request integer

---@type table<integer, clinker.Watched>
local watched = {}

---@param buffer integer
---@param view string
---@param show fun(preview: clinker.Preview)
function M.watch(buffer, view, show)
  watched[buffer] = watched[buffer] or { views = {}, latest_request = 0 }
  watched[buffer].views[view] = show
  M.refresh(buffer)
end

---@param buffer integer
---@param view string
---@return boolean was_watching
function M.unwatch(buffer, view)
  local views = watched[buffer] and watched[buffer].views or {}
  local was_watching = views[view] ~= nil
  views[view] = nil
  if vim.tbl_isempty(views) then
    watched[buffer] = nil
  end
  return was_watching
end

---@param buffer integer
function M.refresh(buffer)
  if watched[buffer] then
    M.fetch(buffer)
  end
end

--- Asks for a preview even if nothing shows it, since the request also tells the server how much to read.
---@param buffer integer
function M.fetch(buffer)
  local state = watched[buffer] or { views = {}, latest_request = 0 }
  state.latest_request = state.latest_request + 1
  local request = state.latest_request
  local params = {
    rows = M.ROWS,
    whole = vim.b[buffer].clinker_whole == true,
    compare = vim.b[buffer].clinker_compare == true,
  }
  server.request(buffer, "clinker/preview", params, function(preview, reason)
    if request == state.latest_request and vim.api.nvim_buf_is_loaded(buffer) then
      vim.b[buffer].clinker_pipeline = preview and preview.tenant and preview.tenant.pipeline
      for _, show in pairs(state.views) do
        show(preview or { nodes = {}, problem = reason or "this file is not a pipeline" })
      end
    end
  end)
end

return M
