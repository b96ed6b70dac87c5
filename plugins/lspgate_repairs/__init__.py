"""Plans that change source files, and the one way to apply them."""
