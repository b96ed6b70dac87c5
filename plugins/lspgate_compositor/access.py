"""The host's one path, for requests that are no actions: account, scope, path guard, gate."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from lspgate.api import Attempt, Call, Caller, Denial, Failure, Host, Result
from lspgate_compositor.peer import Peer

_DONE = Result()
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

    def gated(self, call: Call, attempt: Attempt) -> "_Gated":
        """Runs its block if the gate lets the attempt pass. The paths must be admitted."""
        return _Gated(self, call, attempt)

    async def deny(self, call: Call, attempt: Attempt, denial: Denial) -> Failure:
        """Put a denial on record, and return it as a failure."""
        failure = Failure("gate", denial.message, **denial.data)
        await _record(call, attempt, failure.to_result())
        return failure


@dataclass
class _Gated:
    access: Access
    call: Call
    attempt: Attempt

    async def __aenter__(self) -> None:
        call, attempt = self.call, self.attempt
        if attempt.effect == "write" and call.account.role == "reader":
            cause = f"{attempt.name} may change files, and {call.account.name} is a reader."
            raise Failure("not-authorized", cause)
        ruling = await call.host.ask_gate(call, attempt)
        if isinstance(ruling, Denial):
            raise await self.access.deny(call, attempt, ruling)
        if ruling:
            self.access.tell(ruling.message)
        if attempt.kind == "action":
            self.access.pass_notices_on(call, attempt)

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Failure):
            await _record(self.call, self.attempt, error.to_result())
        elif error is None:
            await _record(self.call, self.attempt, _DONE)
            self.call.host.authenticate(self.call.caller.token)


async def _record(call: Call, attempt: Attempt, result: Result) -> None:
    await call.host.notify("lspgate_record", call=call, attempt=attempt, result=result)
