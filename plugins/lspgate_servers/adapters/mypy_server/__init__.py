"""The project's own mypy as a language server, kept warm by the engine of dmypy.

A plugin takes the `mypy` command's process over. So there is no second daemon, socket or status
file, unsaved text is checked, and an edit that keeps a file's size and time is seen.
"""
