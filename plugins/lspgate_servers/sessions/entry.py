"""One server in the pool: who leases it, and their sessions, one at a time."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeVar

from lspgate.api import Call, Failure, Scope
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.session import DocumentSet, ServerSession
from lspgate_servers.sessions.sync import DocumentSync

T = TypeVar("T")
Key = tuple[Hashable, ...]

_IN_DEMAND_SECONDS = 2


class Superseded(Exception):
    """The server was closed before the work began, and a new one should do it."""


@dataclass(eq=False)
class Entry:
    key: Key
    account: str
    place: str
    shared: bool
    server: Server
    sync: DocumentSync
    idle_seconds: float
    is_local: bool
    """It has a lasting process on this machine."""
    is_replica: bool
    for_editor: bool
    memory: int | None = None
    """The bytes that its processes held when they were last measured."""
    is_grown: bool = False
    """That was after its first answer."""
    slots: set[Scope] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    callers: int = 0
    """Those in a session or waiting for one. While there are any, it is not evicted."""
    born: float = field(default_factory=time.monotonic)
    used: float = field(default_factory=time.monotonic)
    answered: bool = False
    _stalled_at: float = 0
    _questions: int = 0
    """The small sessions that wait for the lock."""
    _waited_at: float = float("-inf")
    """When one last had to."""

    @property
    def purpose(self) -> str:
        """Why it runs."""
        ids = sorted({scope.conversation.id for scope in self.slots})
        users = ", ".join(ids[:3]) + (f" and {len(ids) - 3} more" if ids[3:] else "")
        kind = "a baseline" if self.is_replica else "an editor" if self.for_editor else users
        state = "busy" if self.callers else f"idle for {time.monotonic() - self.used:.0f} s"
        return f"{f'for {kind}' if kind else 'kept warm'}, {state}"

    async def run_session(
        self,
        call: Call,
        work: Callable[[ServerSession], Awaitable[T]],
        document_set: DocumentSet,
        asked_at: float,
    ) -> T:
        server, sync, patience = self.server, self.sync, patience_of(call, self.answered)
        if not self.answered:
            call.progress(f"Starting {server.id} in {call.show(server.launch.root)}…")
        deadline = asyncio.timeout(patience)

        def extend() -> None:
            if not deadline.expired():
                deadline.reschedule(asyncio.get_running_loop().time() + patience)

        try:
            async with deadline:
                await self._acquire(document_set)
                await self._make_fit(call, asked_at)
                session = ServerSession(
                    server,
                    sync,
                    document_set,
                    patience,
                    extend,
                    self.lock.release,
                    self._is_awaited,
                )
                session.is_in_demand = time.monotonic() - self._waited_at < _IN_DEMAND_SECONDS
                try:
                    session.begin()
                    await sync.finish(call)
                    result = await work(session)
                finally:
                    if session.is_exclusive:
                        session.share()
                        sync.documents.trim(call.config.limits.max_documents, session.used)
                self.answered |= session.asked
                return result
        except TimeoutError:
            raise self._overdue(patience, call.config.limits.first_answer_seconds) from None

    def _is_awaited(self) -> bool:
        return self._questions > 0

    async def _acquire(self, document_set: DocumentSet) -> None:
        self._questions += document_set.is_small
        if document_set.is_small and self.lock.locked():
            self._waited_at = time.monotonic()
        try:
            await self.lock.acquire()
        finally:
            self._questions -= document_set.is_small

    async def _make_fit(self, call: Call, asked_at: float) -> None:
        """Returns once the server is fit for a session, or gives up the lock."""
        server = self.server
        try:
            if server.failure and not server.crashed_at:
                raise Superseded
            await server.ready()
            if server.launch.record.ready_log:
                await server.notifications.until(lambda: server.notifications.scans)
            # One that is younger than the question has seen all that the answer must reflect.
            # Replacing it too would never end while packages are being installed.
            if await self.sync.is_outdated(call) and self.born < asked_at:
                server.close()
                raise Superseded
        except BaseException:
            self.lock.release()
            raise

    def _overdue(self, patience: float, long_wait: float) -> Failure:
        """Say that the wait is over, and end a process that there is no point in waiting for."""
        server, now = self.server, time.monotonic()
        if not server.has_started:
            failure = server.last_words(f"did not start within {patience:g} s", "no-response")
            if self.callers == 1 and patience >= long_wait:
                server.crash(failure)
            elif self.callers == 1:
                server.close()  # A caller in a hurry must not spend everyone's crash budget.
            return failure
        if server.heard_at > self._stalled_at:
            self._stalled_at = now
        elif now - self._stalled_at >= long_wait:
            what = f"has said nothing for {now - server.heard_at:.0f} s, so it was ended. Ask again"
            server.crash(failure := server.fault(what, "no-response"))
            return failure
        return Failure(
            "no-response",
            f"{server.id} gave no answer within {patience:g} s. Ask again, wait longer "
            f"with --timeout, or see `lspgate server logs {server.id}`.",
        )


def patience_of(call: Call, answered: bool) -> float:
    limits = call.config.limits
    return call.caller.timeout or (
        limits.answer_seconds if answered else limits.first_answer_seconds
    )
