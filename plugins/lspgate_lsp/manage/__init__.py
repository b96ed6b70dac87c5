"""Commands that show, start, stop and install servers."""
