"""The host's one path, for requests that are no actions: account, scope, path guard, gate."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from lspgate.api import Attempt, Call, Caller, Denial, Failure, Host, Result
from lspgate_compositor.peer import Peer


class Access:
    def __init__(self, host: Host, caller: Caller, peer: Peer) -> None:
        self.host = host
        self.caller = caller
        self._peer = peer
        self._told: set[str] = set()

    def tell(self, notice: str) -> None:
        """Show the person a notice's first line once, however many requests bring it up."""
        notice = notice.partition("\n")[0].rstrip(":")
        if notice not in self._told:
            self._told.add(notice)
            self._peer.notify("window/showMessage", {"type": 2, "message": notice})

    async def enter(self, progress: Callable[[str], None] | None = None) -> Call:
        """Asked anew for every request, so that a revoked token ends the connection's use."""
        caller = replace(self.caller, progress=progress) if progress else self.caller
        return await self.host.enter(caller)

    @asynccontextmanager
    async def gated(self, call: Call, attempt: Attempt) -> AsyncIterator[None]:
        """Run the block if the gate lets the attempt pass. Its paths must be admitted."""
        if attempt.effect == "write" and call.account.role == "reader":
            cause = f"{attempt.name} may change files, and {call.account.name} is a reader."
            raise Failure("not-authorized", cause)
        ruling = await self.host.ask_gate(call, attempt)
        if isinstance(ruling, Denial):
            raise await self.deny(call, attempt, ruling)
        if ruling:
            self.tell(ruling.message)
        try:
            yield
        except Failure as failure:
            await self._record(call, attempt, failure.to_result())
            raise
        await self._record(call, attempt, Result())
        self.host.authenticate(call.caller.token)

    async def deny(self, call: Call, attempt: Attempt, denial: Denial) -> Failure:
        """Put a denial on record, and return it as a failure."""
        failure = Failure("gate", denial.message, **denial.data)
        await self._record(call, attempt, failure.to_result())
        return failure

    async def _record(self, call: Call, attempt: Attempt, result: Result) -> None:
        await self.host.notify("lspgate_record", call=call, attempt=attempt, result=result)
