"""`lspgate setup`: lspgate's entries in an agent's own settings."""
