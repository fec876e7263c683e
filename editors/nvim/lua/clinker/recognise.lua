--- Which buffers the server attaches to. Once attached, it has the last word on what is Clinker's.
local M = {}

local file_kinds = require("clinker.file_kinds")

---@param buffer integer
---@param pattern string
local function holds(buffer, pattern)
  local regex = vim.regex(pattern)
  for row = 0, vim.api.nvim_buf_line_count(buffer) - 1 do
    if regex:match_line(buffer, row) then
      return true
    end
  end
  return false
end

---@param buffer integer
function M.is_clinkers(buffer)
  return vim.iter(file_kinds.kinds):any(function(kind)
    if kind.file_name ~= "" then
      return vim.fs.basename(vim.api.nvim_buf_get_name(buffer)) == kind.file_name
    elseif #kind.patterns == 0 then
      return vim.bo[buffer].filetype == kind.language
    end
    return vim.iter(kind.patterns):all(function(pattern)
      return holds(buffer, pattern)
    end)
  end)
end

--- The folder that the server may read: the same one that `clinker-lsp check` takes.
---@param buffer integer
function M.workspace(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if path == "" then
    return vim.fn.getcwd()
  end
  local marker = vim.fs.find(file_kinds.root_markers, { path = vim.fs.dirname(path), upward = true })[1]
  return vim.fs.dirname(marker or path)
end

return M
