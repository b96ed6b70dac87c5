"""Small versioned JSON files in lspgate's own folders."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lspgate.api.results import Failure


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Readers see the old bytes or the new, also after a crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".lspgate-", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


class Store:
    """Named records, kept as `{"version": N, "records": {NAME: …}}`."""

    def __init__(self, path: Path, version: int = 1) -> None:
        self._path = path
        self._version = version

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
        if version != self._version:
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
