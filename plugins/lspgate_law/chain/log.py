"""A workspace's event log and the state that it adds up to, kept in step with the disk.

Its folder holds `law.json`, which names the present chain and the archived ones, a database for
each chain, and `sealed`. Another daemon may write to the same folder at any time.
"""

import asyncio
import json
import os
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from blake3 import blake3
from nacl.signing import SigningKey

from lspgate.api import Failure, Store
from lspgate.api.law import Effect, Entry, Event
from lspgate_law.chain.errors import RESEAL, Damage, explain_error, explained
from lspgate_law.chain.evidence import evidence_of
from lspgate_law.chain.keys import load_key, provide_key
from lspgate_law.chain.ledger import Ledger, Row, Stamp, decoded
from lspgate_law.chain.receipts import PREFIX, Head, issue
from lspgate_law.chain.verify import BadLink
from lspgate_law.hashing import compact
from lspgate_law.state import State

T = TypeVar("T")

POINTER = "law.json"
_CHECKPOINT_EVERY = 500


@dataclass(frozen=True)
class View:
    """The state after one entry. It never changes, so any thread may read it."""

    state: State = field(default_factory=State)
    seq: int = -1
    receipt_id: str = ""
    discipline_id: str = ""
    public_key: str = ""
    is_current: Callable[[], bool] = lambda: False
    """Whether the chain is sound, and its files are as they were then."""


