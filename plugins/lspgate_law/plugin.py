"""What this plugin adds to the host. The law itself is loaded on first use."""

from collections.abc import Callable, Sequence
from typing import Any

from lspgate.api import (
    Action,
    Attempt,
    Call,
    Caller,
    ChangeReport,
    Command,
    Denial,
    Diagnostic,
    Host,
    Notice,
    Result,
    Section,
    StreamCommand,
    Terminal,
    Verdict,
    hookimpl,
)
from lspgate.api.law import LAW, Receipts
from lspgate_law.commands.params import Watch
from lspgate_law.commands.table import ACTIONS
from lspgate_law.registry import Laws


class LawPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._laws = Laws.of(host)

    @hookimpl
    def lspgate_sections(self) -> list[Section[Any]]:
        return [LAW]

    @hookimpl
    def lspgate_actions(self) -> Sequence[Action[Any]]:
        return ACTIONS

    @hookimpl
    def lspgate_stream_commands(self) -> list[StreamCommand[Any]]:
        summary = "Print the law's findings as they come and go, until interrupted."
        return [StreamCommand(Command("diagnostics watch"), summary, Watch, self._watch, "none")]

    @hookimpl
    async def lspgate_gate(self, call: Call, attempt: Attempt) -> Denial | Notice | None:
        from lspgate_law.gate.attempts import rule_on

        return await rule_on(call, attempt)

    @hookimpl
    async def lspgate_notice(self, call: Call, attempt: Attempt) -> Notice | None:
        from lspgate_law.gate.attempts import notice_for

        return await notice_for(call, attempt)

    @hookimpl
    async def lspgate_record(self, call: Call, attempt: Attempt, result: Result) -> None:
        if result.reason == "gate" or (attempt.kind, attempt.effect) == ("action", "write"):
            from lspgate_law.gate.observer import on_result

            await on_result(call, attempt, result)

    @hookimpl
    async def lspgate_verdicts(self, call: Call, verdicts: list[Verdict]) -> None:
        from lspgate_law.gate.observer import on_verdicts

        await on_verdicts(call, verdicts)

    @hookimpl
    async def lspgate_judged(self, call: Call, judgement: ChangeReport) -> None:
        from lspgate_law.gate.observer import on_changes

        await on_changes(call, judgement)

    @hookimpl
    async def lspgate_recorded(self, call: Call, agent: str | None) -> list[Diagnostic]:
        from lspgate_law.gate.recording import recorded

        return await recorded(call, agent)

    @hookimpl
    def lspgate_receipts(self, call: Call) -> Receipts:
        from lspgate_law.receipts import CallReceipts

        return CallReceipts(call)

    @hookimpl
    def lspgate_excluded(self, call: Call) -> Callable[[str], bool]:
        return call.config.table(LAW).excludes

    @hookimpl
    def lspgate_tick(self) -> None:
        self._laws.sweep()

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        await self._laws.close(self._host)

    async def _watch(self, caller: Caller, params: Watch, terminal: Terminal) -> int:
        from lspgate_law.commands.diagnostics import watch

        return await watch(self._host, caller, params, terminal)
