"""The signed, append-only record of a workspace's law."""
