--- Read-only buffers of highlighted lines, for the split and the trace.
local M = {}

local namespace = vim.api.nvim_create_namespace("clinker.scratch")

--- Opens a window on a new buffer, which lasts as long as it is shown.
---@param name string
---@param placement vim.api.keyset.win_config
---@param keys table<string, { [1]: function, [2]: string }> Each key's action and description.
---@return integer buffer, integer window
function M.open(name, placement, keys)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, "clinker://" .. name)
  local window =
    vim.api.nvim_open_win(buffer, false, vim.tbl_extend("force", placement, { style = "minimal" }))
  vim.bo[buffer].bufhidden = "wipe"
  for key, action in pairs(keys) do
    vim.keymap.set("n", key, action[1], { buffer = buffer, nowait = true, desc = action[2] })
  end
  vim.bo[buffer].filetype = "clinker-" .. name
  return buffer, window
end

---@param buffer integer
---@param lines clinker.Line[]
function M.write(buffer, lines)
  local texts, highlights = {}, {}
  for row, line in ipairs(lines) do
    local text = ""
    for _, chunk in ipairs(line) do
      if chunk[2] then
        table.insert(highlights, { row - 1, #text, { end_col = #text + #chunk[1], hl_group = chunk[2] } })
      end
      text = text .. chunk[1]
    end
    texts[row] = text
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, texts)
  vim.bo[buffer].modifiable = false
  for _, highlight in ipairs(highlights) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(highlight))
  end
end

--- Sets the window bar, which stays in sight as the lines scroll.
---@param buffer integer
---@param left clinker.Chunk
---@param keys string
function M.bar(buffer, left, keys)
  local bar = ("%%#%s#%s  %%=%%<%%#ClinkerMuted#%s"):format(left[2], (left[1]:gsub("%%", "%%%%")), keys)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.wo[window][0].winbar = bar
  end
end

return M
