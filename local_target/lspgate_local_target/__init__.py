"""The paired-computer place, over SSH."""
