"""How the host spells paths."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from lspgate_paths import POSIX, WINDOWS

ON_WINDOWS, ON_LINUX = sys.platform == "win32", sys.platform == "linux"
HOST = WINDOWS if sys.platform == "win32" else POSIX


def real_path(path: str) -> str:
    """The one spelling of a file: no links, and the letter case and Unicode form that it has."""
    if sys.platform == "win32":
        from lspgate.system.windows.files import final_path

        return WINDOWS.join(final_path(path))
    real = os.path.realpath(path)
    return as_stored(real) if sys.platform == "darwin" else real


def as_stored(path: str) -> str:
    """On macOS the C library's `realpath` asks the disk for each name. Python's does not."""
    import ctypes

    found = ctypes.create_string_buffer(4096)
    if _realpath()(os.fsencode(path), found):
        return os.fsdecode(found.value)
    folder, name = os.path.split(path)
    return os.path.join(as_stored(folder), name) if name else path


@cache
def _realpath() -> Any:
    import ctypes

    function = ctypes.CDLL(None).realpath
    function.restype = ctypes.c_void_p
    return function


def home_of(env: Mapping[str, str]) -> Path:
    """The home of a caller with these variables."""
    return Path(env.get("USERPROFILE" if sys.platform == "win32" else "HOME") or Path.home())
