--- What the keys of the split do.
local cells = require("clinker.cells")
local places = require("clinker.places")
local present = require("clinker.server").present

local PAGE_ROWS = require("clinker.previews").ROWS

local M = {}

M.SUMMARY = "<CR> explain  s search  o order  [[ ]] page  yc yr copy  q close"

--- The rows on show, and the row and column under the cursor, from 1. The margin is in no column.
---@param split clinker.Split
---@return clinker.Port?, integer?, integer?
local function under_cursor(split)
  local line, before, column = split.lines[vim.fn.line(".")] or {}, 0, nil
  for _, chunk in ipairs(line) do
    column = before < vim.fn.col(".") and chunk.column or column
    before = before + #chunk[1]
  end
  return split.listing:rows(), line.row, column
end

---@param text string
---@param what string
local function yank(text, what)
  vim.fn.setreg(vim.v.register, text)
  vim.notify("clinker: copied " .. what)
end

---@param split clinker.Split
---@param refresh fun(done: function?) Fetches and draws the rows.
function M.of(split, refresh)
  local listing = split.listing

  local function explain()
    local port, row, column = under_cursor(split)
    local place = vim.tbl_get(split.lines, vim.fn.line("."), "place")
    if place then
      places.open(split.pipeline, place)
    elseif port and row then
      local cell = { row = port.marks[row].row - 1, column = column and port.columns[column].name }
      cell.whole = port == listing.page
      require("clinker.trace").show(split.pipeline, vim.tbl_extend("error", listing:address(), cell))
    end
  end

  local function search()
    vim.ui.input({ prompt = "Find rows by text or condition: ", default = listing.search }, function(typed)
      if typed then
        listing.search, listing.offset = vim.trim(typed), 0
        refresh()
      end
    end)
  end

  local function order()
    local port, _, column = under_cursor(split)
    if port and column then
      listing:sort_by(port.columns[column].name)
      refresh()
    end
  end

  ---@param direction integer
  local function turn(direction)
    return function()
      if listing:turn_to(listing.offset + direction * vim.v.count1 * PAGE_ROWS) then
        refresh()
      end
    end
  end

  local function go_to_row()
    local wanted = vim.v.count > 0 and vim.v.count - 1 or math.huge
    local function move()
      local target = #split.lines
      for number, line in ipairs(split.lines) do
        target = line.row and line.row <= wanted - listing.offset + 1 and number or target
      end
      for _, window in ipairs(vim.fn.win_findbuf(split.buffer)) do
        vim.api.nvim_win_set_cursor(window, { math.max(target, 1), 0 })
      end
    end
    if listing:turn_to(wanted) or listing.waiting then
      refresh(move)
    else
      move()
    end
  end

  local function next_port()
    local ports = listing.node and listing.node.ports or {}
    for at, port in ipairs(ports) do
      if port == listing.port then
        listing:point_at(listing.node, present(ports[at % #ports + 1].name))
        return refresh()
      end
    end
  end

  local function glance()
    local _, _, column = under_cursor(split)
    local glances = listing.port and present(listing.port.glances)
    if column then
      local text = glances and present(glances[column])
        or "a column is summed up at the node that defines it, once the whole files are read"
      vim.lsp.util.open_floating_preview({ text }, "", { border = "rounded" })
    end
  end

  local function copy_cell()
    local port, row, column = under_cursor(split)
    if port and row and column then
      yank(cells.text(port.rows[row][column]), "the cell")
    end
  end

  local function copy_rows()
    local port = listing:rows()
    if port then
      yank(cells.table(port), "the rows")
    end
  end

  return {
    ["<CR>"] = { explain, "Explain this cell and trace its row" },
    ["<Tab>"] = { next_port, "Show the next port" },
    ["[["] = { turn(-1), "Show the previous page" },
    ["]]"] = { turn(1), "Show the next page" },
    G = { go_to_row, "Go to row [count], or to the last" },
    K = { glance, "Sum up this column" },
    o = { order, "Order the rows by this column" },
    s = { search, "Search the rows" },
    yc = { copy_cell, "Copy this cell" },
    yr = { copy_rows, "Copy the rows" },
  }
end

return M
