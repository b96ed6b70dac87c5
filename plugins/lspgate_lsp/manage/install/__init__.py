"""Installing servers, with the runtimes that a place lacks."""
