"""`--on sandbox`: the workspace and the host's programs, and nothing else of the host."""
