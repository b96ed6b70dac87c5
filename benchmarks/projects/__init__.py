"""lspgate beside the checkers and tests of real projects. See docs/reliability.md."""
