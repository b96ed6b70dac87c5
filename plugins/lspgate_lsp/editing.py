"""One editor's private servers, as `lspgate lsp` borrows them. See `lspgate.api.editors`."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from lspgate.api import Call, Failure, Part, SourceFile, Verdict
from lspgate.api.editors import Editor, Lineup, Raw, Report
from lspgate_lsp.catalog.choice import Selection
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.checker import to_diagnostic
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.protocol.errors import Rejection
from lspgate_lsp.servers.turn import Subject, Turn
from lspgate_lsp.tools.positions import Spot
from lspgate_lsp.tools.reach import widen

T = TypeVar("T")

_SEARCH = "workspace/symbol"
_PROJECT_WIDE = (
    _SEARCH,
    "textDocument/rename",
    "textDocument/references",
    "textDocument/implementation",
)
_WORTH_A_WAIT = {
    f"textDocument/{name}"
    for name in ("hover", "definition", "declaration", "typeDefinition", "prepareCallHierarchy")
}
"""Nobody asks these again by typing on, so an empty answer would be believed."""


class Editing:
    def __init__(self, fleet: Fleet, editor: Editor) -> None:
        self._fleet = fleet
        self._editor = editor
        self._children: dict[str, PrivateServer] = {}
        self._last: tuple[str, Selection, Lineup] | None = None

    async def lineup(self, call: Call, path: str) -> Lineup:
        try:
            selection = await self._fleet.selector.select(call, path)
        except Failure as failure:
            return self._line_up(call, path, Selection(), failure)
        # An editor asks about one file many times in a row.
        if self._last is None or self._last[:2] != (path, selection):
            self._last = path, selection, self._line_up(call, path, selection)
        return self._last[2]

    async def main_lineups(self, call: Call) -> list[Lineup]:
        return [self._line_up(call, *found) for found in await self._fleet.main_selections(call)]

    def _line_up(
        self, call: Call, path: str, selection: Selection, failure: Failure | None = None
    ) -> Lineup:
        for launch in selection.launches:
            if launch.key not in self._children:
                self._children[launch.key] = PrivateServer(self._fleet, self._editor, launch)
        missing = [Part(id, failure=why) for id, why in selection.missing]
        is_code = catalog_of(call.config).is_code(call.place.rules.name(path))
        blank = Verdict(path, call.show(path), None, missing, failure, selection.notes, is_code)
        children = [self._children[launch.key] for launch in selection.launches]
        return Lineup(children, blank, selection.stand_in)


class PrivateServer:
    def __init__(self, fleet: Fleet, editor: Editor, launch: Launch) -> None:
        self.id = launch.record.id
        self.navigates = launch.record.tier != "diagnostics-only"
        self.capabilities: Raw = {}
        self._fleet = fleet
        self._editor = editor
        self._launch = launch
        self._laid_over: list[SourceFile] = []
        self._checking = asyncio.Lock()

    def sees(self, call: Call, path: str) -> bool:
        claimants = catalog_of(call.config).claimants(call.place.rules.name(path))
        return any(record.id == self.id for record in claimants)

    async def start(self, call: Call) -> None:
        async def work(turn: Turn) -> None:
            turn.share()

        await self._run(call, None, work)

    async def ask(self, call: Call, method: str, params: Any, file: SourceFile | None) -> Any:
        async def work(turn: Turn) -> Any:
            if method in _PROJECT_WIDE and file:
                return await self._search(call, turn, method, params, file)
            if file:
                turn.open(self._latest(file))
            turn.asked = True
            turn.share()
            asking = turn.ask_past_loading if method in _WORTH_A_WAIT else turn.server.ask
            return await asking(method, params)

        try:
            return await self._run(call, file, work)
        except Failure as failure:
            if isinstance(failure.__cause__, Rejection):
                failure.data["code"] = failure.__cause__.code
            raise

    async def tell(self, call: Call, method: str, params: Any) -> None:
        async def work(turn: Turn) -> None:
            turn.server.notify(method, params)

        await self._run(call, None, work)

    async def check(self, call: Call, file: SourceFile) -> Report:
        async def work(turn: Turn) -> list[Raw] | Failure:
            if file.path in self._editor.buffers:
                turn.share()
            return (await turn.diagnose([self._latest(file)]))[0]

        part = Part(self.id, andon_code_prefixes=self._launch.record.andon_code_prefixes)
        try:
            async with self._checking:  # Some barriers allow only one file at a time.
                items = await self._run(call, file, work)
        except Failure as failure:
            items = failure
        if isinstance(items, Failure):
            return Report(replace(part, failure=items))
        try:
            found = [to_diagnostic(raw, file, call.show(file.path), self.id) for raw in items]
        except (AttributeError, IndexError, KeyError, TypeError):
            malformed = f"{self.id} sent a malformed diagnostic. Report it to its makers."
            return Report(replace(part, failure=Failure("server-error", malformed)))
        return Report(replace(part, diagnostics=found), items)

    async def _search(
        self, call: Call, turn: Turn, method: str, params: Raw, file: SourceFile
    ) -> Any:
        """Ask once the server knows the whole project. The turn stays exclusive."""
        if method == _SEARCH:
            word = params["query"]
        else:
            word = Spot(*file.from_lsp(params["position"])).word(file)
        if gap := (await widen(self._fleet, call, turn, word))[1]:
            raise Failure("incomplete", gap)
        # Last, because `widen` includes files as they are on disk.
        for buffer in (self._latest(file), *self._laid_over):
            turn.include(buffer)
        return await turn.ask(method, params)

    async def _run(
        self, call: Call, file: SourceFile | None, work: Callable[[Turn], Awaitable[T]]
    ) -> T:
        async def noted(turn: Turn) -> T:
            self.capabilities = turn.server.capabilities
            return await work(turn)

        buffers = self._editor.buffers
        # In place, so that a turn that had to wait never sends an older text after a newer one.
        self._laid_over[:] = [
            buffer
            for path, buffer in buffers.items()
            if (file and path == file.path) or self.sees(call, path)
        ]
        saved = [file] if file and file.path not in buffers else []
        cursor = (await call.journal(self._launch.tree)).cursor
        subject = Subject(saved, cursor, self._laid_over)
        return await self._fleet.pool.run(call, self._launch, noted, subject, self._editor)

    def _latest(self, file: SourceFile) -> SourceFile:
        return self._editor.buffers.get(file.path, file)
