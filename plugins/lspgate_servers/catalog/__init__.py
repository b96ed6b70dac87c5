"""Which servers exist, and which of them serve a file."""
