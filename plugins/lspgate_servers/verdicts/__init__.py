"""From the answers of a file's servers to its verdict."""
