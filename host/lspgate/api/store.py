"""Atomic writes, and small versioned JSON files in lspgate's own folders."""

import errno
import fcntl
import json
import os
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from lspgate.api.results import Failure


class Stamp(NamedTuple):
    """Tells one write of a file from another, also of the same bytes. A rename keeps it."""

    inode: int
    size: int
    modified: int
    """In nanoseconds, by the place's clock."""


class Draft(bytes):
    """Bytes that already lie in a file beside their target, which `Place.write` only renames."""

    path: str

    @classmethod
    def at(cls, path: str, data: bytes) -> Self:
        draft = cls(data)
        draft.path = path
        return draft


@runtime_checkable
class Drafting(Protocol):
    """A POSIX place on which a write can be known by its stamp before it takes effect."""

    async def draft(self, path: str, data: bytes) -> Draft:
        """All of `Place.write` but the rename. The caller writes the draft or deletes its file.

        Raises `Failure("unwritable")` where the rename would lose the file's owner, group,
        extended attributes or other hard links.
        """

    async def stamps(self, paths: Sequence[str]) -> list[Stamp | None]:
        """None where there is nothing."""


def write_draft(path: Path, data: bytes, mode: int, *, alike: bool = False) -> str:
    """The name of a new file beside `path`, whose bytes have reached the disk.

    With `alike` it gets the owner, group and extended attributes of the file that it will replace.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".lspgate-", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            if alike:
                _make_alike(path, descriptor)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
    except BaseException:
        os.unlink(draft)
        raise
    return draft


def _make_alike(path: Path, draft: int) -> None:
    """Give a draft what its rename would take from the file, or raise where it cannot have it."""
    try:
        old, new = os.stat(path), os.fstat(draft)
    except FileNotFoundError:
        return
    if stat.S_ISREG(old.st_mode) and old.st_nlink > 1:
        raise OSError(0, "it has another hard link, which would keep the old text")
    what = "owner and group"
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(draft, old.st_uid, old.st_gid)
        what = "extended attributes"
        wanted, present = _attributes(path), _attributes(draft)
        for name in present.keys() - wanted.keys():
            os.removexattr(draft, name)
        for name, value in wanted.items() - present.items():
            os.setxattr(draft, name, value)
    except OSError as error:
        raise OSError(0, f"its {what} cannot be kept ({error.strerror})") from error


def _attributes(file: Path | int) -> dict[str, bytes]:
    """Without those that the kernel derives from the content."""
    try:
        names = set(os.listxattr(file)) - {"security.ima", "security.evm"}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(file, name) for name in names}


def publish(draft: str, path: Path) -> None:
    try:
        os.replace(draft, path)
    except OSError:
        Path(draft).unlink(missing_ok=True)
        raise


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Readers see the old bytes or the new, also after a crash."""
    publish(write_draft(path, data, mode), path)


class Store:
    """Named records, kept as `{"version": N, "records": {NAME: …}}`."""

    def __init__(self, path: Path, version: int = 1, older: Sequence[int] = ()) -> None:
        """`older` are the earlier versions whose records the caller can read too."""
        self._path = path
        self._version = version
        self._older = older

    def read(self) -> dict[str, Any]:
        try:
            document = json.loads(self._path.read_bytes())
            version, records = document["version"], dict(document["records"])
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Failure(
                "bad-state", f"{self._path} is damaged ({error}). Restore it or move it away."
            ) from error
        if version not in (self._version, *self._older):
            raise Failure(
                "bad-state", f"{self._path} has format version {version}. Upgrade lspgate."
            )
        return records

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        """The records, saved when the block ends without an error. Do not await inside."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.with_suffix(".lock").open("w") as lock:
                # Two installations of lspgate have a daemon each, and share these files.
                fcntl.flock(lock, fcntl.LOCK_EX)
                records = self.read()
                yield records
                document = {"version": self._version, "records": records}
                write_atomically(self._path, json.dumps(document, indent=2).encode())
        except OSError as error:
            raise Failure(
                "bad-state",
                f"{self._path} could not be saved ({error.strerror}). Fix that and try again.",
            ) from error
