"""One workspace's log on disk: its files' ids, its records, and the bytes that git lacks."""

import asyncio
import fcntl
import json
import os
import secrets
import sqlite3
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

from lspgate.api import Failure

_FORMAT = 1
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, id BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, body TEXT, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS blobs (id TEXT UNIQUE, size INTEGER, is_code INTEGER, data BLOB);
PRAGMA user_version = {_FORMAT};
"""


class Store:
    """Written only inside `transaction`. A fault raises `Failure("bad-state")`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "log.sqlite3"
        self._connection: sqlite3.Connection | None = None
        self._lock = asyncio.Lock()
        self._revision: str | None = None
        """Equal to the stored one for as long as memory and disk agree."""

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[bool]:
        """Yields True when what is in memory must be loaded anew.

        That is at first, after a fault, and once another installation's daemon has written.
        """
        async with self._lock:
            with self._faults():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = os.open(self.folder, os.O_RDONLY)
            try:
                await _acquire(lock)
                known, self._revision = self._revision, None
                stored = self.records("log").get("revision")
                changes = self._database.total_changes
                yield known is None or known != stored
                if stored is None or self._database.total_changes != changes:
                    self.put("log", "revision", stored := secrets.token_hex(8))
                    with self._faults():
                        self._database.commit()
                self._revision = stored
            except BaseException:
                self.rest()
                raise
            finally:
                os.close(lock)

    def records(self, kind: str) -> dict[str, Any]:
        rows = self._run("SELECT key, body FROM records WHERE kind = ?", kind)
        return {json.loads(key): json.loads(body) for key, body in rows}

    def put(self, kind: str, key: str, body: Any) -> None:
        """None removes the record."""
        if body is None:
            self._run("DELETE FROM records WHERE kind = ? AND key = ?", kind, json.dumps(key))
        else:
            self._run("REPLACE INTO records VALUES (?, ?, ?)", kind, *map(json.dumps, (key, body)))

    def files(self) -> dict[str, str]:
        return {os.fsdecode(p): os.fsdecode(id) for p, id in self._run("SELECT * FROM files")}

    def put_files(self, ids: Mapping[str, str | None]) -> None:
        present = ((os.fsencode(path), os.fsencode(id)) for path, id in ids.items() if id)
        self._run_each("REPLACE INTO files VALUES (?, ?)", present)
        absent = ((os.fsencode(path),) for path, id in ids.items() if not id)
        self._run_each("DELETE FROM files WHERE path = ?", absent)

    def blob(self, id: str) -> bytes | None:
        rows = self._run("SELECT data FROM blobs WHERE id = ?", id)
        return rows[0][0] if rows else None

    def put_blob(self, id: str, data: bytes, is_code: bool) -> None:
        self._run("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?)", id, len(data), is_code, data)

    def blob_bytes(self) -> int:
        return int(self._run("SELECT total(size) FROM blobs")[0][0])

    def prune_blobs(
        self, present: Collection[str], past: Collection[str | None], limit: int
    ) -> int:
        """Keep at most `limit` bytes, and return how many are kept.

        What no snapshot names always goes. Then goes data before code, and the past oldest first.
        """
        rows = self._run("SELECT id, size, is_code FROM blobs ORDER BY rowid DESC")
        rows.sort(key=lambda row: (not row[2], row[0] not in present))
        total, unwanted = 0, []
        for id, size, _ in rows:
            if (id in present or id in past) and total + size <= limit:
                total += size
            else:
                unwanted.append((id,))
        self._run_each("DELETE FROM blobs WHERE id = ?", unwanted)
        return total

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def rest(self) -> None:
        """Give the descriptors back. What was not committed is dropped."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    @property
    def _database(self) -> sqlite3.Connection:
        if self._connection is None:
            os.close(os.open(self.file, os.O_CREAT | os.O_WRONLY, 0o600))
            os.utime(self.folder)  # Its age decides when it is deleted.
            database = sqlite3.connect(self.file)
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > _FORMAT:
                database.close()
                message = f"{self.file} has format version {version}. Upgrade lspgate."
                raise Failure("bad-state", message)
            # A kill loses nothing this way. A power cut may lose the last steps, never the file.
            database.executescript(f"PRAGMA synchronous = NORMAL; {'' if version else _SCHEMA}")
            self._connection = database
        return self._connection

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._faults():
            return self._database.execute(statement, values).fetchall()

    def _run_each(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._faults():
            if values := list(rows):
                self._database.executemany(statement, values)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            message = f"{self.file} cannot be used ({error}). Fix that and try again."
            raise Failure("bad-state", message) from error
        except sqlite3.DatabaseError as error:
            way = "Delete its folder; the errors on record stay."
            raise Failure("bad-state", f"{self.file} is damaged ({error}). {way}") from error


async def _acquire(lock: int) -> None:
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            await asyncio.sleep(0.01)
