"""One chain in SQLite. A row is a receipt and the log entry that it signs: both or neither."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from time import time_ns
from typing import Any, NamedTuple

from lspgate.api import Failure
from lspgate.api.law import Effect, Entry
from lspgate.system.files import make_private_file
from lspgate_law.chain.receipts import PREFIX, Head, Receipt
from lspgate_law.chain.verify import BadLink, Verifier
from lspgate_law.hashing import digest

VERSION = 1
LOCK_SECONDS = 2.0

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA user_version = {VERSION};
CREATE TABLE log (
    sequence INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, prev_hash BLOB NOT NULL,
    law_id BLOB NOT NULL, consequence_hash BLOB NOT NULL, signature BLOB NOT NULL,
    evidence TEXT NOT NULL, kind TEXT NOT NULL, time REAL NOT NULL, entry TEXT NOT NULL
);
CREATE INDEX log_kind ON log (kind, sequence);
CREATE TABLE head (one INTEGER PRIMARY KEY, sequence INTEGER, hash BLOB, signature BLOB);
CREATE TABLE checkpoint (one INTEGER PRIMARY KEY, sequence INTEGER, state TEXT, hash BLOB);
COMMIT;
"""
_RECEIPT = "sequence, hash, prev_hash, law_id, consequence_hash, signature, evidence"


Row = tuple[int, bytes, str]
"""An entry's sequence, receipt hash and text."""


class Stamp(NamedTuple):
    files: list[int]
    data_version: int | None


def decoded(rows: Iterable[Row]) -> Iterator[Entry]:
    """Leaves out what is too damaged to be read."""
    for seq, hash, text in rows:
        with suppress(ValueError, TypeError, KeyError):
            fields = json.loads(text)
            fields["effects"] = [Effect(*effect) for effect in fields["effects"]]
            yield Entry(**fields, seq=seq, receipt_id=PREFIX + hash.hex())


def entry_seal(entry: str) -> str:
    """How a receipt's evidence ends, which binds the log entry to the chain."""
    return f'"entry_hash":"{digest(entry.encode()).hex()}"}}'


