"""A file that belongs to someone else, and is written back in its own manner."""

import codecs
import os
import stat
from pathlib import Path

from lspgate.api import Failure, write_atomically

_MAX_BYTES = 64 * 2**20


class File:
    """`text` stands in for what is on disk."""

    mode = 0o600
    """Of a new one."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self.changes: list[str] = []
        """Each as a line to show."""
        try:
            self.existed = path.exists()
            if self.existed and not (path.is_file() and path.stat().st_size <= _MAX_BYTES):
                raise ValueError("it is not a regular file of at most 64 MiB")
            self._data = path.read_bytes() if self.existed else b""
            self.text = self._data.decode("utf-8-sig") if text is None else text
        except (OSError, ValueError) as error:
            raise self.refusal(str(error)) from error

    def render(self) -> str | None:
        """Its text after the changes. None if nothing is left in it."""
        raise NotImplementedError

    def refusal(self, cause: str) -> Failure:
        return Failure(
            "unreadable",
            f"{self.path} cannot be parsed: {cause}. Nothing was changed. Fix it and try again.",
        )

    def check_writable(self) -> None:
        real = self.path.resolve()
        folder = next(parent for parent in real.parents if parent.exists())
        if self.existed and not real.stat().st_mode & 0o222:
            raise Failure("unwritable", f"{self.path} is read-only. Nothing was changed.")
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise Failure("unwritable", f"{folder} is no writable folder. Nothing was changed.")

    def save(self, text: str | None) -> None:
        """Write it through any link. None deletes it."""
        try:
            if text is None and not self.path.is_symlink():
                self.path.unlink(missing_ok=True)
                return
            bom = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
            mode = stat.S_IMODE(self.path.stat().st_mode) if self.existed else self.mode
            text = text if text is not None else "{}\n" * (self.path.suffix == ".json")
            data = bom + text.encode(errors="backslashreplace")
            write_atomically(self.path.resolve(), data, mode)
        except OSError as error:
            message = f"{self.path} cannot be written: {error.strerror}. Fix that and try again."
            raise Failure("unwritable", message) from error


def mentions_lspgate(path: Path) -> bool:
    """A file that does not is none of lspgate's business, even if it is broken."""
    try:
        return (
            path.is_file() and path.stat().st_size <= _MAX_BYTES and b"lspgate" in path.read_bytes()
        )
    except OSError:
        return False
