"""The language servers, as other plugins borrow them."""

from collections.abc import Mapping, Sequence
from typing import Any

from lspgate.api import Call, Failure, Verdict
from lspgate.api.editors import Editor, PrivateServers
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.checker import Checker
from lspgate_lsp.editing import Editing
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.tools.asking import Inquiry, ask
from lspgate_lsp.tools.positions import Spot
from lspgate_lsp.tools.reach import read_all, widen

_PROJECT_WIDE = ("textDocument/rename", "textDocument/references", "textDocument/implementation")


class Lender:
    """Implements `lspgate.api.LanguageServers`."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet

    def language_of(self, call: Call, path: str) -> str | None:
        return catalog_of(call.config).language_id(call.place.rules.name(path))

    def for_editor(self, editor: Editor) -> PrivateServers:
        return Editing(self._fleet, editor)

    async def files(self, call: Call, folder: str) -> list[str]:
        return list(await self._fleet.listings.files(call, folder))

    async def verdicts(self, call: Call, paths: Sequence[str]) -> list[Verdict]:
        return await Checker(self._fleet, call).verdicts(paths)

    async def request(
        self,
        call: Call,
        path: str,
        method: str,
        params: Mapping[str, Any],
        server_id: str | None = None,
        also_open: Sequence[str] = (),
    ) -> Any:
        async def question(inquiry: Inquiry) -> Any:
            turn, file = inquiry.turn, inquiry.file
            for other in (await read_all(call, also_open)).values():
                turn.include(other)
            if method in _PROJECT_WIDE:
                word = Spot(*file.from_lsp(params["position"])).word(file)
                if gap := (await widen(self._fleet, call, turn, word))[1]:
                    raise Failure("incomplete", gap)
            if method.startswith("textDocument/"):
                return await turn.ask(method, dict(params), file)
            turn.include(file)
            return await turn.ask(method, dict(params))

        return (await ask(self._fleet, call, path, method, question, server_id)).value
