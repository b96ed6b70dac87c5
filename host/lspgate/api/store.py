"""Drafts of writes, and small versioned JSON files in lspgate's own folders."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from lspgate.api.results import Failure
from lspgate.system.files import write_atomically
from lspgate.system.locks import locked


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
            with locked(self._path.with_suffix(".lock")):
                records = self.read()
                yield records
                document = {"version": self._version, "records": records}
                write_atomically(self._path, json.dumps(document, indent=2).encode())
        except OSError as error:
            raise Failure(
                "bad-state",
                f"{self._path} could not be saved ({error.strerror}). Fix that and try again.",
            ) from error
