--- The language server, as the rest of the plugin sees it.
local M = {}

M.INSTALL = "install it with `pipx install PATH`, where PATH is the folder of this plugin"

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = "clinker", bufnr = buffer })[1]
end

--- The default program. A GUI's PATH may lack the folder into which pipx and uv install it.
---@return string
function M.program()
  local installed = vim.fs.normalize("~/.local/bin/clinker-lsp")
  local is_off_path = vim.fn.executable("clinker-lsp") == 0 and vim.fn.executable(installed) == 1
  return is_off_path and vim.fn.exepath(installed) or "clinker-lsp"
end

--- The command that starts the server, unless the user gave a function.
---@return string[]?
function M.command()
  local command = vim.lsp.config.clinker.cmd
  return type(command) == "table" and command or nil
end

--- Says once why a pipeline has no server, and attaches one to a buffer that has become a pipeline.
---@param buffer integer
---@param saved boolean
function M.ensure(buffer, saved)
  if M.client(buffer) or not require("clinker.recognise").is_clinkers(buffer) then
    return
  end
  local command = M.command()
  if command and vim.fn.executable(command[1]) == 0 then
    vim.notify_once(("clinker: cannot find `%s`; %s"):format(command[1], M.INSTALL), vim.log.levels.WARN)
  elseif saved then
    vim.api.nvim_exec_autocmds("FileType", { group = "nvim.lsp.enable", buffer = buffer, modeline = false })
  end
end

--- Asks about a buffer. `answer` gets the result, or nil and the reason why there is none.
---@param buffer integer
---@param method string
---@param params table
---@param answer fun(result: any, reason: string?)
---@return function cancel After it, `answer` is not called.
function M.request(buffer, method, params, answer)
  local client, wanted, id = M.client(buffer), true, nil
  if client then
    params.textDocument = { uri = vim.uri_from_bufnr(buffer) }
    id = select(
      2,
      client:request(method --[[@as any]], params, function(failure, result)
        id = nil
        if wanted then
          answer(M.present(result), failure and failure.message)
        end
      end, buffer)
    )
  else
    answer(nil, "the server is not running")
  end
  return function()
    if wanted and client and id then
      client:cancel_request(id)
    end
    wanted = false
  end
end

--- JSON's null as nil. Neovim gives it as `vim.NIL` in some places and versions.
---@generic T
---@param value T
---@return T?
function M.present(value)
  if value ~= vim.NIL then
    return value
  end
end

return M
