"""The older name of `lspgate_rules`, kept for its documented module `server`."""
