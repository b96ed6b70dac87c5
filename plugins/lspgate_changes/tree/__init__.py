"""Snapshots of a workspace, and the content of their files."""
