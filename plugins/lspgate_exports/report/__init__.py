"""`lspgate report`: one HTML page with no script, and nothing that it needs to fetch."""
