"""Evidence for other tools and for people."""
