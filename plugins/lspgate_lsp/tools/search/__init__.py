"""Searches that cover every file which could hold the answer, or name those that they miss."""
