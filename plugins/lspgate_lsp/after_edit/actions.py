"""After-edit as rows of the action table, for the agents' hooks and for any embedder."""

from typing import Any

from pydantic import Field

from lspgate.api import Action, Call, Conversation, Params, PlacePaths, Result
from lspgate_lsp.after_edit.dependents import Finder
from lspgate_lsp.after_edit.desk import Desk
from lspgate_lsp.after_edit.shadow import Shadow
from lspgate_lsp.fleet import Fleet


class Before(Params):
    id: str = Field("", description="Pairs this call with its `edit.after`.")
    paths: PlacePaths | None = Field(
        None, description="The files that an edit tool names. Without them, anything may change."
    )
    command: str | None = Field(None, description="The text of a shell command.")


class After(Before):
    deadline: float = Field(5, ge=0, le=600, description="Seconds to wait for the verdict.")


class News(Params):
    wait: float = Field(0, ge=0, le=600, description="At a stop: seconds to wait for the rest.")


class AfterEdit:
    def __init__(self, fleet: Fleet, finder: Finder) -> None:
        self._fleet = fleet
        self._finder = finder
        self._desks: dict[tuple[Conversation, str, str], Desk] = {}
        self._shadows: dict[tuple[str, str], Shadow] = {}

    def actions(self) -> list[Action[Any]]:
        return [
            Action("edit.before", "Note how files stand before a tool runs.", Before, self._before),
            Action("edit.after", "Tell what a tool's edits broke or fixed.", After, self._after),
            Action("edit.news", "Tell the verdicts that came late.", News, self._news),
        ]

    def settle(self, conversation: Conversation) -> None:
        for key in [key for key in self._desks if key[0] is conversation]:
            self._desks.pop(key).close()
        in_use = {desk.shadow for desk in self._desks.values()}
        for where in [where for where, shadow in self._shadows.items() if shadow not in in_use]:
            self._shadows.pop(where).release()

    async def _before(self, call: Call, params: Before) -> Result:
        await self._desk(call).before(call, params.id, params.paths)
        return Result()

    async def _after(self, call: Call, params: After) -> Result:
        command = params.command or ""
        return await self._desk(call).after(call, params.id, params.paths, command, params.deadline)

    async def _news(self, call: Call, params: News) -> Result:
        desk = self._desk(call)
        return await (desk.finish(call, params.wait) if params.wait else desk.news(call))

    def _desk(self, call: Call) -> Desk:
        where = (call.place.key, call.place.root)
        if (call.conversation, *where) not in self._desks:
            shadow = self._shadows.setdefault(where, Shadow())
            self._desks[call.conversation, *where] = Desk(self._fleet, self._finder, shadow)
        return self._desks[call.conversation, *where]
