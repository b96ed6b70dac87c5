"""What this plugin adds to the host."""

from functools import partial
from typing import Any

from lspgate.api import (
    Action,
    Call,
    Command,
    Diagnostic,
    Host,
    Params,
    Source,
    SourceFile,
    StreamCommand,
    hookimpl,
)
from lspgate.api.law import RuleBook
from lspgate.api.lazy import lazy
from lspgate_rules.actions import ACTIONS
from lspgate_rules.source import RuleSource


class RulesPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._source = RuleSource()

    @hookimpl
    async def lspgate_rules(self, call: Call) -> RuleBook:
        return (await self._source.loader.pack_set(call)).for_the_gate

    @hookimpl
    async def lspgate_fixes(
        self, call: Call, file: SourceFile, code: str
    ) -> list[tuple[Diagnostic, str | None]]:
        return await self._source.fixes(call, file, code)

    @hookimpl
    def lspgate_source(self) -> Source:
        return self._source

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return ACTIONS

    @hookimpl
    def lspgate_stream_commands(self) -> list[StreamCommand[Any]]:
        summary = "Serve the rule packs and the canary to an editor, as a language server."
        serve = partial(lazy("lspgate_rules.serve:serve"), self._host)
        return [StreamCommand(Command("rules serve"), summary, Params, serve)]
