--- Opens a place that the server names: an expression, or a line or cell of a data file.
local present = require("clinker.server").present

local M = {}

--- How many bytes come before a cell, counted from 1, in a line of a CSV file; 0 if that is not clear.
---@param line string
---@param cell integer
local function cell_start(line, cell)
  local masked = line:gsub('"[^"]*"', function(quoted)
    return ("_"):rep(#quoted)
  end)
  local cells = {}
  for _, delimiter in ipairs({ "\t", ";", "|", "," }) do
    local split = vim.split(masked, delimiter, { plain = true })
    cells = #split > #cells and split or cells
  end
  return cell > 1 and cells[cell] and #table.concat(cells, ",", 1, cell - 1) + 1 or 0
end

--- The window of the pipeline, or else the first that shows a file.
---@param pipeline integer
---@return integer?
function M.window(pipeline)
  local windows = vim.iter(vim.api.nvim_tabpage_list_wins(0))
  local own = vim.fn.bufwinid(pipeline)
  return own ~= -1 and own
    or windows:find(function(window)
      return vim.bo[vim.api.nvim_win_get_buf(window)].buftype == ""
    end)
end

---@param pipeline integer
---@param place clinker.Place
function M.open(pipeline, place)
  -- The buffer may be an overlay or a group, and paths are relative to its pipeline.
  local folder = vim.fs.dirname(vim.b[pipeline].clinker_pipeline or vim.api.nvim_buf_get_name(pipeline))
  local is_absolute = vim.fn.isabsolutepath(place.path) == 1
  local buffer = vim.fn.bufadd(is_absolute and place.path or vim.fs.joinpath(folder, place.path))
  vim.api.nvim_set_current_win(M.window(pipeline) or vim.api.nvim_open_win(0, false, { split = "above" }))
  vim.cmd("normal! m'")
  vim.bo[buffer].buflisted = true
  vim.cmd("hide buffer " .. buffer)
  local text, cell = vim.fn.getline(place.line), present(place.cell)
  local before = cell and cell_start(text, cell) or vim.fn.byteidxcomp(text, present(place.character) or 0)
  vim.fn.cursor(place.line, math.max(before, 0) + 1)
  vim.cmd("normal! zz")
end

return M
