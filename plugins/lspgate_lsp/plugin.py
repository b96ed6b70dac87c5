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
from lspgate_lsp.manage.actions import describe, manage_actions
from lspgate_lsp.provider import ServerProvider
from lspgate_lsp.tools.actions import tool_actions
from lspgate_servers.catalog.records import AUTO_INSTALL, LANGUAGES, SERVERS
from lspgate_servers.services import LspServices


class LspPlugin:
    def __init__(self, host: Host) -> None:
        self._services = LspServices()
        self._provider = ServerProvider(self._services)

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return [*tool_actions(self._services), *manage_actions(self._services)]

    @hookimpl
    def lspgate_sections(self) -> list[Section[Any]]:
        return [SERVERS, LANGUAGES, AUTO_INSTALL]

    @hookimpl
    def lspgate_language_servers(self) -> LanguageServers:
        return self._provider

    @hookimpl
    def lspgate_status(self, account: Account) -> dict[str, Any]:
        return {"servers": [describe(entry) for entry in self._services.pool.entries(account.name)]}

    @hookimpl
    def lspgate_tick(self) -> bool:
        return self._services.pool.sweep()

    @hookimpl
    async def lspgate_conversation_ended(self, conversation: Conversation) -> None:
        await self._services.pool.end_conversation(conversation)

    @hookimpl
    async def lspgate_account_ended(self, name: str) -> None:
        await self._services.pool.stop(lambda entry: entry.account == name)

    @hookimpl
    async def lspgate_place_ended(self, name: str) -> None:
        await self._services.pool.stop(lambda entry: entry.place == name)

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        await self._services.pool.stop(lambda _: True)
