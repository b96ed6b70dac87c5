"""Running servers: their lifetime, their documents and their barriers."""
