"""Ten ordinary tasks, each done by a script with lspgate and by one with grep and line ranges."""
