"""The law of one workspace in one place: the only way to read its state or to change it.

One thread owns the log, and with it SQLite. The event loop reads the `View` that the thread last
published, and awaits the thread for anything else.
"""

import asyncio
import logging
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from lspgate.api import Call, Failure
from lspgate.api.law import LAW, Effect, Entry, Event
from lspgate.api.worker import Worker
from lspgate_law.chain.ledger import Ledger, decoded
from lspgate_law.chain.log import Log, View
from lspgate_law.chain.receipts import PREFIX, Receipt
from lspgate_law.contents import Contents
from lspgate_law.events.hooks import run_hooks
from lspgate_law.extensions import Extensions
from lspgate_law.hashing import fingerprint
from lspgate_law.runs import Runs
from lspgate_law.state import State

logger = logging.getLogger(__name__)

T = TypeVar("T")

_MAX_QUEUED = 1000
_ENTRIES_PER_READ = 1000


class Law:
    """A log that cannot be used raises `Failure("bad-state")` with the way out.

    A write that has been asked for is made or refused whole, also if its caller is cancelled.
    """

    def __init__(
        self, folder: Path, place: str, workspace: str, extensions: Extensions, runs: Runs
    ) -> None:
        self.folder = folder
        self.place = place
        self.workspace = workspace
        self.extensions = extensions
        self.runs = runs
        self.andon_file = folder / "andon"
        self.contents = Contents()
        self.queued: deque[Event] = deque(maxlen=_MAX_QUEUED)
        """Events that happened while nothing could be written. Only the thread changes it."""
        self.checks_running = 0
        self.memory: dict[str, Any] = {}
        """What the gate has worked out and can work out again."""
        self._log = Log(folder, {"place": place, "workspace": workspace}, self._decide, self._first)
        self._worker = Worker("law")
        self._deciding = asyncio.Lock()

    @property
    def exists(self) -> bool:
        return self._log.exists

    @property
    def view(self) -> View:
        """The last one known, also while the log cannot be read."""
        return self._log.view

    async def sync(self) -> View:
        """The view as of now. While the files are unchanged, this costs four calls of `stat`."""
        view = self.view
        return view if view.is_current() else await self.in_thread(Log.current)

    @asynccontextmanager
    async def exclusively(self) -> AsyncIterator[State]:
        """For a write that depends on the state, so that two calls do not both make it."""
        async with self._deciding:
            await self._worker.wait()
            yield self.view.state

    async def in_thread(self, work: Callable[[Log], T]) -> T:
        return await self._submit(work)

    async def read(self, work: Callable[[Ledger], T]) -> T:
        """Query the present chain, sound or not, in one transaction."""

        def query(log: Log) -> T:
            with log.reading() as ledger:
                return work(ledger)

        return await self.in_thread(query)

    def run(self, call: Call) -> str:
        return self.runs.applying(self.runs.of(call.conversation), self.view.state)

    async def record(self, call: Call, kind: str, **fields: Any) -> Entry:
        """Sign and store an `Event` with these fields."""
        return await self.record_all(call, {kind: fields})

    async def record_all(self, call: Call, events: Mapping[str, dict[str, Any]]) -> Entry:
        """The fields of several events, by kind, in one transaction. Returns the last."""
        makers = [self._event_maker(call, kind, fields) for kind, fields in events.items()]
        return await self.in_thread(lambda _: self._append(*(make() for make in makers)))

    async def record_or_queue(self, call: Call, kind: str, **fields: Any) -> None:
        """For what has happened anyway. If it is queued, the gate is unknown until `drain`."""
        make = self._event_maker(call, kind, fields)
        await self.in_thread(lambda _: self._append_or_queue(make()))

    async def drain(self) -> None:
        """Record what is queued, so that the state can be relied on."""
        if self.queued:
            await self.in_thread(lambda _: self._append() if self.queued else None)

    async def ready(self) -> None:
        """Raises unless a receipt could be written now."""
        await self.drain()
        await self.in_thread(Log.probe)

    async def reseal(self, call: Call, damage: str | None) -> Entry:
        """Archive the chain and begin a new one."""
        make = self._event_maker(call, "reseal", {"action": "receipt.reseal"})

        def work(log: Log) -> Entry:
            entry = log.reseal(replace(make(), run=self.runs.daemon), damage)
            self.queued.clear()
            self._write_andon_file()
            return entry

        return await self.in_thread(work)

    async def write_andon_file(self, andon: bool | None = None) -> None:
        """By default with what the state says."""
        await self.in_thread(lambda _: self._write_andon_file(andon))

    async def receipt(self, receipt_id: str) -> Receipt | None:
        """By its id, or by a start of it that has eight digits or more and fits no other."""
        digits = receipt_id.removeprefix(PREFIX).lower()
        if not re.fullmatch("[0-9a-f]{8,64}", digits):
            return None
        return await self.read(lambda ledger: ledger.find(digits))

    async def entry(self, receipt_id: str) -> Entry | None:
        receipt = await self.receipt(receipt_id)
        if receipt is None:
            return None
        return next(iter(await self.entries(receipt.sequence - 1, receipt.sequence)), None)

    async def entries(
        self, since: int = -1, until: int | None = None, kinds: Sequence[str] = ()
    ) -> list[Entry]:
        """The entries after `since`, oldest first. Of a damaged chain, those that can be read."""
        entries: list[Entry] = []

        def read_some(since: int, ledger: Ledger) -> int | None:
            rows = list(ledger.entries(since, until, kinds, _ENTRIES_PER_READ))
            entries.extend(decoded(rows))
            return rows[-1][0] if len(rows) == _ENTRIES_PER_READ else None

        # A stretch at a time, so that writes get their turn.
        start: int | None = since
        while start is not None:
            start = await self.read(partial(read_some, start))
        return entries

    async def last_receipt_id(self, kind: str) -> str | None:
        found = await self.read(lambda ledger: ledger.last_hash(kind))
        return None if found is None else PREFIX + found.hex()

    def maintain(self, close: bool) -> None:
        """In the background, close the database or look for a write that file times missed."""
        if self._worker.has_thread and not self._worker.is_busy:
            job = self._submit(Log.close if close else Log.poll)
            if close:
                job.add_done_callback(lambda _: self._end_thread())

    async def close(self) -> None:
        with suppress(Failure):
            await self.drain()
        if self._worker.has_thread:
            await self.in_thread(Log.close)
            self._end_thread()

    def _end_thread(self) -> None:
        # A job may have followed the one that closed, and a connection is bound to its thread.
        if not self._worker.is_busy and not self._log.is_open:
            self._worker.end_thread()

    def _submit(self, work: Callable[[Log], T]) -> "asyncio.Future[T]":
        def job() -> T:
            try:
                return work(self._log)
            finally:
                self._log.publish()

        return self._worker.submit(job)

    def _event_maker(self, call: Call, kind: str, fields: dict[str, Any]) -> Callable[[], Event]:
        own_run = self.runs.of(call.conversation)
        usual: dict[str, Any] = {
            "account": call.account.name,
            "conversation": call.conversation.id,
            "action": kind,
            "andon_prefixes": fingerprint(sorted(call.config.table(LAW).andon_code_prefixes)),
        }

        def make() -> Event:
            if self._log.head is None:
                with suppress(Failure):
                    self._log.sync()  # So that a first use is recorded before what caused it.
            run = self.runs.applying(own_run, self._log.state)
            return Event(kind, time.time(), **{**usual, "run": run, **fields})

        return make

    # The rest runs in the thread.

    def _append(self, *events: Event) -> Entry:
        entry = self._log.append(*self.queued, *events)
        self._log.publish()  # Or a reader could see neither the queue nor its effects.
        self.queued.clear()
        self._write_andon_file()
        return entry

    def _append_or_queue(self, event: Event) -> None:
        try:
            self._append(event)
        except Failure as failure:
            logger.warning("the %s is not recorded yet: %s", event.kind, failure.message)
            if not any(replace(queued, time=event.time) == event for queued in self.queued):
                self.queued.append(event)

    def _write_andon_file(self, andon: bool | None = None) -> None:
        """In place, which a full disk allows."""
        byte = b"1" if (self._log.state.andon if andon is None else andon) else b"0"
        with (
            suppress(OSError),
            open(self.andon_file, "r+b" if self.andon_file.exists() else "wb") as file,
        ):
            file.write(byte)

    def _decide(self, state: State, event: Event) -> list[Effect]:
        return run_hooks(self.extensions.hooks, state, event)

    def _first(self) -> Event:
        facts = {"place": self.place, "workspace": self.workspace}
        self._write_andon_file(False)
        return Event("init", time.time(), action="law.init", facts=facts, run=self.runs.daemon)
