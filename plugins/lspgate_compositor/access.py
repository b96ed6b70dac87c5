"""An editor's way into the host's pipeline, for requests that are no actions."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from lspgate.api import Attempt, Call, Caller, Failure, Host
from lspgate.api.actions import Amend
from lspgate_compositor.peer import Peer

_NOTICE_DELAY = 0.2


class Access:
    def __init__(self, host: Host, caller: Caller, peer: Peer) -> None:
        self.host = host
        self.caller = caller
        self._peer = peer
        self._told: set[str] = set()
        self._notices_due: dict[str, tuple[Call, Attempt]] = {}

    def tell(self, notice: str) -> None:
        """Show the person a notice's first line once, however many requests bring it up."""
        notice = notice.partition("\n")[0].rstrip(":")
        if notice not in self._told:
            self._told.add(notice)
            self._peer.notify("window/showMessage", {"type": 2, "message": notice})

    def pass_notices_on(self, call: Call, attempt: Attempt) -> None:
        """A little later, out of the answer's way, and once for a keystroke's many requests."""
        if not self._notices_due:
            self._peer.spawn(self._tell_notices())
        self._notices_due[attempt.name] = call, attempt

    async def _tell_notices(self) -> None:
        await asyncio.sleep(_NOTICE_DELAY)
        due, self._notices_due = self._notices_due, {}
        for call, attempt in due.values():
            self.host.authenticate(call.caller.token)
            for notice in await self.host.notify("lspgate_notice", call=call, attempt=attempt):
                self.tell(notice.message)

    def asking(self, progress: Callable[[str], None] | None) -> Caller:
        return replace(self.caller, progress=progress) if progress else self.caller

    async def enter(self) -> Call:
        """Asked anew for every request, so that a revoked token ends the connection's use."""
        return await self.host.enter(self.caller)

    @asynccontextmanager
    async def gated(
        self, call: Call, attempt: Attempt, amend: Amend | None = None
    ) -> AsyncIterator[None]:
        """`Host.run`, with its notices shown in the editor."""
        if attempt.effect == "write" and call.account.role == "reader":
            cause = f"{attempt.name} may change files, and {call.account.name} is a reader."
            raise Failure("not-authorized", cause)
        async with self.host.run(call, attempt, amend) as run:
            if run.notice:
                self.tell(run.notice.message)
            if attempt.kind == "action":
                self.pass_notices_on(call, attempt)
            yield
        self.host.authenticate(call.caller.token)
