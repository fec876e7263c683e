--- Makes the README's recording: what a real Neovim shows while a rule is retyped, as an animated SVG.
--- Usage, with `clinker-lsp` on PATH: nvim --clean -l editors/nvim/tests/recording.lua FILE
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = folder .. "/?.lua;" .. package.path
local editor = require("editor").new(vim.fs.normalize(folder .. "/../../.."))

local FIRST_LINE, HEIGHT = 39, 19
local STEPS = {
  { keys = "", sees = "5 kept", seconds = 2 },
  { keys = "/) > 3<CR>4l", seconds = 0.5 },
  { keys = "s2", sees = "2 kept", seconds = 2 },
  { keys = "<BS>5", sees = "10 kept", seconds = 2 },
  { keys = " or min(rent) == 780", typed = true },
  { keys = "", sees = "8 kept", seconds = 3 },
}

---@param text string
local function escaped(text)
  return (text:gsub("&", "&amp;"):gsub("<", "&lt;"):gsub(" ", "\194\160"))
end

--- Each line on the screen as SVG. What follows the buffer's own text is a hint.
local function lines()
  local screen = vim.split(editor:screen(), "\n")
  local texts = editor:lua("return vim.api.nvim_buf_get_lines(0, 0, -1, false)")
  local drawn = {}
  for row = 1, HEIGHT do
    local text, shown = texts[FIRST_LINE + row - 1], screen[FIRST_LINE + row - 1]
    local code = escaped(shown:sub(1, #text)):gsub("([%w_]+):", '<tspan fill="#79c0ff">%1</tspan>:')
    local hint = escaped(shown:sub(#text + 1))
    drawn[row] = ('%s<tspan fill="#7ee787" font-weight="bold">%s</tspan>'):format(code, hint)
  end
  return drawn
end

local frames, total = {}, 0
---@param seconds number
local function keep(seconds)
  table.insert(frames, { lines = lines(), start = total })
  total = total + seconds
end

editor:write("output/.gitkeep", "")
editor:open("backfill.yaml", editor:plugin() .. "vim.diagnostic.enable(false)")
for _, step in ipairs(STEPS) do
  for key in step.keys:gmatch(step.typed and "." or ".*") do
    editor:type(key)
    if step.sees then
      editor:sees(step.sees)
    end
    keep(step.seconds or 0.12)
    if not step.typed then
      break
    end
  end
end
editor:quit()

local svg = {
  ('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 %d" width="800" '):format(HEIGHT * 19 + 24)
    .. 'xml:space="preserve" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14" fill="#e6edf3">',
  '<rect width="100%" height="100%" rx="6" fill="#0d1117"/>',
}
for row = 1, HEIGHT do
  local first = 1
  for index, frame in ipairs(frames) do
    local after = frames[index + 1]
    if not (after and after.lines[row] == frame.lines[row]) then
      local timing = ('<animate attributeName="opacity" values="0;1;0" keyTimes="0;%.3f;%.3f" '):format(
        frames[first].start / total,
        after and after.start / total or 1
      ) .. ('calcMode="discrete" dur="%.1fs" repeatCount="indefinite"/>'):format(total)
      local text = '<text x="8" y="%d" opacity="%d">%s%s</text>'
      local is_still = first == 1 and not after
      table.insert(
        svg,
        text:format(row * 19 + 8, first == 1 and 1 or 0, frame.lines[row], is_still and "" or timing)
      )
      first = index + 1
    end
  end
end
table.insert(svg, "</svg>")
vim.fn.writefile(svg, arg[1])
