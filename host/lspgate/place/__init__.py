"""The host as a place: its files, its change tracking and its processes."""
