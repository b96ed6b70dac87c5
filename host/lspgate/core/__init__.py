"""The kernel: who may do what, where, and the one path that every call takes."""
