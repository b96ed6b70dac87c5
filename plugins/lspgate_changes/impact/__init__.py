"""Which files a change can affect."""
