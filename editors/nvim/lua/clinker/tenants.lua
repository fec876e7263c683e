--- Lets the user pick the tenant that a buffer is previewed as.
local server = require("clinker.server")

local M = {}

---@param channel string|vim.NIL
local function label(channel)
  return vim.fn.strtrans(type(channel) == "string" and channel or "no tenant")
end

---@param buffer integer
function M.pick(buffer)
  server.request(buffer, "clinker/channels", {}, function(channels, reason)
    if not channels or #channels == 0 then
      return vim.notify("clinker: " .. (reason or "no channel runs this file"), vim.log.levels.WARN)
    end
    vim.ui.select(channels, { prompt = "Preview as:", format_item = label }, function(channel)
      if channel then
        -- The server announces the new preview.
        server.request(buffer, "clinker/tenant", { channel = channel }, function() end)
      end
    end)
  end)
end

return M
