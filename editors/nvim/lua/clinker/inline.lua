--- The first rows of each node, as virtual lines under it.
local previews = require("clinker.previews")
local render = require("clinker.render")

local M = {}

local namespace = vim.api.nvim_create_namespace("clinker.inline")

---@param buffer integer
---@param preview clinker.Preview
local function draw(buffer, preview)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, node in ipairs(preview.nodes) do
    local shown = render.node(node, vim.g.clinker_inline_rows or 5)
    if node.sampled then
      vim.list_extend(shown[1], { { "  " }, render.status(preview) })
    end
    local lines = vim.tbl_map(function(line)
      return vim.list_extend({ { "    ▏ ", "ClinkerBorder" } }, line)
    end, shown)
    local last = math.min(node.end_line, vim.api.nvim_buf_line_count(buffer))
    vim.api.nvim_buf_set_extmark(buffer, namespace, last - 1, 0, { virt_lines = lines })
  end
end

---@param buffer integer
function M.toggle(buffer)
  if previews.unwatch(buffer, "inline") then
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  else
    previews.watch(buffer, "inline", function(preview)
      draw(buffer, preview)
    end)
  end
end

return M
