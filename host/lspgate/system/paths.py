"""How the host spells paths."""

from lspgate_paths import POSIX

HOST = POSIX
