--- The comparison with HEAD, as highlighted lines.
local present = require("clinker.server").present
local render = require("clinker.render")

local M = {}

local SIGNS = { added = "+", removed = "-", changed = "~" }
local GROUPS = { added = "ClinkerSynthesized", removed = "ClinkerRemoved" }

---@param comparison clinker.Comparison
---@return clinker.Chunk
function M.status(comparison)
  if present(comparison.problem) then
    return render.chunk("not compared: " .. comparison.problem, "ClinkerProblem")
  end
  return render.chunk(present(comparison.summary) or "comparing with HEAD…", "ClinkerMuted")
end

---@param port clinker.PortChanges
---@return clinker.Line[]
local function table_of(port)
  local grid = {
    vim.tbl_map(function(heading)
      return render.cell(heading, "ClinkerColumn")
    end, port.headings),
  }
  for _, row in ipairs(port.rows) do
    local cells = {}
    for at, text in ipairs(row.texts) do
      local old = present(row.old[at])
      cells[at] = old and { render.cell(old)[1] .. " → " .. render.cell(text)[1], "ClinkerChanged" }
        or render.cell(text, GROUPS[row.change])
    end
    table.insert(grid, cells)
  end
  local widths, lines = render.widths(grid), {}
  for position, cells in ipairs(grid) do
    local change = position > 1 and port.rows[position - 1].change
    local line = { { " " .. (SIGNS[change] or " "), GROUPS[change] or "ClinkerChanged" } }
    for at, chunk in ipairs(cells) do
      local padding = { (" "):rep(widths[at] - vim.api.nvim_strwidth(chunk[1])) }
      vim.list_extend(line, { { at == 1 and " " or " │ ", "ClinkerBorder" }, chunk, padding })
    end
    table.insert(lines, line)
  end
  return lines
end

--- The rows of a node that differ, or nothing if none do.
---@param comparison clinker.Comparison?
---@param name string
---@return clinker.Line[]?
function M.node(comparison, name)
  local node = vim.iter(comparison and comparison.nodes or {}):find(function(one)
    return one.name == name
  end)
  if not node then
    return nil
  end
  local lines = {}
  for _, port in ipairs(node.ports) do
    local title = render.chunk(render.port_name({ node = name, port = port.name }), "ClinkerTitle")
    table.insert(lines, { title, render.chunk("  vs HEAD: " .. port.summary, "ClinkerMuted") })
    vim.list_extend(lines, port.rows[1] and table_of(port) or {})
    local hidden = port.added + port.removed + port.changed - #port.rows
    if hidden > 0 then
      table.insert(lines, { { ("   … %d more"):format(hidden), "ClinkerMuted" } })
    end
  end
  return lines
end

return M
