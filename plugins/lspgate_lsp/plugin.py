"""What this plugin adds to the host."""

from typing import Any

from lspgate.api import (
    Account,
    Action,
    Conversation,
    Host,
    LanguageServers,
    Section,
    hookimpl,
)
from lspgate_lsp.catalog.records import AUTO_INSTALL, LANGUAGES, SERVERS
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.lending import Lender
from lspgate_lsp.manage.actions import describe, manage_actions
from lspgate_lsp.tools.actions import tool_actions


class LspPlugin:
    def __init__(self, host: Host) -> None:
        self._fleet = Fleet()
        self._lender = Lender(self._fleet)

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return [*tool_actions(self._fleet), *manage_actions(self._fleet)]

    @hookimpl
    def lspgate_sections(self) -> list[Section[Any]]:
        return [SERVERS, LANGUAGES, AUTO_INSTALL]

    @hookimpl
    def lspgate_language_servers(self) -> LanguageServers:
        return self._lender

    @hookimpl
    def lspgate_status(self, account: Account) -> dict[str, Any]:
        return {"servers": [describe(entry) for entry in self._fleet.pool.entries(account.name)]}

    @hookimpl
    def lspgate_tick(self) -> bool:
        return self._fleet.pool.sweep()

    @hookimpl
    async def lspgate_settle(self, conversation: Conversation) -> None:
        await self._fleet.pool.settle(conversation)

    @hookimpl
    async def lspgate_account_ended(self, name: str) -> None:
        await self._fleet.pool.stop(lambda entry: entry.account == name)

    @hookimpl
    async def lspgate_place_ended(self, name: str) -> None:
        await self._fleet.pool.stop(lambda entry: entry.place == name)

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        await self._fleet.pool.stop(lambda _: True)
