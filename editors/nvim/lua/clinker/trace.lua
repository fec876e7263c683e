--- A window with how a cell got its value, what each node did to its row, and where the row came from.
local places = require("clinker.places")
local render = require("clinker.render")
local scratch = require("clinker.scratch")
local server = require("clinker.server")

local M = {}

local KEYS = "<CR> open  q close"
local FIRST_SOURCES = 4

---@class clinker.TraceWindow
---@field buffer integer
---@field pipeline integer
---@field lines clinker.Line[]
---@field cancel function?

---@type clinker.TraceWindow?
local current

---@param reason clinker.Reason
---@return clinker.Line
local function explained(reason)
  local line = { { ("  "):rep(reason.depth) } }
  if server.present(reason.name) then
    local value = render.chunk(server.present(reason.value) or "null", "ClinkerValue")
    vim.list_extend(line, { render.chunk(reason.name, "ClinkerColumn"), { " = " }, value, { "  " } })
  end
  table.insert(line, render.chunk(reason.text))
  if server.present(reason.path) and server.present(reason.line) then
    line.place = reason
    if server.present(reason.character) then
      table.insert(line, render.chunk(("  %s:%d"):format(reason.node, reason.line), "ClinkerMuted"))
    end
  end
  return line
end

---@param trace clinker.Trace
---@return clinker.Line[]
local function describe(trace)
  local lines = vim.tbl_map(explained, server.present(trace.explanation) or {})
  if #lines > 0 then
    table.insert(lines, {})
  end
  for _, step in ipairs(trace.steps) do
    table.insert(
      lines,
      { render.chunk(render.port_name(step), "ClinkerTitle"), render.chunk(": " .. step.text) }
    )
  end
  for at, source in ipairs(trace.sources) do
    local text = ("from %s:%d"):format(source.path, source.line)
    table.insert(lines, { render.chunk(text, "ClinkerMuted"), place = source, folded = at > FIRST_SOURCES })
  end
  if trace.folded > 0 then
    table.insert(lines, { { ("and %d more rows"):format(trace.folded), "ClinkerMuted" }, folded = true })
  end
  return lines
end

---@param shown clinker.TraceWindow
---@param lines clinker.Line[]
local function draw(shown, lines)
  shown.lines = lines
  scratch.write(shown.buffer, lines)
  local first_folded = vim.iter(ipairs(lines)):find(function(_, line)
    return line.folded
  end)
  vim.api.nvim_buf_call(shown.buffer, function()
    vim.cmd("normal! zEgg")
    if first_folded then
      vim.cmd(first_folded .. ",$fold")
    end
  end)
end

function M.close()
  if current then
    vim.api.nvim_buf_delete(current.buffer, { force = true })
  end
end

---@param pipeline integer
---@return clinker.TraceWindow
local function open(pipeline)
  local shown = { pipeline = pipeline, lines = {} }
  local function follow_link()
    local place = vim.tbl_get(shown.lines, vim.fn.line("."), "place")
    if vim.fn.foldclosed(".") ~= -1 then
      vim.cmd("foldopen")
    elseif place then
      places.open(shown.pipeline, place)
    end
  end
  local buffer, window = scratch.open("trace", { split = "right", win = places.window(pipeline) or 0 }, {
    ["<CR>"] = { follow_link, "Open this expression, line or cell" },
    q = { M.close, "Close the trace" },
  })
  shown.buffer = buffer
  -- Long lines wrap, so that no value is out of view.
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent, options.breakindentopt = true, true, true, "shift:4"
  options.foldmethod, options.foldenable, options.cursorline = "manual", true, true
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    callback = function()
      shown.cancel()
      current = nil
    end,
  })
  return shown
end

--- Traces a row, and goes to the trace.
---@param pipeline integer
---@param question clinker.TraceQuestion
function M.show(pipeline, question)
  if current then
    current.cancel()
  end
  local shown = current or open(pipeline)
  current, shown.pipeline = shown, pipeline
  local row = ("row %d of %s"):format(question.row + 1, render.port_name(question))
  local title = question.column and question.column .. " in " .. row or row
  scratch.bar(shown.buffer, render.chunk(title, "ClinkerTitle"), KEYS)
  draw(shown, { { { "following the row…", "ClinkerMuted" } } })
  vim.fn.win_gotoid(vim.fn.win_findbuf(shown.buffer)[1])
  shown.cancel = server.request(pipeline, "clinker/trace", question, function(trace, reason)
    local problem = render.chunk(reason or "there is no trace of this row", "ClinkerProblem")
    draw(shown, trace and describe(trace) or { { problem } })
  end)
end

return M
