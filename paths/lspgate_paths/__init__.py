"""Path rules per OS, file URIs, containment and root discovery. Nothing here does I/O."""

from lspgate_paths.roots import deepest_root, folders_up, nearest_root
from lspgate_paths.rules import POSIX, WINDOWS, PathRules, is_unicode
from lspgate_paths.spellings import respellings

__all__ = [
    "POSIX",
    "WINDOWS",
    "PathRules",
    "deepest_root",
    "folders_up",
    "is_unicode",
    "nearest_root",
    "respellings",
]
