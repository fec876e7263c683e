if vim.g.loaded_clinker then
  return
end
vim.g.loaded_clinker = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("clinker: this plugin needs Neovim 0.11 or newer", vim.log.levels.WARN)
  return
end

vim.filetype.add({ extension = { cxl = "cxl" } })
vim.lsp.enable("clinker")

local autocommands = vim.api.nvim_create_augroup("clinker", {})

vim.api.nvim_create_autocmd({ "FileType", "BufWritePost" }, {
  group = autocommands,
  callback = function(event)
    local filetype = vim.bo[event.buf].filetype
    if vim.list_contains(require("clinker.file_kinds").languages, filetype) then
      require("clinker.server").ensure(event.buf, event.event == "BufWritePost")
    end
  end,
})

-- Neovim refreshes the hints only of buffers in a window, so a hidden one's may be stale.
vim.api.nvim_create_autocmd("BufWinEnter", {
  group = autocommands,
  callback = function(event)
    local buffer = { bufnr = event.buf }
    if require("clinker.server").client(event.buf) and vim.lsp.inlay_hint.is_enabled(buffer) then
      vim.lsp.inlay_hint.enable(true, buffer)
    end
  end,
})

for name, command in pairs({
  ClinkerPreview = { "preview", "Toggle a split with the rows of the node under the cursor" },
  ClinkerDiff = { "diff", "Toggle the comparison of the unsaved text with HEAD" },
  ClinkerInline = { "inline", "Toggle the rows as virtual lines under each node" },
  ClinkerTenant = { "tenant", "Pick the tenant whose rows are shown" },
  ClinkerWhole = { "whole", "Toggle whether the preview waits for whole files" },
}) do
  vim.api.nvim_create_user_command(name, function()
    require("clinker")[command[1]]()
  end, { desc = command[2] })
end

vim.api.nvim_create_user_command("ClinkerNew", function(command)
  require("clinker.new")(command.fargs[1])
end, { nargs = "?", complete = "file", desc = "Write a first pipeline for a data file, and preview it" })

vim.api.nvim_create_user_command("ClinkerUsers", function(command)
  require("clinker.files").users(command.fargs[1])
end, { nargs = "?", complete = "file", desc = "List the places that use a file" })

vim.api.nvim_create_user_command("ClinkerMove", function(command)
  require("clinker.files").move(command.fargs)
end, { nargs = "+", complete = "file", desc = "Move a file or a folder, and update the paths to it" })

vim.api.nvim_create_user_command("ClinkerTest", function(given)
  require("clinker").test(given.args)
end, {
  desc = "Run, update or extract this pipeline's fixture tests, or show their coverage",
  nargs = "?",
  complete = function(typed)
    return vim.tbl_filter(function(action)
      return vim.startswith(action, typed)
    end, vim.fn.sort(vim.tbl_keys(require("clinker.tests").ACTIONS)))
  end,
})

for group, link in pairs({
  ClinkerTitle = "Title",
  ClinkerColumn = "Identifier",
  ClinkerValue = "Constant",
  ClinkerMuted = "Comment",
  ClinkerBorder = "NonText",
  ClinkerChanged = "Changed",
  ClinkerSynthesized = "Added",
  ClinkerRemoved = "Removed",
  ClinkerProblem = "DiagnosticWarn",
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end