class Log:
    """For one thread, but for `view` and `exists`.

    Every method raises `Failure` with the way out, and then has changed nothing.
    """

    def __init__(
        self,
        folder: Path,
        identity: dict[str, str],
        decide: Callable[[State, Event], list[Effect]],
        first: Callable[[], Event],
    ) -> None:
        self.folder = folder
        self.key_file = folder.parent / "signing.key"
        self.view = View()
        self.state = State()
        self.head: Head | None = None
        """The last entry in `state`. None while `state` has yet to be read."""
        self._identity = identity
        self._decide = decide
        self._first = first
        self._pointer = Store(folder / POINTER)
        self._watched = str(folder / POINTER), str(self.key_file)
        self._ledger: Ledger | None = None
        self._key: SigningKey | None = None
        self._damage: Damage | None = None
        self._around: list[tuple[int, ...]] | None = None
        self._stamp: Stamp | None = None

    @property
    def exists(self) -> bool:
        return os.path.exists(self._watched[0])

    @property
    def is_open(self) -> bool:
        return self._ledger is not None and self._ledger.is_open

    def publish(self) -> None:
        """Let other threads see what is committed."""
        ledger, head, stamp, around = self._ledger, self.head, self._stamp, self._around
        if ledger is None or head is None:
            self.view = View()
            return
        files = stamp.files if stamp and self._key and not self._damage else None

        def is_current() -> bool:
            try:
                return ledger.file_stamp() == files and self._surroundings() == around
            except OSError:
                return False

        chain = ledger.discipline_id, ledger.public_key
        self.view = View(self.state, head.sequence, PREFIX + head.hash.hex(), *chain, is_current)

    def current(self) -> View:
        self.sync()
        self.publish()
        return self.view

    def poll(self) -> None:
        """Notice a commit that left the file times as they were, as an older daemon's can."""
        stamp, self._stamp = self._stamp, None
        with suppress(OSError, sqlite3.Error):
            if self._ledger is not None and self._ledger.stamp() == stamp:
                self._stamp = stamp

    def present(self) -> Ledger:
        with explained(self.folder):
            return self._locate()

    @contextmanager
    def reading(self) -> Iterator[Ledger]:
        """The present chain as it is, sound or not."""
        with explained(self.folder):
            ledger = self._locate()
            unchanged = ledger.stamp() == self._stamp
            with ledger.transaction():
                # Connecting alters the stamp, and is no reason to check the whole chain again.
                if unchanged and self.head is not None and ledger.head() == self.head:
                    self._stamp = ledger.stamp()
                yield ledger

    def sync(self) -> None:
        """Bring `state` up to date. With nothing new, this costs a few calls of `stat`."""
        with explained(self.folder):
            ledger = self._locate()
            stamp = ledger.stamp()
            if stamp != self._stamp or (self.head is None and self._damage is None):
                self._load(ledger, stamp)
        if self._damage is not None:
            raise Damage(self._damage.message, self._damage.sequence)
        if self._key is None:
            raise Damage(f"The signing key {self.key_file} is lost. Restore it, or {RESEAL}.")

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        """A transaction in which `state` is the newest and no one else can append."""
        self.current()  # Published now, since the lock may be long in coming.
        with explained(self.folder):
            ledger, before = self._ledger, None
            assert ledger is not None
            try:
                with ledger.transaction(write=True):
                    self._catch_up(ledger)
                    before = self.state, self.head
                    self.state, self._stamp = self.state.fork(), None
                    yield ledger
            except BaseException:
                self.state, self.head = before or (self.state, self.head)
                raise
            ledger.mark_commit()
            self._stamp = ledger.stamp()
            if ledger.head() != self.head:
                self._stamp = None

    def probe(self) -> None:
        """Raises unless a write could begin now."""
        self.current()
        with explained(self.folder), self._locate().transaction(write=True):
            pass

    def append(self, *events: Event) -> Entry:
        """Record events in one transaction. Returns the last."""
        with self.writing() as ledger:
            return [self._append(ledger, event) for event in events][-1]

    def checkpoint(self) -> None:
        with self.writing() as ledger:
            ledger.save_checkpoint(ledger.head().sequence, compact(self.state.tables()))

    def sign(self, message: bytes) -> bytes:
        self.sync()
        assert self._key is not None
        return self._key.sign(message).signature

    def replay(self, until: int | None = None) -> State:
        """The state after an entry, rebuilt from the first."""
        self.sync()
        with self.reading() as ledger:
            return _replayed(State(), ledger.entries(-1, until))

    def reseal(self, event: Event, damage: str | None) -> Entry:
        """Start a new chain, whose first event names the old one and says what is kept."""
        # A refusal only ever tightens the law, so it is kept even on a damaged chain's word.
        kept = {
            "refusals": self._readable_refusals() if damage else self.state.refusals,
            "waivers": {} if damage else self.state.waivers,
        }
        self.close()
        with explained(self.folder):
            try:
                self._pointer.read()
            except Failure as failure:
                if failure.__cause__ is None:
                    raise
                (self.folder / POINTER).rename(self.folder / "law.damaged.json")
            with self._pointer.edit() as records:
                old = records.get("chain")
                previous = {**(old or {}), "file_hash": self._file_hash(old), "damage": damage}
                entry = self._begin(records, replace(event, facts={"previous": previous, **kept}))
                records["archived"] = [*records.get("archived", []), *filter(None, [old])]
            return entry

    def archived(self, discipline_id: str) -> Ledger | None:
        for chain in self._pointer.read().get("archived", []):
            if chain["discipline_id"] == discipline_id:
                return Ledger(self.folder, **chain)
        return None

    def mark_damaged(self, damage: Damage) -> None:
        """A full check found what the quick ones had missed."""
        self._damage = damage
        with suppress(OSError):
            (self.folder / "sealed").unlink()

    def close(self) -> None:
        """Close the database, and note that these very files were found sound."""
        ledger = self._ledger
        if ledger is None or not ledger.is_open:
            return
        self.poll()
        is_sound, self._stamp = self._stamp and not self._damage, None
        with suppress(OSError, sqlite3.Error):
            ledger.close()
            # While a write-ahead log remains, another daemon is at work.
            if is_sound and self.head and len((stamp := ledger.stamp()).files) == 4:
                self._stamp = stamp
                (self.folder / "sealed").write_text(_seal(stamp, self.head))

    def _readable_refusals(self) -> dict[str, Any]:
        state, kinds = State(), ("refusal", "lift", "restore", "reseal")
        try:
            with self.reading() as ledger:
                entries = list(decoded(ledger.entries(-1, kinds=kinds)))
        except Failure:
            return self.state.refusals
        for effect in (effect for entry in entries for effect in entry.effects):
            with suppress(KeyError, TypeError, ValueError, AttributeError):
                state.apply(effect)
        return state.refusals

    def _file_hash(self, chain: dict[str, Any] | None) -> str | None:
        with suppress(FileNotFoundError):
            path = self.folder / f"{(chain or {}).get('discipline_id')}.sqlite3"
            return blake3().update_mmap(path).hexdigest()
        return None

    def _surroundings(self) -> list[tuple[int, ...]]:
        return [_identify(path) for path in self._watched]

    def _locate(self) -> Ledger:
        """The chain that `law.json` names, begun now if this is the workspace's first use."""
        around = self._surroundings()
        if around == self._around and self._ledger is not None:
            return self._ledger
        try:
            records = self._pointer.read()
        except Failure as failure:
            if failure.__cause__ is None:
                raise
            raise BadLink(f"{POINTER} cannot be read") from failure
        if not records:
            with self._pointer.edit() as records:
                if not records:
                    self._begin(records, self._first())
        try:
            ledger = Ledger(self.folder, **records["chain"])
        except (KeyError, TypeError, ValueError) as error:
            raise BadLink(f"{POINTER} names no chain") from error
        if self._ledger is None or self._ledger.verifier != ledger.verifier:
            self._adopt(ledger)
        assert self._ledger is not None
        key = load_key(self.key_file)
        self._key = key if key and bytes(key.verify_key) == ledger.verifier.public_key else None
        self._around = around
        return self._ledger

    def _adopt(self, ledger: Ledger) -> None:
        if self._ledger is not None:
            self._ledger.close()
        self._ledger, self.state = ledger, State()
        self.head = self._damage = self._stamp = self._around = None

    def _begin(self, records: dict[str, Any], event: Event) -> Entry:
        self._key = provide_key(self.key_file)
        chain = {"discipline_id": uuid.uuid4().hex, "public_key": bytes(self._key.verify_key).hex()}
        ledger = Ledger(self.folder, **chain)
        self._adopt(ledger)
        try:
            ledger.create()
            with ledger.transaction(write=True):
                entry = self._append(ledger, replace(event, facts={**event.facts, **chain}))
        except BaseException:
            ledger.close()
            ledger.path.unlink(missing_ok=True)
            raise
        records.update(self._identity, chain=chain)
        return entry

    def _load(self, ledger: Ledger, stamp: Stamp) -> None:
        """Someone else wrote, or nothing is read yet. Only an append is taken on trust."""
        try:
            ledger.close()  # Its cache would hide bytes that changed behind SQLite's back.
            with ledger.transaction():
                fresh, head = ledger.stamp(), ledger.head()
                if self._damage or self.head is None or head.sequence <= self.head.sequence:
                    if self.head is not None and head.sequence < self.head.sequence:
                        raise BadLink("it is cut off", head.sequence + 1)
                    if self._damage or not self._is_sealed(stamp, head):
                        ledger.audit()
                    sequence, saved = ledger.checkpoint() or (-1, "{}")
                    self.state = _replayed(State(**json.loads(saved)), ledger.entries(sequence))
                    self.head = head
                self._catch_up(ledger)
            self._damage, self._stamp = None, fresh if ledger.head() == head else None
        except (BadLink, sqlite3.Error) as error:
            failure = explain_error(self.folder, error)
            if not isinstance(failure, Damage):
                raise
            ledger.close()
            self._damage, self._stamp = failure, ledger.stamp()

    def _is_sealed(self, stamp: Stamp, head: Head) -> bool:
        with suppress(OSError):
            return (self.folder / "sealed").read_bytes() == _seal(stamp, head).encode()
        return False

    def _catch_up(self, ledger: Ledger) -> None:
        head = ledger.head()
        if self.head is not None and head != self.head:
            ledger.audit(after=self.head)
            self.state = _replayed(self.state.fork(), ledger.entries(self.head.sequence))
            self.head = head

    def _append(self, ledger: Ledger, event: Event) -> Entry:
        assert self._key is not None
        first = event.kind in ("init", "reseal")
        phase = "uninitialized" if first else event.facts.get("from_state")
        phase = phase or self.state.phase(event.run)
        effects = self._decide(self.state, event)
        text = compact({**vars(event), "effects": effects})
        evidence = evidence_of(event, phase, effects, text)
        discipline = ledger.verifier.discipline
        receipt, self.head = issue(self._key, discipline, self.head, event.action, evidence)
        ledger.append(receipt, self.head, event.kind, event.time, text)
        if receipt.sequence % _CHECKPOINT_EVERY == 0:
            ledger.save_checkpoint(receipt.sequence, compact(self.state.tables()))
        receipt_id = PREFIX + receipt.hash.hex()
        return Entry(**vars(event), seq=receipt.sequence, receipt_id=receipt_id, effects=effects)


async def read_apart(ledger: Ledger, work: Callable[[Ledger], T]) -> T:
    """A long read, on a connection and a thread of its own, so that no write waits for it."""

    def read() -> T:
        with explained(ledger.path.parent), closing(ledger.reopened()) as own, own.transaction():
            return work(own)

    return await asyncio.to_thread(read)


def _replayed(state: State, rows: Iterator[Row]) -> State:
    for _, _, text in rows:
        for effect in json.loads(text)["effects"]:
            state.apply(Effect(*effect))
    return state


def _seal(stamp: Stamp, head: Head) -> str:
    return compact([stamp.files, head.hash.hex()])


def _identify(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns
