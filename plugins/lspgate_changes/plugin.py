"""What this plugin adds to the host. The model itself is loaded on first use."""

from typing import Any

from lspgate.api import Action, Call, Changes, Conversation, Host, Params, Result, hookimpl
from lspgate_changes.schemas import After, Before, Report


class _Parts:
    def __init__(self, host: Host) -> None:
        from lspgate_changes.edits import Edits
        from lspgate_changes.service import Service
        from lspgate_changes.workspaces import Workspaces

        self.workspaces = Workspaces(host.folders)
        self.edits = Edits(self.workspaces)
        self.service = Service(self.workspaces)


class ChangesPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._loaded: _Parts | None = None

    def _parts(self) -> _Parts:
        self._loaded = self._loaded or _Parts(self._host)
        return self._loaded

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        def action(verb: str, summary: str, params: type[Params], *aliases: str) -> Action[Any]:
            async def handler(call: Call, given: Params) -> Result:
                result: Result = await getattr(self._parts().edits, verb)(call, given)
                return result

            return Action(f"edit.{verb}", summary, params, handler, aliases=aliases)

        return [
            action("start", "Note how files stand as a conversation begins.", Params),
            action("before", "Note how files stand before a tool runs.", Before),
            action("after", "Tell what a tool's edits broke or fixed.", After),
            action("report", "Tell the verdicts that came late.", Report, "edit.news"),
            action("workspaces", "List the workspaces in which the conversation worked.", Params),
        ]

    @hookimpl
    def lspgate_changes(self) -> Changes:
        return self._parts().service

    @hookimpl
    def lspgate_conversation_ended(self, conversation: Conversation) -> None:
        if self._loaded:
            self._loaded.edits.forget(conversation)

    @hookimpl
    def lspgate_tick(self) -> bool:
        return self._loaded is not None and self._loaded.workspaces.sweep()

    # Deleting a replica needs its place, which other plugins close.
    @hookimpl(tryfirst=True)
    async def lspgate_shutdown(self) -> None:
        if self._loaded:
            await self._loaded.workspaces.close()
