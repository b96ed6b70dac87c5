"""The law of one workspace in one place: the only way to read its state or to change it."""

import json
import logging
import re
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lspgate.api import Call, Failure
from lspgate.api.law import LAW, Effect, Entry, Event
from lspgate_law.chain.ledger import Ledger
from lspgate_law.chain.log import Log
from lspgate_law.chain.receipts import PREFIX, Head, Receipt
from lspgate_law.contents import Contents
from lspgate_law.events.hooks import decide
from lspgate_law.hashing import fingerprint
from lspgate_law.state import State

if TYPE_CHECKING:
    from lspgate_law.registry import Laws

logger = logging.getLogger(__name__)

_MAX_QUEUED = 1000


class Law:
    """A fault of the record raises `Failure("bad-state")` with the way out."""

    def __init__(self, laws: "Laws", folder: Path, place: str, workspace: str) -> None:
        self.laws = laws
        self.place = place
        self.workspace = workspace
        self.log = Log(folder, {"place": place, "workspace": workspace}, self.decide, self._first)
        self.andon_file = folder / "andon"
        self.contents = Contents()
        self.queued: deque[Event] = deque(maxlen=_MAX_QUEUED)
        """Events that happened while nothing could be written. They are not in the state."""
        self.checks_running = 0
        self.memory: dict[str, Any] = {}
        """What the gate has worked out and can work out again."""

    @property
    def state(self) -> State:
        self.log.sync()
        return self.log.state

    @property
    def head(self) -> Head:
        self.log.sync()
        assert self.log.head is not None
        return self.log.head

    @property
    def seq(self) -> int:
        return self.head.sequence

    @property
    def discipline_id(self) -> str:
        return self.log.present().discipline_id

    def run(self, call: Call) -> str:
        """Whose phases apply: the conversation's if it has its own, or else the daemon's."""
        own = self.laws.run_of(call.conversation)
        return own if own in self.log.state.phases else self.laws.run

    def decide(self, state: State, event: Event) -> list[Effect]:
        return decide(self.laws.hooks, state, event)

    def event(self, call: Call, kind: str, **fields: Any) -> Event:
        with suppress(Failure):
            self.log.sync()  # So that a first use is recorded before what caused it.
        prefixes = fingerprint(sorted(call.config.table(LAW).andon_code_prefixes))
        who = {"account": call.account.name, "conversation": call.conversation.id}
        usual: dict[str, Any] = {
            **who,
            "action": kind,
            "run": self.run(call),
            "andon_prefixes": prefixes,
        }
        return Event(kind, time.time(), **{**usual, **fields})

    def record(
        self,
        call: Call,
        kind: str,
        *,
        action: str,
        outcome: str = "ok",
        content: Mapping[str, str | None] | None = None,
        facts: Mapping[str, Any] | None = None,
    ) -> Entry:
        """Sign and store an event. `facts` become evidence: no source text, and no secret."""
        told = {"content": content or {}, "facts": facts or {}}
        return self.append(self.event(call, kind, action=action, outcome=outcome, **told))

    def append(self, event: Event) -> Entry:
        entry = self.log.append(*self.queued, event)
        self.queued.clear()
        self.write_andon_file()
        return entry

    def record_or_queue(self, event: Event) -> None:
        """Record what has happened anyway. If that fails, the gate is unknown until it works."""
        try:
            self.append(event)
        except Failure as failure:
            logger.warning("the %s is not recorded yet: %s", event.kind, failure.message)
            if not any(replace(queued, time=event.time) == event for queued in self.queued):
                self.queued.append(event)

    def drain(self) -> None:
        """Record what is owed, so that the state can be relied on."""
        if self.queued:
            self.log.append(*self.queued)
            self.queued.clear()
            self.write_andon_file()

    def ready(self) -> None:
        """Raises unless a receipt could be written now."""
        self.drain()
        with self.log.writing():
            pass

    def write_andon_file(self, andon: bool | None = None) -> None:
        """Keep the one-byte file in step. It is written in place, which a full disk allows."""
        byte = b"1" if (self.log.state.andon if andon is None else andon) else b"0"
        with (
            suppress(OSError),
            open(self.andon_file, "r+b" if self.andon_file.exists() else "wb") as file,
        ):
            file.write(byte)

    def sign(self, message: bytes) -> str:
        """A signature by the chain's key, in hex. The message must begin with its own label."""
        return self.log.sign(message).hex()

    def receipt(self, receipt_id: str) -> Receipt | None:
        """By its id, or by a start of it that has eight digits or more and fits no other."""
        digits = receipt_id.removeprefix(PREFIX).lower()
        if not re.fullmatch("[0-9a-f]{8,64}", digits):
            return None
        with self.log.reading() as ledger:
            return ledger.find(digits)

    def entry(self, receipt_id: str) -> Entry | None:
        receipt = self.receipt(receipt_id)
        if receipt is None:
            return None
        return next(iter(self.entries(receipt.sequence - 1, until=receipt.sequence)), None)

    def entries(
        self, since: int = -1, kinds: Sequence[str] | None = None, until: int | None = None
    ) -> list[Entry]:
        """The entries after `since`, oldest first. Of a damaged chain, those that can be read."""
        entries = []
        with self.log.reading() as ledger:
            for row in ledger.entries(since, until, kinds or ()):
                with suppress(ValueError, TypeError, KeyError):
                    entries.append(_decoded(*row))
        return entries

    def last_receipt_id(self, kind: str) -> str | None:
        with self.log.reading() as ledger:
            found = ledger.last_hash(kind)
        return None if found is None else PREFIX + found.hex()

    def export(self) -> dict[str, Any]:
        with self.log.reading() as ledger:
            return exported(ledger)

    def rest(self) -> None:
        self.log.rest()

    def _first(self) -> Event:
        facts = {"place": self.place, "workspace": self.workspace}
        self.write_andon_file(False)
        return Event("init", time.time(), action="law.init", facts=facts, run=self.laws.run)


def _decoded(seq: int, hash: bytes, text: str) -> Entry:
    fields = json.loads(text)
    fields["effects"] = [Effect(*effect) for effect in fields["effects"]]
    return Entry(**fields, seq=seq, receipt_id=PREFIX + hash.hex())


def exported(ledger: Ledger) -> dict[str, Any]:
    with ledger.transaction():
        return {
            "public_key": ledger.public_key,
            "discipline_id": ledger.discipline_id,
            "receipts": [receipt.to_json() for receipt in ledger.receipts()],
            "head": ledger.head().to_json(),
        }
