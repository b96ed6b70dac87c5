"""The wire: JSON-RPC on pygls, and what we tell servers that we can do."""