class Ledger:
    """Methods raise `sqlite3.Error` and `OSError` as they come, and `BadLink` for damage."""

    def __init__(self, folder: Path, discipline_id: str, public_key: str) -> None:
        self.path = folder / f"{discipline_id}.sqlite3"
        self.discipline_id = discipline_id
        self.public_key = public_key
        self.verifier = Verifier(bytes.fromhex(public_key), bytes.fromhex(discipline_id))
        self._files = str(self.path), f"{self.path}-wal"
        self._connection: sqlite3.Connection | None = None
        self._was_locked = False

    def reopened(self) -> "Ledger":
        """The same chain on a connection of its own, for a long read in another thread."""
        return Ledger(self.path.parent, self.discipline_id, self.public_key)

    def create(self) -> None:
        make_private_file(self.path, exist_ok=False)
        self._connection = self._connect()
        self._connection.executescript(_SCHEMA)

    def close(self) -> None:
        if self._connection is not None:
            connection, self._connection = self._connection, None
            connection.close()

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def file_stamp(self) -> list[int]:
        """What `stat` says of the files. Any thread may ask."""
        stamp: list[int] = []
        for name in self._files:
            with suppress(FileNotFoundError):
                status = os.stat(name)
                stamp += status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return stamp

    def stamp(self) -> Stamp:
        """Differs once anyone else has written to the files, through SQLite or around it."""
        files = self.file_stamp()
        if self._connection is None:
            return Stamp(files, None)
        return Stamp(files, self._connection.execute("PRAGMA data_version").fetchone()[0])

    def mark_commit(self) -> None:
        """Set an exact file time: the system's own are too coarse to tell two commits apart."""
        with suppress(OSError):
            os.utime(self._files[1], ns=(time_ns(),) * 2)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        database = self._database
        if database.in_transaction:
            yield
            return
        if write:
            # Other writes wait too, so a lock that outlasted it once gets little patience.
            wait = 0.02 if self._was_locked else LOCK_SECONDS
            database.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
            self._was_locked = True
            database.execute("BEGIN IMMEDIATE")
            self._was_locked = False
        else:
            database.execute("BEGIN")
        try:
            yield
            database.execute("COMMIT")
        finally:
            if database.in_transaction:
                database.execute("ROLLBACK")

    def head(self) -> Head:
        row = self._database.execute("SELECT sequence, hash, signature FROM head").fetchone()
        if row is None or list(map(type, row)) != [int, bytes, bytes] or row[0] < 0:
            raise BadLink("it has no head")
        return Head(*row)

    def append(self, receipt: Receipt, head: Head, kind: str, time: float, entry: str) -> None:
        row = *vars(receipt).values(), kind, time, entry
        self._database.execute("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._database.execute("REPLACE INTO head VALUES (1, ?, ?, ?)", astuple(head))

    def audit(self, after: Head | None = None, each_signature: bool = False) -> None:
        with self.transaction():
            links = self._links(after.sequence if after else -1)
            try:
                self.verifier.chain(links, self.head(), after, each_signature)
            except (TypeError, AttributeError) as error:
                raise BadLink("a column holds a value of the wrong type") from error

    def export(self) -> dict[str, Any]:
        with self.transaction():
            rows = self._database.execute(f"SELECT {_RECEIPT} FROM log ORDER BY sequence")
            return {
                "public_key": self.public_key,
                "discipline_id": self.discipline_id,
                "receipts": [Receipt(*row).to_json() for row in rows],
                "head": self.head().to_json(),
            }

    def find(self, start: str) -> Receipt | None:
        """The one receipt whose hash begins with these hex digits."""
        bounds = [bytes.fromhex(start.ljust(64, filler)) for filler in "0f"]
        query = f"SELECT {_RECEIPT} FROM log WHERE hash BETWEEN ? AND ? LIMIT 2"
        rows = self._database.execute(query, bounds).fetchall()
        return Receipt(*rows[0]) if len(rows) == 1 else None

    def entries(
        self, since: int, until: int | None = None, kinds: Sequence[str] = (), limit: int = -1
    ) -> Iterator[Row]:
        among = f"AND kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        return self._database.execute(
            f"SELECT sequence, hash, entry FROM log WHERE sequence > ? AND sequence <= ? {among}"
            " ORDER BY sequence LIMIT ?",
            (since, 2**63 - 1 if until is None else until, *kinds, limit),
        )

    def last_hash(self, kind: str) -> bytes | None:
        query = "SELECT hash FROM log WHERE kind = ? ORDER BY sequence DESC LIMIT 1"
        return next((row[0] for row in self._database.execute(query, (kind,)).fetchall()), None)

    def last_before(self, time: float) -> int | None:
        query = "SELECT max(sequence) FROM log WHERE time <= ?"
        sequence: int | None = self._database.execute(query, (time,)).fetchone()[0]
        return sequence

    def checkpoint(self) -> tuple[int, str] | None:
        """The saved state and its last entry. It only saves time, so a damaged one is ignored."""
        row = self._database.execute("SELECT sequence, state, hash FROM checkpoint").fetchone()
        if row is None or digest(f"{row[0]} {row[1]}".encode()) != row[2]:
            return None
        return row[0], row[1]

    def save_checkpoint(self, sequence: int, state: str) -> None:
        row = sequence, state, digest(f"{sequence} {state}".encode())
        self._database.execute("REPLACE INTO checkpoint VALUES (1, ?, ?, ?)", row)

    def _links(self, since: int) -> Iterator[Receipt]:
        query = f"SELECT {_RECEIPT}, kind, entry FROM log WHERE sequence > ? ORDER BY sequence"
        for *columns, kind, entry in self._database.execute(query, (since,)):
            receipt = Receipt(*columns)
            yield receipt
            sealed = receipt.evidence.endswith(entry_seal(entry))
            if not sealed or not entry.startswith(f'{{"kind":"{kind}"'):
                raise BadLink("its entry in the event log was changed", receipt.sequence)

    @property
    def _database(self) -> sqlite3.Connection:
        if self._connection is None:
            if not self.path.exists():
                raise BadLink("its database is absent")
            connection = self._connect()
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                connection.close()
                message = f"{self.path} has format version {version}. Upgrade lspgate."
                raise Failure("bad-state", message)
            self._connection = connection
        return self._connection

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, timeout=LOCK_SECONDS, isolation_level=None, uri=True)
        connection.text_factory = lambda data: data.decode(errors="replace")
        try:
            connection.execute("PRAGMA synchronous = FULL")
            # Else each workspace would hold 2 MB of pages that were appended and are never read.
            connection.execute("PRAGMA cache_size = 32")
        except sqlite3.Error:
            connection.close()
            raise
        return connection
