"""What changed in a workspace, whose change it was, and what it broke."""
