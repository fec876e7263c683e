"""Measures clinker-lsp beside other tools: `make benchmark`."""
