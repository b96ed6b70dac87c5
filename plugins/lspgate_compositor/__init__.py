"""`lspgate lsp`: many servers behind one."""
