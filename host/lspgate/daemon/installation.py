"""Noticing that the code on disk is no longer the code that runs."""

import os
import sys
import time
from importlib.metadata import entry_points

import lspgate

_INSTALL_SECONDS = 2
"""An installer makes a package's folder first, and fills it within about this time."""

Stamp = tuple[int, int] | None


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


class Installation:
    def __init__(self) -> None:
        self._own = stamp(lspgate.__file__)
        self._folders = _folders()
        self._plugins = _plugins()

    def has_changed(self) -> bool:
        """lspgate was installed anew, or a plugin came, went or changed its version."""
        if stamp(lspgate.__file__) != self._own:
            return True
        if (folders := _folders()) == self._folders:
            return False
        if _plugins() != self._plugins:
            return True
        newest = max((found[1] for found in folders if found), default=0)
        if abs(time.time() - newest / 1e9) > _INSTALL_SECONDS:
            self._folders = folders
        return False


def _folders() -> list[Stamp]:
    return [stamp(folder) for folder in sys.path]


def _plugins() -> set[tuple[str, str | None]]:
    found = entry_points(group="lspgate")
    return {(entry.value, entry.dist.version if entry.dist else None) for entry in found}
