"""`lspgate lsp`: many servers behind one.

A transport gives each client a `Session`, which hands its messages to three parts: the `Router` for
language features, the `Publisher` for diagnostics, and `Projection` for `max/*` methods.
"""
