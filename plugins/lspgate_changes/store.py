"""One workspace's log on disk: its files' ids, its records, and the bytes that git lacks."""

import asyncio
import json
import os
import secrets
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lspgate.api import Failure
from lspgate.api.worker import Worker
from lspgate.system.files import make_private_file, make_private_folder
from lspgate.system.locks import locked_async

T = TypeVar("T")
_Write = tuple[str, Sequence[tuple[Any, ...]]]

_FORMAT = 1
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, id BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, body TEXT, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS blobs (id TEXT UNIQUE, size INTEGER, is_code INTEGER, data BLOB);
PRAGMA user_version = {_FORMAT};
"""


@dataclass(frozen=True)
class Stored:
    files: dict[str, str]
    rows: list[tuple[str, str, str]]
    blob_bytes: int

    def records(self, kind: str) -> Iterator[tuple[str, Any]]:
        """Each key and body. All at once they would take megabytes that Python never gives back."""
        return ((json.loads(key), json.loads(body)) for of, key, body in self.rows if of == kind)


class Store:
    """Written only inside `transaction`. A fault raises `Failure("bad-state")`.

    Writes are queued, and go to the database's thread with the next read or the commit.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "log.sqlite3"
        self._database: _Database | None = None
        self._queued: list[_Write] = []
        self._lock = asyncio.Lock()
        self._revision: bytes | None = None
        """Equal to the one in the lock file for as long as memory and disk agree."""

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Stored | None]:
        """Yields all that is stored when what is in memory must be loaded anew.

        That is at first, after a fault, and once another installation's daemon has written.
        """
        async with self._lock, AsyncExitStack() as stack:
            with self._faults():
                make_private_folder(self.folder)
                lock = await stack.enter_async_context(locked_async(self.folder / "lock"))
                revision = os.read(lock, 64)
            known, self._revision = self._revision, None
            try:
                if not revision:  # It is new, or its folder was deleted under an open database.
                    self.rest()
                yield None if known == revision else await self._run(_load)
                if self._queued or not revision or (self._database and self._database.is_dirty):
                    with self._faults():
                        os.lseek(lock, 0, os.SEEK_SET)
                        os.write(lock, revision := secrets.token_hex(8).encode())
                    await self._run(sqlite3.Connection.commit)
                self._revision = revision
            except BaseException:
                self.rest()
                raise

    def put(self, kind: str, key: str, body: Any) -> None:
        """None removes the record."""
        if body is None:
            self._queue("DELETE FROM records WHERE kind = ? AND key = ?", (kind, json.dumps(key)))
        else:
            row = kind, json.dumps(key), json.dumps(body)
            self._queue("REPLACE INTO records VALUES (?, ?, ?)", row)

    def put_files(self, ids: Mapping[str, str | None]) -> None:
        present = ((os.fsencode(path), os.fsencode(id)) for path, id in ids.items() if id)
        self._queue("REPLACE INTO files VALUES (?, ?)", *present)
        absent = ((os.fsencode(path),) for path, id in ids.items() if not id)
        self._queue("DELETE FROM files WHERE path = ?", *absent)

    def put_blob(self, id: str, data: bytes, is_code: bool) -> None:
        row = id, len(data), is_code, data
        self._queue("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?)", row)

    async def blobs(self, ids: Collection[str]) -> dict[str, bytes]:
        def read(database: sqlite3.Connection) -> dict[str, bytes]:
            query = "SELECT id, data FROM blobs WHERE id = ?"
            return dict(row for id in ids for row in database.execute(query, [id]))

        return await self._run(read) if ids else {}

    async def prune_blobs(
        self, present: Collection[str], past: Collection[str | None], limit: int
    ) -> int:
        """Keep at most `limit` bytes, and return how many are kept.

        What no snapshot names always goes. Then goes data before code, and the past oldest first.
        """
        query = "SELECT id, size, is_code FROM blobs ORDER BY rowid DESC"
        rows = await self._run(lambda database: database.execute(query).fetchall())
        rows.sort(key=lambda row: (not row[2], row[0] not in present))
        total = 0
        for id, size, _ in rows:
            if (id in present or id in past) and total + size <= limit:
                total += size
            else:
                self._queue("DELETE FROM blobs WHERE id = ?", (id,))
        return total

    async def flush(self) -> None:
        """Take the queued writes out of memory. They still await the commit."""
        await self._run(lambda _: None)

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def rest(self) -> None:
        """Give the thread and the descriptors back. What was not committed is dropped."""
        if self._database is not None:
            self._database.close()
        self._database, self._queued = None, []

    def _queue(self, statement: str, *rows: tuple[Any, ...]) -> None:
        self._queued += [(statement, rows)] if rows else []

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        self._database = self._database or _Database(self.file)
        writes, self._queued = self._queued, []
        with self._faults():
            return await self._database.run(writes, work)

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


class _Database:
    """A connection, and the one thread that uses it."""

    def __init__(self, file: Path) -> None:
        self.is_dirty = False
        self._file = file
        self._worker = Worker("edits")
        self._connection: sqlite3.Connection | None = None
        self._lost_write: Exception | None = None

    async def run(self, writes: Sequence[_Write], work: Callable[[sqlite3.Connection], T]) -> T:
        def run() -> T:
            connection = self._connection = self._connection or _connect(self._file)
            # A reader may have carried the write that failed, and the commit must fail too.
            if self._lost_write:
                raise self._lost_write
            try:
                for statement, rows in writes:
                    connection.executemany(statement, rows)
            except sqlite3.Error as error:
                self._lost_write = error
                raise
            return work(connection)

        self.is_dirty = (self.is_dirty or bool(writes)) and work is not sqlite3.Connection.commit
        return await self._worker.submit(run)

    def close(self) -> None:
        self._worker.submit(lambda: self._connection.close() if self._connection else None)
        self._worker.end_thread()


def _connect(file: Path) -> sqlite3.Connection:
    make_private_file(file)
    os.utime(file.parent)  # Its age decides when it is deleted.
    database = sqlite3.connect(file)
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > _FORMAT:
        database.close()
        raise Failure("bad-state", f"{file} has format version {version}. Upgrade lspgate.")
    database.execute("PRAGMA cache_size = 32")  # Pages. The system caches the file too.
    # A kill loses nothing this way. A power cut may lose the last steps, never the file.
    database.executescript(f"PRAGMA synchronous = NORMAL; {'' if version else _SCHEMA}")
    return database


def _load(database: sqlite3.Connection) -> Stored:
    rows = database.execute("SELECT * FROM records").fetchall()
    files = {os.fsdecode(p): os.fsdecode(id) for p, id in database.execute("SELECT * FROM files")}
    [size] = database.execute("SELECT total(size) FROM blobs").fetchone()
    return Stored(files, rows, int(size))
