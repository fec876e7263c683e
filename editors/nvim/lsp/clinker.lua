---@type vim.lsp.Config
return {
  cmd = { require("clinker.server").program(), "serve", "--stdio" },
  filetypes = require("clinker.file_kinds").languages,
  -- Neovim can do both, but does not say so. File explorers ask before a move only if the server offers it.
  capabilities = {
    workspace = { fileOperations = { willRename = true }, workspaceEdit = { documentChanges = true } },
  },

  -- Without a call of `on_dir` the server does not attach, which is how other YAML is left alone.
  root_dir = function(buffer, on_dir)
    local recognise = require("clinker.recognise")
    if recognise.is_clinkers(buffer) then
      on_dir(recognise.workspace(buffer))
    end
  end,

  on_attach = function(_, buffer)
    if vim.g.clinker_inlay_hints ~= false and vim.g.clinker_inlay_hints ~= 0 then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
    require("clinker.previews").refresh(buffer)
  end,

  handlers = {
    ["clinker/previewChanged"] = function(_, changed)
      require("clinker.previews").refresh(vim.uri_to_bufnr(changed.uri))
    end,
  },
}
