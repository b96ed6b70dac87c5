"""The thin side of the socket. It uses the standard library alone, and as little as it can."""
