--- The first rows of each node, as virtual lines under it.
local previews = require("clinker.previews")
local render = require("clinker.render")

local M = {}

local namespace = vim.api.nvim_create_namespace("clinker.inline")

--- In an overlay or a group, the nodes that it leaves alone share its first line. The last stands for them.
---@param preview clinker.Preview
---@return clinker.Node[]
local function shown_nodes(preview)
  local last_on_top = vim.iter(preview.nodes):rfind(function(node)
    return node.line == 1
  end)
  return vim.tbl_filter(function(node)
    return not preview.tenant or node.line > 1 or node == last_on_top
  end, preview.nodes)
end

---@param buffer integer
---@param preview clinker.Preview
local function draw(buffer, preview)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, node in ipairs(shown_nodes(preview)) do
    local shown = render.node(node, vim.g.clinker_inline_rows or 5)
    if node.sampled then
      vim.list_extend(shown[1], { { "  " }, render.status(preview) })
    end
    local lines = vim.tbl_map(function(line)
      local chunks = { { "    ▏ ", "ClinkerBorder" } }
      -- Neovim refuses a chunk that has other keys.
      for _, chunk in ipairs(line) do
        table.insert(chunks, { chunk[1], chunk[2] })
      end
      return chunks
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
