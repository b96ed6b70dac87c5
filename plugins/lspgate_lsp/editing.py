"""One editor's private servers, as `lspgate lsp` uses them. See `lspgate.api.editors`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from lspgate.api import Call, CheckerResult, Failure, SourceFile, Verdict
from lspgate.api.editors import Editor, Raw, Report, ServerSet
from lspgate_lsp.tools.positions import ResolvedPosition
from lspgate_lsp.tools.search.coverage import cover_word
from lspgate_lsp.tools.search.scope import Unsearched
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.protocol.errors import Rejection
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.session import DocumentSet, ServerSession
from lspgate_servers.verdicts.checker import with_findings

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
    def __init__(self, services: LspServices, editor: Editor) -> None:
        self._services = services
        self._editor = editor
        self._children: dict[str, PrivateServer] = {}
        self._last: tuple[str, Selection, ServerSet] | None = None

    async def server_set(self, call: Call, path: str) -> ServerSet:
        try:
            selection = await self._services.selector.select(call, path)
        except Failure as failure:
            return self._server_set(call, path, Selection(), failure)
        # An editor asks about one file many times in a row.
        if self._last is None or self._last[:2] != (path, selection):
            self._last = path, selection, self._server_set(call, path, selection)
        return self._last[2]

    async def main_server_sets(self, call: Call) -> list[ServerSet]:
        return [
            self._server_set(call, *found) for found in await self._services.main_selections(call)
        ]

    def _server_set(
        self, call: Call, path: str, selection: Selection, failure: Failure | None = None
    ) -> ServerSet:
        for launch in selection.launches:
            if launch.key not in self._children:
                self._children[launch.key] = PrivateServer(self._services, self._editor, launch)
        is_code = catalog_of(call.config).is_code(call.place.rules.name(path))
        blank = selection.blank(Verdict(path, call.show(path), None, (), failure, is_code=is_code))
        children = [self._children[launch.key] for launch in selection.launches]
        return ServerSet(children, blank, selection.stand_in, selection.navigator)


class PrivateServer:
    def __init__(self, services: LspServices, editor: Editor, launch: Launch) -> None:
        self.id = launch.record.id
        self.navigates = launch.record.navigates
        self.capabilities: Raw = {}
        self._services = services
        self._editor = editor
        self._launch = launch
        self._overlays: list[SourceFile] = []
        self._checking = asyncio.Lock()

    def sees(self, call: Call, path: str) -> bool:
        return self._launch.record.serves(call.place.rules.name(path))

    async def start(self, call: Call) -> None:
        async def work(session: ServerSession) -> None:
            session.share()

        await self._run(call, None, work)

    async def ask(self, call: Call, method: str, params: Any, file: SourceFile | None) -> Any:
        async def work(session: ServerSession) -> Any:
            if method in _PROJECT_WIDE and file:
                return await self._search(call, session, method, params, file)
            if file:
                session.open(self._latest(file))
            session.asked = True
            session.share()
            asking = session.ask_past_loading if method in _WORTH_A_WAIT else session.server.ask
            return await asking(method, params)

        try:
            return await self._run(call, file, work)
        except Failure as failure:
            if isinstance(failure.__cause__, Rejection):
                failure.data["code"] = failure.__cause__.code
            raise

    async def tell(self, call: Call, method: str, params: Any) -> None:
        async def work(session: ServerSession) -> None:
            session.server.notify(method, params)

        await self._run(call, None, work)

    async def check(self, call: Call, file: SourceFile) -> Report:
        async def work(session: ServerSession) -> list[Raw] | Failure:
            if file.path in self._editor.buffers:
                session.share()
            return (await session.diagnose([self._latest(file)]))[0]

        part = CheckerResult(self.id, andon_code_prefixes=self._launch.record.andon_code_prefixes)
        try:
            async with self._checking:  # Some barriers allow only one file at a time.
                items = await self._run(call, file, work)
        except Failure as failure:
            items = failure
        part = with_findings(part, items, file, call.show(file.path))
        return Report(part) if part.failure or isinstance(items, Failure) else Report(part, items)

    async def _search(
        self, call: Call, session: ServerSession, method: str, params: Raw, file: SourceFile
    ) -> Any:
        """Ask once the server knows the whole project. The session stays exclusive."""
        if method == _SEARCH:
            word = params["query"]
        else:
            word = ResolvedPosition(*file.from_lsp(params["position"])).word(file)
        unsearched = Unsearched(call)
        await cover_word(self._services, call, session, file.path, word, unsearched)
        if unsearched.gap:
            raise Failure("incomplete", unsearched.gap)
        # Last, because that includes files as they are on disk.
        for buffer in (self._latest(file), *self._overlays):
            session.include(buffer)
        return await session.ask(method, params)

    async def _run(
        self, call: Call, file: SourceFile | None, work: Callable[[ServerSession], Awaitable[T]]
    ) -> T:
        async def noted(session: ServerSession) -> T:
            self.capabilities = session.server.capabilities
            return await work(session)

        buffers = self._editor.buffers
        # In place, so that a session that had to wait never sends an older text after a newer one.
        self._overlays[:] = [
            buffer
            for path, buffer in buffers.items()
            if (file and path == file.path) or self.sees(call, path)
        ]
        saved = [file] if file and file.path not in buffers else []
        cursor = (await call.journal(self._launch.tree)).cursor
        document_set = DocumentSet(saved, cursor, self._overlays)
        return await self._services.pool.run(call, self._launch, noted, document_set, self._editor)

    def _latest(self, file: SourceFile) -> SourceFile:
        return self._editor.buffers.get(file.path, file)
