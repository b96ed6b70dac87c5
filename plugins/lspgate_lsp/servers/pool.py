"""All running servers: who shares which, how many there may be, and when they end."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from lspgate.api import Call, Conversation, Failure, Scope
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.servers.mirror import Mirror
from lspgate_lsp.servers.phases import Phase
from lspgate_lsp.servers.server import Server
from lspgate_lsp.servers.turn import Subject, Turn

T = TypeVar("T")
Key = tuple[Hashable, ...]

_CRASH_BUDGET = 3
_CRASH_WINDOW_SECONDS = 300
_CLOSE_RETRY_SECONDS = 5


@dataclass(eq=False)
class Entry:
    """A server, and the slots that lease it."""

    key: Key
    account: str
    place: str
    shared: bool
    server: Server
    mirror: Mirror
    idle_seconds: float
    slots: set[Scope] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    callers: int = 0
    used: float = field(default_factory=time.monotonic)
    answered: bool = False


class Pool:
    def __init__(self) -> None:
        self._live: dict[Key, Entry] = {}
        self._closing: set[Entry] = set()
        self._crashes: dict[Key, list[Entry]] = {}
        self._freed = asyncio.Event()

    def entries(self, account: str) -> list[Entry]:
        """Running servers, and those whose end is not confirmed yet."""
        self._bury()
        found = (*self._live.values(), *self._closing)
        return [e for e in found if e.account == account and e.server.phase is not Phase.EXITED]

    def crashed(self, account: str) -> list[Entry]:
        self._bury()
        return [e for entries in self._crashes.values() for e in entries if e.account == account]

    async def run(
        self,
        call: Call,
        launch: Launch,
        work: Callable[[Turn], Awaitable[T]],
        subject: Subject | None = None,
        owner: Hashable = None,
    ) -> T:
        """Do `work` in a turn on this launch's server, which is started or replaced as needed.

        Servers with an `owner` serve nobody else. `work` is run again if a warm server crashes.
        """
        may_retry = True
        while True:
            entry = await self._lease(call, launch, owner)
            was_warm = entry.answered
            try:
                done = await self._take_turn(call, entry, work, subject or Subject())
                if done is not None:
                    return done[0]
            except Failure as failure:
                crashed = entry.server.crashed_at and failure.reason == "server-error"
                if not (crashed and was_warm and may_retry):
                    raise
                may_retry = False
            finally:
                entry.callers -= 1
                entry.used = time.monotonic()
                self._freed.set()
            call = call.renewed()

    async def stop(self, which: Callable[[Entry], bool]) -> list[Entry]:
        """End these servers and forget their crashes. See each phase for whether it ended."""
        self._bury()
        self._crashes = {key: old for key, old in self._crashes.items() if not which(old[0])}
        chosen = [entry for entry in (*self._live.values(), *self._closing) if which(entry)]
        if chosen:
            await asyncio.wait([self._retire(entry) for entry in chosen])
        return chosen

    async def settle(self, conversation: Conversation) -> None:
        """Shared servers stay warm; the others end with their slot."""
        ended = set()
        for entry in self._live.values():
            entry.slots = {scope for scope in entry.slots if scope.conversation is not conversation}
            if not entry.slots and not entry.shared:
                ended.add(entry)
        if ended:
            await self.stop(ended.__contains__)

    def sweep(self) -> bool:
        """End idle servers and repeat unconfirmed closes. True while any is running."""
        self._bury()
        now = time.monotonic()
        for entry in list(self._live.values()):
            if not entry.callers and now - entry.used > entry.idle_seconds:
                self._retire(entry)
        for entry in list(self._closing):
            if entry.server.phase is Phase.EXITED:
                self._closing.remove(entry)
            elif now - entry.used > _CLOSE_RETRY_SECONDS:
                self._retire(entry)
        return bool(self._live)

    async def _take_turn(
        self, call: Call, entry: Entry, work: Callable[[Turn], Awaitable[T]], subject: Subject
    ) -> tuple[T] | None:
        """None when the server was replaced before the work began."""
        server, mirror, patience = entry.server, entry.mirror, _patience(call, entry.answered)
        if not entry.answered:
            call.progress(f"Starting {server.id} in {call.show(server.launch.root)}…")
        try:
            async with asyncio.timeout(patience) as deadline, entry.lock:

                def extend() -> None:
                    if not deadline.expired():
                        deadline.reschedule(asyncio.get_running_loop().time() + patience)

                if server.failure and not server.crashed_at:
                    return None
                await server.ready()
                if server.launch.record.ready_log:
                    await server.inbox.until(lambda: server.inbox.scans)
                if await mirror.is_outdated(call):
                    self._retire(entry)
                    return None
                turn = Turn(server, mirror, subject, patience, extend)
                try:
                    result = await work(turn)
                finally:
                    mirror.documents.trim(call.config.limits.max_documents, turn.used)
                entry.answered |= turn.asked
                return (result,)
        except TimeoutError:
            raise Failure(
                "no-response",
                f"{server.id} gave no answer within {patience:g} s. Ask again, wait longer "
                f"with --timeout, or see `lspgate server logs {server.id}`.",
            ) from None

    async def _lease(self, call: Call, launch: Launch, owner: Hashable) -> Entry:
        shared = call.place.on_host and owner is None
        key = (call.account.name, call.place.key, launch.key, owner, None if shared else call.scope)
        journal = await call.journal(launch.tree)
        patience = _patience(call, answered=False)
        while True:
            if call.conversation.settled:
                raise Failure("unavailable", "The conversation has ended. Ask again.")
            call.host.authenticate(call.caller.token)
            self._bury()
            if key in self._live or self._make_room(call, key):
                break
            self._freed.clear()
            try:
                await asyncio.wait_for(self._freed.wait(), patience)
            except TimeoutError:
                raise Failure(
                    "unavailable",
                    f"All other servers stayed busy, so {launch.record.id} could not start. "
                    "Ask again, or raise `max_servers` under [limits].",
                ) from None
        if key not in self._live:
            server = Server(launch, call.place, call.config.limits, patience)
            mirror, idle = Mirror(server, journal, call), call.config.limits.idle_seconds
            names = (call.account.name, call.place.name)
            self._live[key] = Entry(key, *names, shared, server, mirror, idle)
        entry = self._live[key]
        entry.slots.add(call.scope)
        entry.callers += 1
        return entry

    def _make_room(self, call: Call, key: Key) -> bool:
        """Whether a new server may start now. Raises once it has crashed too often."""
        if len(crashes := self._crashes.get(key, [])) >= _CRASH_BUDGET:
            raise Failure(
                "server-error",
                f"{crashes[-1].server.id} failed {len(crashes)} times in 5 minutes. Fix the cause, "
                f"then run `lspgate server reload`. The last time: {crashes[-1].server.failure}",
            )
        own = [entry for entry in self._live.values() if entry.account == call.account.name]
        idle = sorted((entry for entry in own if not entry.callers), key=lambda entry: entry.used)
        excess = max(len(own) + 1 - call.config.limits.max_servers, 0)
        for entry in idle[:excess]:
            self._retire(entry)
        return excess <= len(idle)

    def _bury(self) -> None:
        """Take crashed servers out of use, and let old crashes lapse."""
        for entry in [entry for entry in self._live.values() if entry.server.failure]:
            self._retire(entry)
            if entry.server.failure and entry.server.failure.reason != "unavailable":
                self._crashes.setdefault(entry.key, []).append(entry)
        lapsed = time.monotonic() - _CRASH_WINDOW_SECONDS
        for key, entries in list(self._crashes.items()):
            entries[:] = [entry for entry in entries if (entry.server.crashed_at or 0) > lapsed]
            if not entries:
                del self._crashes[key]

    def _retire(self, entry: Entry) -> "asyncio.Task[bool]":
        if self._live.get(entry.key) is entry:
            del self._live[entry.key]
        entry.mirror.release()
        entry.used = time.monotonic()
        self._closing.add(entry)
        self._freed.set()
        return entry.server.close()


def _patience(call: Call, answered: bool) -> float:
    limits = call.config.limits
    return call.caller.timeout or (
        limits.answer_seconds if answered else limits.first_answer_seconds
    )
