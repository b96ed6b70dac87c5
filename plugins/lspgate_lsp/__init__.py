"""The six tools, and the commands that manage servers."""
