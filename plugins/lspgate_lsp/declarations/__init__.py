"""What a text declares, read from its syntax, and the names by which a caller means it."""
