"""`lspgate serve`: actions over HTTP."""
