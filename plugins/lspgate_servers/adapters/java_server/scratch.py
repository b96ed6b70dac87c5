"""A folder for one process. No two servers share data, and none starts from another's."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .build import stamp

_GRACE_SECONDS = 60


class Scratch:
    def __init__(self, top: Path) -> None:
        """Also removes those of processes that were killed."""
        top.mkdir(parents=True, exist_ok=True)
        for other in top.iterdir():
            with suppress(sqlite3.Error):
                if (stamp(other) or 0) / 1000 < time.time() - _GRACE_SECONDS:
                    _lock(other).close()
                    shutil.rmtree(other, ignore_errors=True)
        self.folder = Path(tempfile.mkdtemp(dir=top))
        self._lock = _lock(self.folder)

    def remove(self) -> None:
        self._lock.close()
        shutil.rmtree(self.folder, ignore_errors=True)


def _lock(folder: Path) -> sqlite3.Connection:
    """The standard library has no other lock that every system frees when its holder dies."""
    lock = sqlite3.connect(folder / "lock", timeout=0)
    lock.execute("BEGIN EXCLUSIVE")
    return lock
