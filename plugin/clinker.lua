-- Plugin managers look at a repository's root, and the Neovim plugin lives in editors/nvim.
local root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h")
vim.opt.runtimepath:append(root .. "/editors/nvim")
dofile(root .. "/editors/nvim/plugin/clinker.lua")
