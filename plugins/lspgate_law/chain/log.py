"""A workspace's event log and the state that it adds up to, kept in step with the disk.

Its folder holds `law.json`, which names the present chain and the archived ones, a database for
each chain, and `sealed`. Another daemon may write to the same folder at any time.
"""

import json
import os
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nacl.signing import SigningKey

from lspgate.api import Failure, Store
from lspgate.api.law import Effect, Entry, Event
from lspgate_law.chain.errors import RESEAL, Damage, explain_error
from lspgate_law.chain.evidence import evidence_of
from lspgate_law.chain.keys import load_key, provide_key
from lspgate_law.chain.ledger import Ledger
from lspgate_law.chain.receipts import PREFIX, Head, issue
from lspgate_law.chain.verify import BadLink
from lspgate_law.hashing import compact
from lspgate_law.state import State

POINTER = "law.json"
_CHECKPOINT_EVERY = 500


class Log:
    """Every method raises `Failure` with the way out, and then has changed nothing."""

    def __init__(
        self,
        folder: Path,
        identity: dict[str, str],
        decide: Callable[[State, Event], list[Effect]],
        first: Callable[[], Event],
    ) -> None:
        self.folder = folder
        self.key_file = folder.parent / "signing.key"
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
        self._stamp: list[int] | None = None

    @property
    def exists(self) -> bool:
        return os.path.exists(self._watched[0])

    def present(self) -> Ledger:
        with self.explained():
            return self._locate()

    @contextmanager
    def reading(self) -> Iterator[Ledger]:
        """The present chain as it is, sound or not."""
        with self.explained():
            ledger = self._locate()
            unchanged = ledger.stamp() == self._stamp
            with ledger.transaction():
                # Connecting alters the stamp, and is no reason to check the whole chain again.
                if unchanged and self.head is not None and ledger.head() == self.head:
                    self._stamp = ledger.stamp()
                yield ledger

    def sync(self) -> None:
        """Bring `state` up to date. With nothing new, this costs a few calls of `stat`."""
        with self.explained():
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
        self.sync()
        with self.explained():
            ledger, before = self._locate(), self.head
            try:
                with ledger.transaction(write=True):
                    self._catch_up(ledger)
                    before, self._stamp = None, None
                    yield ledger
            except BaseException:
                # The state may have run ahead of what was committed.
                self.head = before
                raise
            self._stamp = ledger.stamp()
            if ledger.head() != self.head:
                self._stamp = None

    def append(self, *events: Event) -> Entry:
        """Record events in one transaction. Returns the last."""
        with self.writing() as ledger:
            return [self._append(ledger, event) for event in events][-1]

    def checkpoint(self) -> None:
        with self.writing() as ledger:
            ledger.save_checkpoint(ledger.head().sequence, compact(vars(self.state)))

    def sign(self, message: bytes) -> bytes:
        self.sync()
        assert self._key is not None
        return self._key.sign(message).signature

    def replay(self, until: int | None = None) -> State:
        """The state after an entry, rebuilt from the first."""
        self.sync()
        with self.reading() as ledger:
            return _replayed(State(), ledger.entries(-1, until))

    def reseal(self, describe: Callable[[dict[str, Any]], Event]) -> Entry:
        """Start a new chain whose first event is made from the old chain's record."""
        with self.explained():
            try:
                self._pointer.read()
            except Failure as failure:
                if failure.__cause__ is None:
                    raise
                (self.folder / POINTER).rename(self.folder / "law.damaged.json")
            with self._pointer.edit() as records:
                old = records.get("chain")
                entry = self._begin(records, describe(old or {}))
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

    def rest(self) -> None:
        """Close the database, and note that these very files were found sound."""
        ledger = self._ledger
        if ledger is None or not ledger.is_open:
            return
        with suppress(OSError, sqlite3.Error):
            unchanged = ledger.stamp() == self._stamp
            self._stamp = None
            ledger.close()
            # While a write-ahead log remains, another daemon is at work.
            if unchanged and self.head and not self._damage and len(stamp := ledger.stamp()) == 4:
                self._stamp = stamp
                (self.folder / "sealed").write_text(compact([stamp, self.head.hash.hex()]))

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn what the disk and SQLite raise into a message with the way out."""
        try:
            yield
        except (BadLink, sqlite3.Error, OSError) as error:
            raise explain_error(self.folder, error) from error

    def _locate(self) -> Ledger:
        """The chain that `law.json` names, begun now if this is the workspace's first use."""
        around = [_identify(path) for path in self._watched]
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

    def _load(self, ledger: Ledger, stamp: list[int]) -> None:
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

    def _is_sealed(self, stamp: list[int], head: Head) -> bool:
        with suppress(OSError):
            return (self.folder / "sealed").read_bytes() == compact(
                [stamp, head.hash.hex()]
            ).encode()
        return False

    def _catch_up(self, ledger: Ledger) -> None:
        head = ledger.head()
        if self.head is not None and head != self.head:
            ledger.audit(after=self.head)
            _replayed(self.state, ledger.entries(self.head.sequence))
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
            ledger.save_checkpoint(receipt.sequence, compact(vars(self.state)))
        receipt_id = PREFIX + receipt.hash.hex()
        return Entry(**vars(event), seq=receipt.sequence, receipt_id=receipt_id, effects=effects)


def _replayed(state: State, rows: Iterator[tuple[int, bytes, str]]) -> State:
    for _, _, text in rows:
        for effect in json.loads(text)["effects"]:
            state.apply(Effect(*effect))
    return state


def _identify(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns
