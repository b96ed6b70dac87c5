"""Telling new findings from old ones, and whose they are."""
