"""Events, the pure hooks that turn them into effects, and the state that effects build."""
