"""The language servers, as other plugins use them."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from lspgate.api import Call, Declaration, Failure, FileKinds, Location, SourceFile, Verdict
from lspgate.api.editors import Editor, PrivateServers
from lspgate.api.together import map_all
from lspgate_lsp.editing import Editing
from lspgate_lsp.tools.definitions import declaration
from lspgate_lsp.tools.positions import ResolvedPosition
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_lsp.tools.search.coverage import cover_word
from lspgate_lsp.tools.search.moves import WILL_RENAME, ask_about_move
from lspgate_lsp.tools.search.rename import RENAME, Rename
from lspgate_lsp.tools.search.scope import Unsearched
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.services import LspServices
from lspgate_servers.verdicts.checker import Checker
from lspgate_servers.verdicts.environment import Bases, Environments

_PROJECT_WIDE = ("textDocument/references", "textDocument/implementation")
_REQUESTS_PER_SESSION = 512
"""Between sessions other callers get the server."""
_REQUESTS_AT_ONCE = 64
_FILES_AHEAD = 500


class ServerProvider:
    """Implements `lspgate.api.LanguageServers`."""

    def __init__(self, services: LspServices) -> None:
        self._services = services
        self._environments = Environments(services)
        self._bases = Bases()

    def language_of(self, call: Call, path: str) -> str | None:
        return catalog_of(call.config).language_id(call.place.rules.name(path))

    def kinds(self, call: Call) -> FileKinds:
        return catalog_of(call.config)

    async def environment(self, call: Call) -> Hashable:
        return await self._environments.of(call)

    async def extended(self, call: Call) -> Mapping[str, Collection[str]]:
        return await self._bases.of(call)

    def venvs(self, call: Call) -> Mapping[str, str]:
        return dict(
            self._services.selector.answers.in_use.get((call.place.key, call.place.root), {})
        )

    async def confirm(self, call: Call) -> bool:
        return await self._services.confirmations.confirm(call)

    async def apart(self, call: Call, family: str, paths: Sequence[str]) -> Collection[str]:
        listed = await self._services.listings.files(call, call.place.root)
        return await (await self._services.projects(call)).apart(paths, listed, family)

    async def stop_in(self, place_key: str) -> None:
        await self._services.pool.stop(lambda entry: entry.key[1] == place_key)

    def for_editor(self, editor: Editor) -> PrivateServers:
        return Editing(self._services, editor)

    async def files(self, call: Call, folder: str) -> list[str]:
        return list(await self._services.listings.files(call, folder))

    async def slow_at_first(self, call: Call) -> list[str]:
        services, rules = self._services, call.place.rules
        found = await services.main_selections(call) if call.place.on_host else []
        checkers = found[0][1].checkers if found else []
        if not (checkers and checkers[0].record.slow_at_first):
            return []
        main, listed = checkers[0], await self.files(call, call.place.root)
        paths = (p for p in listed if main.record.serves(rules.name(p)))
        near = islice((p for p in paths if rules.contains(main.root, p)), _FILES_AHEAD)
        chosen = {path: await services.selector.select(call, path) for path in near}
        return [p for p, own in chosen.items() if main.key in (each.key for each in own.checkers)]

    async def verdicts(self, call: Call, paths: Sequence[str]) -> list[Verdict]:
        return await Checker(self._services, call).verdicts(paths)

    async def server_verdicts(
        self, call: Call, paths: Sequence[str], overlays: Sequence[SourceFile] = ()
    ) -> list[Verdict]:
        return await Checker(self._services, call, overlays).verdicts(paths)

    async def declaration(
        self, call: Call, symbol: str, path: str | None = None, line: int | None = None
    ) -> Declaration:
        return await declaration(self._services, call, symbol, path, line)

    async def request(
        self,
        call: Call,
        path: str,
        method: str,
        params: Mapping[str, Any],
        server_id: str | None = None,
        also_open: Sequence[str] = (),
    ) -> Any:
        others = [*(await read_all(call, also_open)).values()]
        if method == RENAME:
            file = await call.read(path)
            line, character = file.from_lsp(params["position"])
            start = Location(call.show(path), line, character, file.line(line))
            return await Rename(self._services, call, params["newName"], others).run(start)

        async def question(request: FileRequest) -> Any:
            session, file = request.session, request.file
            for other in others:
                session.include(other)
            if method == WILL_RENAME:
                return await ask_about_move(request, dict(params))
            if method in _PROJECT_WIDE:
                word = ResolvedPosition(*file.from_lsp(params["position"])).word(file)
                unsearched = Unsearched(call)
                await cover_word(self._services, call, session, path, word, unsearched)
                if unsearched.gap:
                    raise Failure("incomplete", unsearched.gap)
            if method.startswith("textDocument/"):
                return await session.ask(method, dict(params), file)
            session.include(file)
            return await session.ask(method, dict(params))

        return (await ask(self._services, call, path, method, question, server_id)).value

    async def requests(
        self, call: Call, file: SourceFile, method: str, batch: Sequence[Mapping[str, Any]]
    ) -> list[Any]:
        replies: list[Any] = []
        for start in range(0, len(batch), _REQUESTS_PER_SESSION):
            question = partial(_ask_all, file, method, batch[start : start + _REQUESTS_PER_SESSION])
            replies += (await ask(self._services, call, file.path, method, question)).value
        return replies


async def _ask_all(
    file: SourceFile, method: str, batch: Sequence[Mapping[str, Any]], request: FileRequest
) -> list[Any]:
    session = request.session

    async def one(params: Mapping[str, Any]) -> Any:
        try:
            return await session.ask(method, dict(params), request.file)
        except Failure as failure:
            if session.server.failure or failure.reason != "server-error":
                raise
            return failure

    if request.file.data != file.data:
        raise Failure("incomplete", f"{request.call.show(file.path)} changed meanwhile. Ask again.")
    session.open(request.file)
    await session.require_index()
    return await map_all(one, batch, _REQUESTS_AT_ONCE)
