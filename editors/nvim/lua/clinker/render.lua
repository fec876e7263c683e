--- Previews as highlighted lines, for the split and the virtual lines alike.
local present = require("clinker.server").present

local M = {}

local WIDEST_CELL = 40
local NUMERIC = { int = true, float = true, decimal = true, numeric = true }

---@alias clinker.Chunk { [1]: string, [2]: string?, column: integer? } Text, its highlight group, and the column that starts here.

---@class clinker.Line
---@field [integer] clinker.Chunk
---@field row integer? Which of the page's rows this line shows, from 1.
---@field place clinker.Place? Where this line leads.
---@field folded boolean?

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
function M.cell(text, group)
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
    names[at], types[at] = M.cell(port.headings[at], "ClinkerColumn"), M.cell(column.type, "ClinkerMuted")
  end
  local rows = { names, types }
  for index, values in ipairs(vim.list_slice(port.rows, 1, limit)) do
    local mark, cells = port.marks[index], {}
    for at, value in ipairs(values) do
      local group = mark.synthesized and "ClinkerSynthesized"
        or vim.list_contains(mark.changed, at - 1) and "ClinkerChanged"
        or value == vim.NIL and "ClinkerMuted"
      cells[at] = M.cell(port.texts[index][at], group or nil)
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

--- The width of each column.
---@param rows clinker.Chunk[][]
---@return integer[]
function M.widths(rows)
  local widths = {}
  for _, cells in ipairs(rows) do
    for at, chunk in ipairs(cells) do
      widths[at] = math.max(widths[at] or 0, vim.api.nvim_strwidth(chunk[1]))
    end
  end
  return widths
end

--- At most `limit` of a port's rows under their headings, and how many more of `total` there are.
---@param port clinker.Port
---@param total integer
---@param limit integer?
---@return clinker.Line[]
function M.table(port, total, limit)
  local rows, lines = grid(port, limit), {}
  local widths = M.widths(rows)
  for position, cells in ipairs(rows) do
    local index = position - 2
    local line = margin(port, index)
    for at, chunk in ipairs(cells) do
      local padding = { (" "):rep(widths[at] - vim.api.nvim_strwidth(chunk[1])) }
      table.insert(line, { at == 1 and " " or " │ ", "ClinkerBorder", column = at })
      local numeric = NUMERIC[port.columns[at].type:match("%a*")]
      vim.list_extend(line, numeric and { padding, chunk } or { chunk, padding })
    end
    line.row = index > 0 and index or nil
    table.insert(lines, line)
  end
  local hidden = total - (#rows - 2)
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

---@param node clinker.Node
---@param port clinker.Port
---@return clinker.Line
function M.title(node, port)
  return {
    M.chunk(M.port_name({ node = node.name, port = port.name }), "ClinkerTitle"),
    { ("  %d row%s"):format(port.row_count, port.row_count == 1 and "" or "s"), "ClinkerMuted" },
    { node.sampled and "  from a sample" or "", "ClinkerProblem" },
    { node.approximate and "  ≈ approximate: a run may give other rows" or "", "ClinkerProblem" },
    M.chunk(present(node.fixture) and "  from the fixture " .. node.fixture or "", "ClinkerProblem"),
  }
end

--- What a node did, how its lookups fared, and the first row of each finding in its data.
---@param node clinker.Node
---@param findings clinker.Finding[]
---@return clinker.Line[]
function M.heading(node, findings)
  local lines = { { M.chunk(("%s %s  %s"):format(node.type, node.name, node.summary), "ClinkerMuted") } }
  for _, lookup in ipairs(node.lookups or {}) do
    table.insert(lines, { M.chunk(lookup.input, "ClinkerColumn"), M.chunk(": " .. lookup.summary) })
  end
  for _, finding in ipairs(findings) do
    if finding.rows[1] and node.line <= finding.line and finding.line <= node.end_line then
      table.insert(lines, { M.chunk(finding.message, "ClinkerProblem"), place = finding.rows[1] })
    end
  end
  return lines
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
    table.insert(lines, M.title(node, port))
    vim.list_extend(lines, M.table(port, port.row_count, limit))
  end
  return lines
end

return M
