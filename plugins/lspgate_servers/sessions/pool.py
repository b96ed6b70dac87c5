"""All running servers: who shares which, how many there may be, and when they end."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from lspgate.api import Call, Conversation, Failure
from lspgate.api.editors import Editor
from lspgate.api.places import INHERITED
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.sessions.budget import Budget
from lspgate_servers.sessions.commands import CommandServer
from lspgate_servers.sessions.entry import Entry, Key, Superseded, patience_of
from lspgate_servers.sessions.phases import Phase
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.session import DocumentSet, ServerSession
from lspgate_servers.sessions.sync import DocumentSync

__all__ = ["Entry", "Pool"]

T = TypeVar("T")

_CRASH_BUDGET = 3
_CRASH_WINDOW_SECONDS = 300
_CLOSE_RETRY_SECONDS = 5
_MEASURE_SECONDS = 2


def inherited_by(call: Call) -> frozenset[tuple[str, str]]:
    """The caller's variables that its servers get. Any of them can change a verdict."""
    return _inherited(tuple(call.caller.env.items())) if call.place.on_host else frozenset()


@lru_cache(maxsize=64)
def _inherited(variables: tuple[tuple[str, str], ...]) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in variables if INHERITED.fullmatch(pair[0]))


class Pool:
    def __init__(self) -> None:
        self._live: dict[Key, Entry] = {}
        self._closing: dict[Entry, asyncio.Task[bool]] = {}
        self._crashes: dict[Key, list[Entry]] = {}
        self._freed = asyncio.Event()
        self._budget = Budget()
        self._measuring: asyncio.Task[None] | None = None
        self._measured_at = 0.0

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
        work: Callable[[ServerSession], Awaitable[T]],
        document_set: DocumentSet | None = None,
        owner: Editor | None = None,
    ) -> T:
        """Do `work` in a session on this launch's server, which is started or replaced as needed.

        Servers with an `owner` serve nobody else. `work` is run once more if a server that had
        started well crashes under it.
        """
        document_set, asked_at, may_retry = document_set or DocumentSet(), time.monotonic(), True
        journal = await call.journal(launch.tree)
        while True:
            entry = await self._lease(call, launch, owner)
            if entry.sync.journal is not journal:
                document_set = replace(document_set, read_at=None)
            try:
                return await entry.run_session(call, work, document_set, asked_at)
            except Superseded:
                pass
            except Failure as failure:
                crashed = entry.server.crashed_at and failure.reason == "server-error"
                if not (crashed and entry.server.has_started and may_retry):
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

    async def end_conversation(self, conversation: Conversation) -> None:
        """Shared servers stay warm; the others end with their slot."""
        ended = set()
        for entry in (*self._live.values(), *self._closing):
            own = {scope for scope in entry.slots if scope.conversation is conversation}
            entry.slots -= own
            if own and not entry.slots and not entry.shared:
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
                del self._closing[entry]
            elif now - entry.used > _CLOSE_RETRY_SECONDS:
                self._retire(entry)
        may_grow = any(e.callers or now - e.used < 30 for e in self._live.values())
        is_due = may_grow and now - self._measured_at > _MEASURE_SECONDS
        if is_due and (self._measuring is None or self._measuring.done()):
            self._measuring = asyncio.create_task(self.measure())
        return bool(self._live)

    async def measure(self) -> None:
        """Learn what each server holds, and end idle ones until all fit the budget."""
        await self._budget.measure([*self._live.values()])
        self._measured_at = time.monotonic()
        for entry in self._budget.excess(self._live.values()):
            self._retire(entry)
        self._freed.set()

    async def _lease(self, call: Call, launch: Launch, owner: Editor | None) -> Entry:
        shared, scope = call.place.on_host and owner is None, call.scope
        slot = None if shared else (scope.conversation, scope.directory)
        key = (call.account.name, call.place.key, launch.key, owner, slot, inherited_by(call))
        journal = await call.journal(launch.tree)
        is_local = (call.place.on_host or call.place.installs_on_host) and not launch.record.check
        if is_local and key not in self._live:
            await self._await_memory(call, launch, key)
        if not self._may_use(call, key):
            await self._await_seat(call, launch, key)
        if (entry := self._live.get(key)) is None:
            kind = CommandServer if launch.record.check else Server
            server = kind(launch, call.place, call.config.limits, owner)
            sync, idle = DocumentSync(server, journal, call), call.config.limits.idle_seconds
            names = (call.account.name, call.place.name)
            roles = (is_local, call.place.is_replica, owner is not None)
            entry = self._live[key] = Entry(key, *names, shared, server, sync, idle, *roles)
        entry.slots.add(scope)
        entry.callers += 1
        return entry

    async def _await_memory(self, call: Call, launch: Launch, key: Key) -> None:
        """If the others stay busy, an answer is worth more than the budget."""
        budget = self._budget
        budget.follow(call.host.user_config().limits)
        with suppress(TimeoutError):
            async with asyncio.timeout(patience_of(call, answered=True)):
                while key not in self._live:
                    needed = budget.expected(launch.record.id)
                    for entry in budget.excess(self._live.values(), needed):
                        self._retire(entry)
                    closing = (entry for entry, task in self._closing.items() if not task.done())
                    if budget.fits([*self._live.values(), *closing], needed):
                        return
                    self._freed.clear()
                    await self._freed.wait()

    async def _await_seat(self, call: Call, launch: Launch, key: Key) -> None:
        try:
            async with asyncio.timeout(patience_of(call, answered=False)):
                while not self._may_use(call, key):
                    self._freed.clear()
                    await self._freed.wait()
        except TimeoutError:
            raise Failure(
                "unavailable",
                f"All other servers stayed busy, so {launch.record.id} could not start. "
                "Ask again, or raise `max_servers` under [limits].",
            ) from None

    def _may_use(self, call: Call, key: Key) -> bool:
        """Whether the server runs or may start now. Raises when waiting would not help."""
        if call.conversation.ended:
            raise Failure("unavailable", "The conversation has ended. Ask again.")
        call.host.authenticate(call.caller.token)
        self._bury()
        if key in self._live:
            return True
        if len(crashes := self._crashes.get(key, [])) >= _CRASH_BUDGET:
            raise Failure(
                "server-error",
                f"{crashes[-1].server.id} failed {len(crashes)} times in 5 minutes. Fix the cause, "
                f"then run `lspgate server reload`. The last time: {crashes[-1].server.failure}",
            )
        return self._make_room(call.account.name, call.config.limits.max_servers)

    def _make_room(self, account: str, limit: int) -> bool:
        own = [entry for entry in self._live.values() if entry.account == account]
        idle = sorted((entry for entry in own if not entry.callers), key=lambda entry: entry.used)
        evicted = idle[: max(len(own) + 1 - limit, 0)]
        for entry in evicted:
            self._retire(entry)
        # A server keeps its seat while it closes, but not after an attempt that failed.
        leaving = sum(e.account == account and not t.done() for e, t in self._closing.items())
        return len(own) - len(evicted) + leaving < limit

    def _bury(self) -> None:
        """Take ended servers out of use, and let old crashes lapse."""
        for entry in list(self._live.values()):
            if failure := entry.server.failure:
                self._retire(entry)
                if failure.reason != "unavailable":  # It was stopped, or its place was lost.
                    self._crashes.setdefault(entry.key, []).append(entry)
        lapsed = time.monotonic() - _CRASH_WINDOW_SECONDS
        for key, entries in list(self._crashes.items()):
            entries[:] = [entry for entry in entries if (entry.server.crashed_at or 0) > lapsed]
            if not entries:
                del self._crashes[key]

    def _retire(self, entry: Entry) -> "asyncio.Task[bool]":
        if self._live.get(entry.key) is entry:
            del self._live[entry.key]
        entry.sync.release()
        entry.used = time.monotonic()
        closing = self._closing[entry] = entry.server.close()
        closing.add_done_callback(lambda _: self._freed.set())
        return closing
