--- Previews as highlighted lines, for the split and the virtual lines alike.
local present = require("clinker.server").present

local M = {}

local WIDEST_CELL = 40
local NUMERIC = { int = true, float = true, decimal = true, numeric = true }

---@alias clinker.Chunk { [1]: string, [2]: string? } Text and its highlight group.

---@class clinker.Line
---@field [integer] clinker.Chunk
---@field address clinker.RowAddress? The row that this line shows.

--- One line of text, with control characters made visible.
---@param text string
function M.printable(text)
  local named = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\0"] = "^@" }
  return vim.fn.strtrans((text:gsub("[%z\n\r\t]", named)))
end

---@param text string
---@param group string?
---@return clinker.Chunk
function M.chunk(text, group)
  return { M.printable(text), group }
end

---@param text string
---@param group string?
local function cell(text, group)
  if vim.api.nvim_strwidth(text) > WIDEST_CELL then
    text = vim.fn.matchstr(text, [[^.*\%<]] .. WIDEST_CELL + 1 .. "v") .. "…"
  end
  return { text, group }
end

--- The port's headings and first rows, as cells.
---@param port clinker.Port
---@param limit integer?
---@return clinker.Chunk[][]
local function grid(port, limit)
  local names, types = {}, {}
  for at, column in ipairs(port.columns) do
    names[at], types[at] = cell(port.headings[at], "ClinkerColumn"), cell(column.type, "ClinkerMuted")
  end
  local rows = { names, types }
  for index, values in ipairs(vim.list_slice(port.rows, 1, limit)) do
    local mark, cells = port.marks[index], {}
    for at, value in ipairs(values) do
      local group = mark.synthesized and "ClinkerSynthesized"
        or vim.list_contains(mark.changed, at - 1) and "ClinkerChanged"
        or value == vim.NIL and "ClinkerMuted"
      cells[at] = cell(port.texts[index][at], group or nil)
    end
    table.insert(rows, cells)
  end
  return rows
end

--- The left margin, which brackets each group and signs the rows that the node made or changed.
---@param port clinker.Port
---@param index integer
---@return clinker.Line
local function margin(port, index)
  local mark = port.marks[index]
  if not mark then
    return { { "  " } }
  end
  local function same_group(other)
    return port.marks[other] ~= nil and port.marks[other].group == mark.group
  end
  local above, below = same_group(index - 1), same_group(index + 1)
  local bracket = above and (below and "│" or "└") or (below and "┌" or "╶")
  local sign = mark.synthesized and { "+", "ClinkerSynthesized" }
    or #mark.changed > 0 and { "~", "ClinkerChanged" }
    or { " " }
  return { { present(mark.group) and bracket or " ", "ClinkerBorder" }, sign }
end

---@param node clinker.Node
---@param port clinker.Port
---@param limit integer?
---@return clinker.Line[]
local function port_table(node, port, limit)
  local rows, widths, lines = grid(port, limit), {}, {}
  for _, cells in ipairs(rows) do
    for at, chunk in ipairs(cells) do
      widths[at] = math.max(widths[at] or 0, vim.api.nvim_strwidth(chunk[1]))
    end
  end
  for position, cells in ipairs(rows) do
    local index = position - 2
    local line = margin(port, index)
    for at, chunk in ipairs(cells) do
      local padding = { (" "):rep(widths[at] - vim.api.nvim_strwidth(chunk[1])) }
      table.insert(line, { at == 1 and " " or " │ ", "ClinkerBorder" })
      local numeric = NUMERIC[port.columns[at].type:match("%a*")]
      vim.list_extend(line, numeric and { padding, chunk } or { chunk, padding })
    end
    line.address = index > 0 and { node = node.name, port = port.name or vim.NIL, row = index - 1 } or nil
    table.insert(lines, line)
  end
  local hidden = port.row_count - (#rows - 2)
  if hidden > 0 then
    table.insert(lines, { { ("   … %d more"):format(hidden), "ClinkerMuted" } })
  end
  return lines
end

---@param address { node: string, port: string? }
function M.port_name(address)
  return present(address.port) and address.node .. "." .. address.port or address.node
end

--- Why there are no rows, or how far the counts can be trusted.
---@param preview clinker.Preview
---@return clinker.Chunk
function M.status(preview)
  local pass = present(preview.pass)
  if pass and present(pass.problem) then
    return M.chunk("the sample stays, because " .. pass.problem, "ClinkerProblem")
  elseif present(preview.problem) then
    return M.chunk(preview.problem, "ClinkerProblem")
  elseif pass then
    return { "reading the whole files…", "ClinkerMuted" }
  end
  return { preview.sampled and ":ClinkerWhole reads it all" or "counts are exact", "ClinkerMuted" }
end

--- Each port of a node, with at most `limit` rows; or why it has none.
---@param node clinker.Node
---@param limit integer?
---@return clinker.Line[]
function M.node(node, limit)
  if present(node.problem) then
    return { { M.chunk(node.problem, "ClinkerProblem") } }
  end
  local lines = {}
  for _, port in ipairs(node.ports) do
    table.insert(lines, {
      M.chunk(M.port_name({ node = node.name, port = port.name }), "ClinkerTitle"),
      { ("  %d row%s"):format(port.row_count, port.row_count == 1 and "" or "s"), "ClinkerMuted" },
      { node.sampled and "  from a sample" or "", "ClinkerProblem" },
      { node.approximate and "  ≈ approximate: a run may give other rows" or "", "ClinkerProblem" },
      M.chunk(present(node.fixture) and "  from the fixture " .. node.fixture or "", "ClinkerProblem"),
    })
    vim.list_extend(lines, port_table(node, port, limit))
  end
  return lines
end

return M
