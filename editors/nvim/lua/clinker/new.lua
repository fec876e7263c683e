--- `:ClinkerNew`: a first pipeline for a data file, opened with its preview.
local server = require("clinker.server")
local split = require("clinker.split")

---@param data string
local function unused_name(data)
  local stem = vim.fn.fnamemodify(data, ":r")
  local path, number = stem .. ".yaml", 1
  while vim.uv.fs_lstat(path) do
    number = number + 1
    path = ("%s_%d.yaml"):format(stem, number)
  end
  return path
end

--- The words before `serve` in the command that starts the server.
---@return string[]
local function program()
  local command = server.command() or { "clinker-lsp" }
  local serve = vim.fn.index(command, "serve")
  return vim.list_slice(command, 1, serve > 0 and serve or 1)
end

---@param file string? By default, that of the current buffer.
return function(file)
  local data = file and vim.fs.abspath(file) or vim.api.nvim_buf_get_name(0)
  if vim.fn.filereadable(data) == 0 then
    return vim.notify("clinker: open or name a data file, as in :ClinkerNew orders.csv", vim.log.levels.WARN)
  end
  local command, pipeline = program(), unused_name(data)
  if vim.fn.executable(command[1]) == 0 then
    return vim.notify(
      ("clinker: cannot find `%s`; %s"):format(command[1], server.INSTALL),
      vim.log.levels.WARN
    )
  end
  vim.notify("clinker: reading " .. vim.fs.basename(data))
  vim.system(
    vim.list_extend(command, { "init", data, "--output", pipeline }),
    { text = true },
    vim.schedule_wrap(function(result)
      if result.code ~= 0 then
        return vim.notify(vim.trim(result.stderr), vim.log.levels.WARN)
      end
      split.close()
      vim.cmd((vim.bo.modified and "split " or "edit ") .. vim.fn.fnameescape(pipeline))
      split.open(vim.api.nvim_get_current_buf())
    end)
  )
end
