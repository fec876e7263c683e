--- A real Neovim in a scratch workspace, driven by keys and judged by what is on its screen.

local PATIENCE_MS = tonumber(vim.env.PATIENCE_MS) or 120000

---@class Editor
---@field repository string
---@field workspace string
---@field channel integer?
---@field watchdog uv.uv_timer_t
local Editor = {}
Editor.__index = Editor

---@param repository string
function Editor.new(repository)
  local editor = setmetatable({ repository = repository, workspace = vim.fn.tempname() .. "/50% é" }, Editor)
  for _, name in ipairs({ "backfill.yaml", "data/leases.csv" }) do
    editor:write(name, editor:shipped("examples/" .. name))
  end
  return editor
end

---@param path string
function Editor:shipped(path)
  return table.concat(vim.fn.readfile(self.repository .. "/" .. path), "\n") .. "\n"
end

---@param name string
---@param text string
function Editor:write(name, text)
  local path = self.workspace .. "/" .. name
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  vim.fn.writefile(vim.split(text, "\n"), path, "b")
end

--- Starts Neovim on a file. By default, its init.lua only puts the repository on the runtime path.
---@param file string
---@param init string?
function Editor:open(file, init)
  self:write("../init.lua", init or self:plugin())
  local home = vim.fs.dirname(self.workspace)
  local command =
    { vim.v.progpath, "--embed", "--headless", "-n", "-i", "NONE", "-u", home .. "/init.lua", file }
  local env = { XDG_CONFIG_HOME = home, XDG_DATA_HOME = home, XDG_STATE_HOME = home, XDG_CACHE_HOME = home }
  self.channel = vim.fn.jobstart(command, { rpc = true, cwd = self.workspace, env = env })
  -- A request to a Neovim that hangs would never return.
  local pid = vim.fn.jobpid(self.channel)
  self.watchdog = assert(vim.uv.new_timer())
  self.watchdog:start(5 * PATIENCE_MS, 0, function()
    vim.uv.kill(pid, "sigkill")
  end)
  self:lua("vim.o.lines, vim.o.columns = 150, 160")
end

function Editor:plugin()
  return ("vim.opt.runtimepath:prepend(%q)\n"):format(self.repository)
end

---@param code string
---@return any
function Editor:lua(code, ...)
  return vim.rpcrequest(self.channel, "nvim_exec_lua", code, { ... })
end

---@param keys string
function Editor:type(keys)
  vim.rpcrequest(self.channel, "nvim_input", keys)
end

---@return string
function Editor:screen()
  return self:lua([[
    vim.cmd("redraw")
    local lines = {}
    for row = 1, vim.o.lines do
      local cells = {}
      for column = 1, vim.o.columns do
        cells[column] = vim.fn.screenstring(row, column)
      end
      lines[row] = table.concat(cells):gsub("%s+$", "")
    end
    return (table.concat(lines, "\n"):gsub("\n~", ""))
  ]])
end

---@param what string
---@param condition fun(): any
function Editor:wait(what, condition)
  local deadline = vim.uv.hrtime() + PATIENCE_MS * 1e6
  while not condition() do
    if vim.uv.hrtime() > deadline then
      error(("waited in vain for %s. The screen:\n%s"):format(what, self:screen()), 2)
    end
    vim.wait(50)
  end
end

---@param text string
function Editor:sees(text)
  self:wait(text, function()
    return self:screen():find(text, 1, true)
  end)
end

---@param text string
function Editor:stops_seeing(text)
  self:wait("the end of " .. text, function()
    return not self:screen():find(text, 1, true)
  end)
end

--- Waits until the current buffer's one error underlines this text.
---@param text string
function Editor:blames(text)
  self:wait("an error on " .. text, function()
    local blamed = self:lua([[
      return vim.tbl_map(function(found)
        return vim.api.nvim_buf_get_lines(0, found.lnum, found.lnum + 1, false)[1]:sub(found.col + 1, found.end_col)
      end, vim.diagnostic.get(0, { severity = "ERROR" }))
    ]])
    return vim.deep_equal(blamed, { text })
  end)
end

---@param file string
---@return boolean
function Editor:is_attached(file)
  return self:lua("return #vim.lsp.get_clients({ bufnr = vim.fn.bufnr(...) }) > 0", file)
end

function Editor:quit()
  if self.channel then
    pcall(self.type, self, "<Esc>:qall!<CR>")
    vim.fn.jobwait({ self.channel })
    self.watchdog:close()
  end
end

return Editor
