"""What this plugin adds to the host."""

import asyncio
import importlib
from typing import Any

from lspgate.api import (
    Action,
    Call,
    Caller,
    Command,
    Diagnostic,
    Host,
    Params,
    Source,
    SourceFile,
    StreamCommand,
    Terminal,
    hookimpl,
)
from lspgate.api.law import RuleBook
from lspgate_rules.actions import ACTIONS
from lspgate_rules.source import RuleSource


class RulesPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._source = RuleSource()

    @hookimpl
    async def lspgate_rules(self, call: Call) -> RuleBook:
        return (await self._source.loader.book(call)).for_the_gate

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
        return [StreamCommand(Command("rules serve"), summary, Params, self._serve)]

    async def _serve(self, caller: Caller, _: Params, terminal: Terminal) -> int:
        # pygls takes a second to load, in which other callers should still be served.
        await asyncio.to_thread(importlib.import_module, "lspgate_rules.serve")
        from lspgate_rules.serve import serve

        return await serve(await self._host.enter(caller), terminal)
