"""The project's own mypy as a language server, kept warm by the engine of dmypy."""
