--- The rows that the split lists: one page of one port, searched and sorted by the server.
local render = require("clinker.render")
local server = require("clinker.server")

local PAGE_ROWS = require("clinker.previews").ROWS

---@class clinker.Listing
---@field search string It stays from node to node, as the order does.
---@field sort { column: string, descending: boolean }?
---@field offset integer
---@field node clinker.Node?
---@field port clinker.Port? As the preview has it, with its first page.
---@field page clinker.Page? The server's answer, where the preview's rows are not those wanted.
---@field problem string? Why there is no answer.
---@field waiting boolean?
---@field private cancel function?
local Listing = {}
Listing.__index = Listing

function Listing.new()
  return setmetatable({ search = "", offset = 0 }, Listing)
end

--- Turns to a port of a node. Returns whether it is another than before.
---@param node clinker.Node?
---@param port_name string?
function Listing:point_at(node, port_name)
  local ports = node and node.ports or {}
  local port = vim.iter(ports):find(function(each)
    return server.present(each.name) == port_name
  end) or ports[1]
  local before = self:address()
  self.node, self.port = node, port
  local moved = not vim.deep_equal(before, self:address())
  if moved then
    self.offset, self.page = 0, nil
  end
  return moved
end

---@return { node: string, port: string? }?
function Listing:address()
  return self.port and { node = self.node.name, port = server.present(self.port.name) }
end

--- The rows on show.
---@return clinker.Port?
function Listing:rows()
  return not self.problem and (self.page or self.port) or nil
end

--- Sorts up, then down, then not at all.
---@param column string
function Listing:sort_by(column)
  local again = self.sort and self.sort.column == column
  self.sort = not (again and self.sort.descending) and { column = column, descending = again == true } or nil
  self.offset = 0
end

--- Goes to the page that holds a row of the list, counted from 0, or to the nearest.
---@param row number
---@return boolean turned
function Listing:turn_to(row)
  local total = self.page and self.page.matched or self.port and self.port.row_count or 0
  local before = self.offset
  self.offset = math.floor(math.max(math.min(row, total - 1), 0) / PAGE_ROWS) * PAGE_ROWS
  return self.offset ~= before
end

function Listing:stop()
  if self.cancel then
    self.cancel()
  end
  self.cancel, self.waiting = nil, false
end

--- The order, if this port has its column.
---@private
function Listing:order()
  local has_column = vim.iter(self.port and self.port.columns or {}):any(function(column)
    return self.sort ~= nil and column.name == self.sort.column
  end)
  return has_column and self.sort or nil
end

--- Gets the rows that are wanted, and calls `done` once they are there.
---@param pipeline integer
---@param done function
function Listing:fetch(pipeline, done)
  self:stop()
  self.problem = nil
  local address, sort = self:address(), self:order()
  if not address or (self.search == "" and not sort and self.offset == 0) then
    self.page = nil
    return done()
  end
  self.waiting = true
  local wanted = { search = self.search, sort = sort, offset = self.offset, rows = PAGE_ROWS }
  self.cancel = server.request(
    pipeline,
    "clinker/rows",
    vim.tbl_extend("error", address, wanted),
    function(page, reason)
      self.waiting, self.page = false, page
      self.problem = page and server.present(page.problem) or reason
      done()
    end
  )
end

--- What the list holds, in words.
---@private
---@return clinker.Line
function Listing:caption()
  local page, sort, phrases = not self.waiting and self:rows() == self.page and self.page, self:order(), {}
  if self.search ~= "" then
    local searched = page and server.present(page.searched)
    table.insert(
      phrases,
      page and searched and ("%d match the %s %s"):format(page.matched, searched, self.search) or self.search
    )
  end
  if sort then
    table.insert(phrases, ("by %s %s"):format(sort.column, sort.descending and "↓" or "↑"))
  end
  if page and page.matched > #page.rows then
    table.insert(phrases, ("rows %d–%d"):format(self.offset + 1, self.offset + #page.rows))
  end
  if self.waiting then
    table.insert(phrases, "reading the whole files…")
  end
  return { render.chunk(#phrases > 0 and "  " .. table.concat(phrases, ", ") or "", "ClinkerValue") }
end

---@return clinker.Line[]
function Listing:lines()
  local node, port, rows = self.node, self.port, self:rows()
  if not (node and port) then
    return node and render.node(node) or {}
  end
  local exact = vim.tbl_extend("force", node, { sampled = false, approximate = false })
  local title = vim.list_extend(render.title(self.page and exact or node, rows or port), self:caption())
  for _, other in ipairs(node.ports) do
    if other ~= port then
      local name = render.port_name({ node = node.name, port = other.name })
      table.insert(title, render.chunk(("  <Tab> %s (%d)"):format(name, other.row_count), "ClinkerMuted"))
    end
  end
  if not rows then
    return { title, { render.chunk(self.problem or "", "ClinkerProblem") } }
  end
  local total = self.page and self.page.matched or port.row_count
  local lines = vim.list_extend({ title }, render.table(rows, total - self.offset))
  if total == 0 and self.search ~= "" and node.inputs[1] then
    local advice = "no row matches here; to see why a row is gone, trace it in "
    table.insert(lines, { render.chunk(advice .. render.port_name(node.inputs[1]), "ClinkerMuted") })
  end
  return lines
end

return Listing
