"""`lspgate setup AGENT`: lspgate's entries in an agent's own settings."""
