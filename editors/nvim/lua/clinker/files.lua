--- `:ClinkerUsers` and `:ClinkerMove`: who uses a file, and moving it with the paths to it.
local M = {}

--- A data file has no server of its own, so the one whose folder holds it is asked.
---@param file string? By default, that of the current buffer.
---@param act fun(client: vim.lsp.Client, path: string)
local function with_server(file, act)
  local path = vim.fs.normalize(vim.fs.abspath(file or vim.api.nvim_buf_get_name(0)))
  local client = vim.iter(vim.lsp.get_clients({ name = "clinker" })):find(function(one)
    return one.root_dir and vim.fs.relpath(one.root_dir, path)
  end)
  if (not file and vim.api.nvim_buf_get_name(0) == "") or not vim.uv.fs_lstat(path) then
    vim.notify("clinker: open or name a file that exists", vim.log.levels.WARN)
  elseif not client then
    vim.notify("clinker: open a pipeline of this file's workspace first", vim.log.levels.WARN)
  else
    act(client, path)
  end
end

---@param client vim.lsp.Client
---@param method string
---@param params table
---@param answer fun(result: any)
local function ask(client, method, params, answer)
  client:request(method --[[@as any]], params, function(failure, result)
    if failure then
      return vim.notify("clinker: " .. failure.message, vim.log.levels.WARN)
    end
    answer(require("clinker.server").present(result))
  end)
end

---@param file string?
function M.users(file)
  with_server(file, function(client, path)
    ask(client, "clinker/users", { textDocument = { uri = vim.uri_from_fname(path) } }, function(places)
      local name = vim.fs.basename(path)
      if #places == 0 then
        return vim.notify("clinker: nothing uses " .. name)
      end
      local items = vim.lsp.util.locations_to_items(places, client.offset_encoding)
      vim.fn.setqflist({}, " ", { title = "Users of " .. name, items = items })
      vim.cmd("botright copen")
    end)
  end)
end

--- Makes the edits, and writes each file that had no unsaved changes, so that the disk stays consistent.
---@param edit lsp.WorkspaceEdit
---@param client vim.lsp.Client
local function apply(edit, client)
  for _, change in ipairs(edit.documentChanges) do
    local buffer = change.textDocument and vim.uri_to_bufnr(change.textDocument.uri)
    local was_saved = buffer and not vim.bo[buffer].modified
    vim.lsp.util.apply_workspace_edit({ documentChanges = { change } }, client.offset_encoding)
    if buffer and was_saved then
      vim.api.nvim_buf_call(buffer, function()
        vim.cmd("silent update")
      end)
    end
  end
end

---@param words string[] The new path, or the old and the new.
function M.move(words)
  if #words > 2 then
    return vim.notify("clinker: use :ClinkerMove [OLD] NEW", vim.log.levels.WARN)
  end
  with_server(words[2] and words[1], function(client, old)
    local new = vim.fs.normalize(vim.fs.abspath(words[#words]))
    new = vim.fn.isdirectory(new) == 1 and vim.fs.joinpath(new, vim.fs.basename(old)) or new
    if vim.uv.fs_lstat(new) or vim.fs.relpath(old, new) then
      return vim.notify(("clinker: %s exists, or lies in what is moved"):format(new), vim.log.levels.WARN)
    end
    local files = { { oldUri = vim.uri_from_fname(old), newUri = vim.uri_from_fname(new) } }
    ask(client, "workspace/willRenameFiles", { files = files }, function(edit)
      vim.fn.mkdir(vim.fs.dirname(new), "p")
      if edit then
        apply(edit, client)
      end
      vim.lsp.util.rename(old, new)
    end)
  end)
end

return M
