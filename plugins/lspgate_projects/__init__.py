"""The workspace's projects: their files, dependencies and environments."""
