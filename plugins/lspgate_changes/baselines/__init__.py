"""Verdicts for any snapshot: from the cache, through overlays, or from a replica."""
