--- Which buffers the server attaches to. Once attached, it has the last word on what is Clinker's.
local M = {}

local ROOT_MARKERS = { "clinker-lsp.toml", "clinker.toml", ".git" }
local NODES = vim.regex([=[\v^%(\{.*)?["']?nodes["']?\s*:]=])
local HEADER = vim.regex([=[\v^["']?%(pipeline|_compose)["']?\s*:]=])
local NODE_TYPE = vim.regex(
  [=[\v<type["']?:\s*["']?]=]
    .. "%(source|transform|aggregate|route|merge|combine|reshape|cull|envelope|composition|sink|output)>"
)

---@param buffer integer
---@param pattern vim.regex
local function holds(buffer, pattern)
  for row = 0, vim.api.nvim_buf_line_count(buffer) - 1 do
    if pattern:match_line(buffer, row) then
      return true
    end
  end
  return false
end

---@param buffer integer
function M.is_clinkers(buffer)
  return vim.bo[buffer].filetype == "cxl"
    or holds(buffer, NODES) and (holds(buffer, HEADER) or holds(buffer, NODE_TYPE))
end

--- The folder that the server may read: the same one that `clinker-lsp check` takes.
---@param buffer integer
function M.workspace(buffer)
  local path = vim.api.nvim_buf_get_name(buffer)
  if path == "" then
    return vim.fn.getcwd()
  end
  local marker = vim.fs.find(ROOT_MARKERS, { path = vim.fs.dirname(path), upward = true })[1]
  return vim.fs.dirname(marker or path)
end

return M
