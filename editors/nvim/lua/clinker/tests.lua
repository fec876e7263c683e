--- Runs `clinker-lsp test` on a pipeline, and puts what it says in the quickfix list.
local server = require("clinker.server")

local M = {}

--- The flags of each word that `:ClinkerTest` takes.
M.ACTIONS = {
  coverage = { "--coverage" },
  extract = { "--update", "--extract" },
  update = { "--update" },
}

---@param path string
---@param action string
---@return string[]?
local function command_for(path, action)
  local serve = server.command() or {}
  local at = vim.fn.index(serve, "serve")
  if at < 1 then
    return nil
  end
  local command = vim.list_extend(vim.list_slice(serve, 1, at), { "test", path })
  for _, folder in ipairs(vim.tbl_get(vim.lsp.config.clinker, "settings", "clinker", "allowRead") or {}) do
    if vim.fn.isdirectory(folder) == 1 then
      table.insert(command, "--allow-read=" .. folder)
    end
  end
  return vim.list_extend(command, M.ACTIONS[action] or {})
end

---@param done vim.SystemCompleted
local function show(done)
  local lines = vim.split((done.stderr or "") .. (done.stdout or ""), "\n", { trimempty = true })
  vim.fn.setqflist({}, " ", { title = "clinker-lsp test", lines = lines, efm = "%\\s%#%f:%l:%c: %m" })
  local window = vim.api.nvim_get_current_win()
  vim.cmd("botright copen")
  vim.api.nvim_set_current_win(window)
end

--- Saves the buffer first. A pipeline without tests is offered its first.
---@param buffer integer
---@param action string
function M.run(buffer, action)
  local path = vim.api.nvim_buf_get_name(buffer)
  local command = command_for(path, action)
  if action ~= "" and not M.ACTIONS[action] then
    return vim.notify("clinker: choose coverage, extract or update", vim.log.levels.WARN)
  elseif path == "" then
    return vim.notify("clinker: save the pipeline first", vim.log.levels.WARN)
  elseif not (command and vim.fn.executable(command[1]) == 1) then
    return vim.notify("clinker: cannot find `clinker-lsp`; " .. server.INSTALL, vim.log.levels.WARN)
  end
  local has_tests = vim.fn.isdirectory(vim.fn.fnamemodify(path, ":r") .. ".tests") == 1
  if not (has_tests or vim.list_contains(command, "--update")) then
    local choices = { "Extract a small test", "Test the whole files" }
    return vim.ui.select(choices, { prompt = "This pipeline has no test yet" }, function(_, number)
      if number then
        M.run(buffer, number == 1 and "extract" or "update")
      end
    end)
  end
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd("silent update")
  end)
  vim.system(command, { text = true, env = { NO_COLOR = "1" } }, vim.schedule_wrap(show))
end

return M
