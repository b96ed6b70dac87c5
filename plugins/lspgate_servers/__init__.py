"""Language servers and checkers: choosing, running and asking them. `lspgate_lsp` builds on it."""
