--- `:checkhealth clinker`
local M = {}

local function check_command()
  local server = require("clinker.server")
  local command = server.command()
  if not command then
    return vim.health.info("`cmd` is a function, so it is not checked")
  end
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(("cannot find `%s`"):format(command[1]), server.INSTALL)
  end
  -- What stands before `serve` may be several words, as in `python -m clinker_lsp`.
  local serve = vim.fn.index(command, "serve")
  local program = vim.list_slice(command, 1, serve > 0 and serve or 1)
  local result = vim.system(vim.list_extend(program, { "--version" }), { text = true }):wait(30000)
  if vim.startswith(result.stdout or "", "clinker-lsp ") then
    vim.health.ok(("%s (%s)"):format(vim.trim(result.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(("`%s` does not run clinker-lsp\n%s"):format(command[1], result.stderr), server.INSTALL)
  end
end

function M.check()
  vim.health.start("clinker")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("this plugin needs Neovim 0.11 or newer")
  end
  check_command()
  local clients = vim.lsp.get_clients({ name = "clinker" })
  for _, client in ipairs(clients) do
    vim.health.ok(("running in %s"):format(client.root_dir))
  end
  if #clients == 0 then
    vim.health.info("not running: it starts when you open a pipeline")
  end
end

return M
