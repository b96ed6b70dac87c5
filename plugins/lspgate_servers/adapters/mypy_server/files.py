"""The files as mypy is to see them: with unsaved texts, and with a new time for each change."""

from __future__ import annotations

import os
import zlib
from collections import Counter

from mypy.fscache import FileSystemCache
from mypy.util import DecodeError, decode_python_encoding, hash_digest


class Files(FileSystemCache):
    """mypy takes a file for unchanged if its size and the second of its time are."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: dict[str, bytes] = {}
        """What stands in place of the disk, by `key`."""
        self.changes: Counter[str] = Counter()
        """How often each file was said to change, for file systems with coarse times."""
        self._keys: dict[str, str] = {}

    def key(self, path: str) -> str:
        """One name for all of a file's spellings."""
        if path not in self._keys:
            self._keys[path] = os.path.normcase(os.path.realpath(path))
        return self._keys[path]

    def stat(self, path: str) -> os.stat_result:
        """What mypy asked before it had `stat_or_none`."""
        return self._stamped(path, super().stat(path))  # type: ignore[misc]

    def stat_or_none(self, path: str) -> os.stat_result | None:
        status = super().stat_or_none(path)
        return status and self._stamped(path, status)

    def read(self, path: str) -> bytes:
        text = self.texts.get(self.key(path))
        return super().read(path) if text is None else text

    def hash_digest(self, path: str) -> str:
        text = self.texts.get(self.key(path))
        return super().hash_digest(path) if text is None else hash_digest(text)

    def exists(self, path: str, real_only: bool = False) -> bool:
        """The native parser reads a real file by itself."""
        return not (real_only and self.key(path) in self.texts) and super().exists(path)

    def has_hash(self, path: str, digest: str | None) -> bool:
        """The native parser hashes a text that it is given as UTF-8."""
        if digest == self.hash_digest(path):
            return True
        try:
            return digest == hash_digest(decode_python_encoding(self.read(path)).encode())
        except (DecodeError, UnicodeError):
            return False

    def _stamped(self, path: str, status: os.stat_result) -> os.stat_result:
        if not path.endswith((".py", ".pyi")):
            return status
        key = self.key(path)
        text = self.texts.get(key)
        marks = (status.st_mtime, status.st_ctime, status.st_ino, self.changes[key])
        size = status.st_size if text is None else len(text)
        time = float(zlib.crc32(repr(marks).encode() if text is None else text))
        return os.stat_result((*status[:6], size, time, time, time))
