"""The wire: JSON-RPC, and what we tell servers that we can do."""
