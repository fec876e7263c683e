--- Runs each test in a fresh Neovim, which sees only the repository on its runtime path.
--- Usage, with `clinker-lsp` on PATH: nvim --clean -l editors/nvim/tests/run.lua [PART OF A TEST'S NAME]
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = folder .. "/?.lua;" .. package.path
local Editor = require("editor")

local failures = 0
print("Neovim " .. tostring(vim.version()))
for name, test in vim.spairs(require("tests")) do
  if name:find(arg[1] or "", 1, true) then
    local editor = Editor.new(vim.fs.normalize(folder .. "/../../.."))
    local passed, failure = xpcall(test, debug.traceback, editor)
    editor:quit()
    print((passed and "  ok    " or "  FAIL  ") .. name .. (passed and "" or "\n" .. failure))
    failures = failures + (passed and 0 or 1)
  end
end
print("\n")
os.exit(failures == 0 and 0 or 1, true)
