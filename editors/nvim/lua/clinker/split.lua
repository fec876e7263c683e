--- A split with the rows of the node under the cursor. There is one, and it follows the current pipeline.
local Listing = require("clinker.listing")
local changes = require("clinker.changes")
local keys = require("clinker.split_keys")
local previews = require("clinker.previews")
local render = require("clinker.render")
local scratch = require("clinker.scratch")
local server = require("clinker.server")

local M = {}

local HEIGHT = 14

---@class clinker.Split
---@field buffer integer
---@field pipeline integer
---@field cursor integer The cursor's line in the pipeline.
---@field preview clinker.Preview
---@field listing clinker.Listing
---@field lines clinker.Line[]

---@type clinker.Split?
local current

--- The node at or above a line, or else the first.
---@param nodes clinker.Node[]
---@param line integer
---@return clinker.Node?
local function node_at(nodes, line)
  local found
  for _, node in ipairs(nodes) do
    if node.line <= line and (not found or node.line >= found.line) then
      found = node
    end
  end
  return found or nodes[1]
end

---@param split clinker.Split
local function draw(split)
  local node, comparison = split.listing.node, split.preview.comparison
  local rows = node and (changes.node(comparison, node.name) or split.listing:lines()) or {}
  split.lines = node and vim.list_extend(render.heading(node, split.preview.findings), rows) or {}
  local status = comparison and changes.status(comparison) or render.status(split.preview)
  local channel = vim.tbl_get(split.preview, "tenant", "channel")
  if server.present(channel) then
    status = render.chunk(("as %s · %s"):format(channel, status[1]), status[2])
  end
  scratch.bar(split.buffer, status, keys.SUMMARY)
  scratch.write(split.buffer, split.lines)
end

---@param split clinker.Split
---@param done function? Called once the rows are drawn.
local function refresh(split, done)
  split.listing:fetch(split.pipeline, function()
    draw(split)
    if done then
      done()
    end
  end)
  if split.listing.waiting then
    draw(split)
  end
end

--- Shows the node at the cursor, after a move or with a new preview.
---@param split clinker.Split
local function update(split)
  local node, address = node_at(split.preview.nodes, split.cursor), split.listing:address()
  local same_node = node and address and address.node == node.name
  local moved = split.listing:point_at(node, same_node and address and address.port or nil)
  -- A search reads the whole files, so it is not made again until the pass has.
  if moved or vim.tbl_get(split.preview, "pass", "state") ~= "running" then
    refresh(split)
  else
    draw(split)
  end
end

---@param split clinker.Split
---@param pipeline integer
local function follow(split, pipeline)
  previews.unwatch(split.pipeline, "split")
  split.pipeline, split.cursor = pipeline, vim.fn.line(".")
  split.preview = { nodes = {}, problem = "running the pipeline…" }
  update(split)
  previews.watch(pipeline, "split", function(preview)
    split.preview = preview
    update(split)
  end)
end

---@param split clinker.Split
local function on_cursor(split)
  local buffer = vim.api.nvim_get_current_buf()
  if buffer == split.pipeline then
    split.cursor = vim.fn.line(".")
    if node_at(split.preview.nodes, split.cursor) ~= split.listing.node then
      update(split)
    end
  elseif vim.bo[buffer].filetype == "yaml" and server.client(buffer) then
    follow(split, buffer)
  end
end

---@param pipeline integer
---@return clinker.Split
local function open(pipeline)
  local split = { pipeline = pipeline, listing = Listing.new() }
  local actions = keys.of(split, function(done)
    refresh(split, done)
  end)
  actions.q = { M.close, "Close the preview" }
  local buffer, window = scratch.open("preview", { split = "below", height = HEIGHT }, actions)
  split.buffer = buffer
  vim.wo[window].wrap = false
  vim.wo[window].winfixheight = true

  local group = vim.api.nvim_create_augroup("clinker.split", {})
  vim.api.nvim_create_autocmd({ "BufEnter", "LspAttach", "CursorMoved", "CursorMovedI" }, {
    group = group,
    callback = function()
      on_cursor(split)
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    group = group,
    buffer = buffer,
    callback = function()
      vim.api.nvim_del_augroup_by_id(group)
      previews.unwatch(split.pipeline, "split")
      split.listing:stop()
      current = nil
    end,
  })
  follow(split, pipeline)
  return split
end

---@param pipeline integer
function M.open(pipeline)
  current = current or open(pipeline)
end

---@return boolean was_open
function M.close()
  local split = current
  if split then
    vim.api.nvim_buf_delete(split.buffer, { force = true })
  end
  return split ~= nil
end

--- The pipeline that a buffer stands for: itself, unless it is the split.
---@param buffer integer
function M.pipeline_of(buffer)
  return current and current.buffer == buffer and current.pipeline or buffer
end

return M
