--- Where a row came from and what touched it, in a floating window.
local render = require("clinker.render")
local server = require("clinker.server")

local M = {}

---@param trace clinker.Trace
local function describe(trace)
  local lines = {}
  for _, source in ipairs(trace.sources) do
    table.insert(lines, ("from %s:%d"):format(source.path, source.line))
  end
  for _, step in ipairs(trace.steps) do
    table.insert(lines, ("%s: %s"):format(render.port_name(step), step.text))
  end
  return vim.tbl_map(render.printable, lines)
end

---@param pipeline integer
---@param address clinker.RowAddress
function M.show(pipeline, address)
  server.request(pipeline, "clinker/trace", vim.deepcopy(address), function(trace, reason)
    local lines = trace and describe(trace) or { reason or "there is no trace of this row" }
    vim.lsp.util.open_floating_preview(lines, "", { border = "rounded", title = " Trace " })
  end)
end

return M
