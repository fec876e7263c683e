--- Cells and rows as a register takes them: in full, where the table may quote or cut them.
local M = {}

---@param value any
---@return string
function M.text(value)
  if value == vim.NIL then
    return ""
  elseif type(value) == "number" then
    -- `tostring` and JSON keep only 14 digits. This is the fewest that give the number back.
    for digits = 15, 17 do
      local text = ("%." .. digits .. "g"):format(value)
      if tonumber(text) == value then
        return text
      end
    end
  end
  return type(value) == "string" and value or vim.json.encode(value)
end

--- The rows under their headings, with tabs between the cells, as spreadsheets take them.
---@param port clinker.Port
---@return string
function M.table(port)
  local function quoted(value)
    local text = M.text(value)
    return text:find('["\t\r\n]') and '"' .. text:gsub('"', '""') .. '"' or text
  end
  local names = vim.tbl_map(function(column)
    return column.name
  end, port.columns)
  local lines = vim.tbl_map(function(values)
    return table.concat(vim.tbl_map(quoted, values), "\t") .. "\n"
  end, vim.list_extend({ names }, port.rows))
  return table.concat(lines)
end

return M
