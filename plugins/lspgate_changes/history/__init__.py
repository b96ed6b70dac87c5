"""The log of changes, and who made each."""
