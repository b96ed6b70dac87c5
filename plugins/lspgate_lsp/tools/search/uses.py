"""One symbol's uses in the whole workspace.

A server is asked at an *anchor*, a place where the symbol stands. Each file that could hold a use
and that no answer took in is then probed: its own server says where each of its mentions leads.
A mention that leads to the symbol is a use, and an anchor if its server has not been asked yet.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

from lspgate.api import Call, Failure, Location, SourceFile
from lspgate.api.together import all_of
from lspgate_lsp.tools.locations import locate, targets, word_at
from lspgate_lsp.tools.positions import DEFINITION
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_lsp.tools.search.auto_imports import namesakes
from lspgate_lsp.tools.search.built import counterparts, is_built
from lspgate_lsp.tools.search.coverage import are_current, cover, indexed
from lspgate_lsp.tools.search.quoted import ask_everywhere
from lspgate_lsp.tools.search.scope import Candidate, SearchScope, Unsearched, mentions_in
from lspgate_lsp.tools.search.syntax import is_code, is_local
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.text_search import family_of_file

REFERENCES = "textDocument/references"
_MAX_PROBED = 600
_MAX_SERVERS = 12

Spot = tuple[str, int, int]


def spot(at: Location) -> Spot:
    return at.file, at.line, at.character


def position(file: SourceFile, at: Location) -> Raw:
    return {"position": file.to_lsp(at.line, at.character)}


async def definitions(
    request: FileRequest, file: SourceFile, at: Location, method: str = DEFINITION
) -> list[Location]:
    if not request.session.server.offers(method):
        return []
    reply = await request.session.ask(method, position(file, at), file)
    return await locate(request.call, targets(reply, word_at(at)))


@dataclass(frozen=True)
class Anchor:
    at: Location
    declared: Location
    """The symbol's declaration, as this anchor's server sees it."""
    files: frozenset[str]
    """Those in its answer, as shown."""
    opened: Sequence[SourceFile]
    """What the server needed open for that."""
    is_foreign: bool = False
    """The server cannot be asked in the declaring file, as Svelte's cannot in a script."""


class Search:
    """For references, or for another `method` that answers with places all over a project."""

    def __init__(
        self,
        services: LspServices,
        call: Call,
        start: Location,
        unsearched: Unsearched,
        method: str = REFERENCES,
    ) -> None:
        self.word = word_at(start)
        self.found: dict[Spot, Location] = {}
        self.anchors: list[Anchor] = []
        self.declarations: set[Spot] = set()
        self.copies: set[str] = set()
        """Build output that repeats the declaration."""
        self.notes: list[str] = []
        self.server_id = ""
        self._services = services
        self._call = call
        self._method = method
        self._unsearched = unsearched
        self._scope = SearchScope(services, call, self.word, None)
        self._pending = [start]
        self._asked: set[str] = set()
        self._started: set[str] = set()
        self._covered: set[str] = set()
        self._probed = 0
        self._is_local = self._is_alias = False

    async def run(self) -> "Search":
        call, start = self._call, self._pending.pop()
        self._scope.family = await family_of_file(call, call.locate(start.file))
        await self._ask_at(start)
        if self._is_local:
            return self
        await self._spread()
        silent = await self._silent()
        declared = self.anchors[0].declared
        if others := await counterparts(self._services, self._call, declared, silent):
            self._pending += others
            await self._spread()
            self.copies = {each.file for each in (declared, *others) if is_built(each.file)}
            self.found = {key: at for key, at in self.found.items() if at.file not in self.copies}
            silent = await self._silent()
        await self._find_broken_imports(silent)
        return self

    async def heading(self) -> str:
        """The line of the declaration, after the one above it."""
        at = self.anchors[0].declared
        files = await self._scope.read([self._call.locate(at.file)])
        return "".join(f"{file.line(at.line - 1)} {file.line(at.line)}" for file in files.values())

    async def files(self) -> list[SourceFile]:
        """All that could hold a use and have a server. None for a local name or an alias."""
        scope = self._scope
        own = [] if self._is_local or self._is_alias else await scope.candidates()
        paths = [each.path for each in await scope.counting(own) if each.launches]
        return [*(await scope.read(paths)).values()]

    async def _spread(self) -> None:
        while self._pending or await self._probe():
            anchor = self._pending.pop()
            try:
                await self._ask_at(anchor)
            except Failure as failure:
                await self._give_up(failure, self._call.locate(anchor.file))

    async def _ask_at(self, at: Location) -> None:
        call, scope = self._call, self._scope

        async def question(request: FileRequest) -> list[Location]:
            session, file, launch = request.session, request.file, request.session.server.launch
            declared = await self._declare(request, at)
            candidates = [] if self._is_local else await scope.candidates()
            own = [each for each in candidates if each.is_served_by(launch)]
            expected = await scope.counting(own) if launch.record.project_files else own
            covered = await cover(self._services, call, session, expected, self._unsearched)
            if self._method == REFERENCES:
                params = {**position(file, at), "context": {"includeDeclaration": True}}
                reply = await ask_everywhere(call, session, REFERENCES, params, file, self.word)
            else:
                reply = await session.ask(self._method, position(file, at), file)
            hits = targets(reply, self.word)
            found = await locate(call, [*compress(hits, await are_current(call, session, hits))])
            self.found |= {spot(each): each for each in found}
            files = frozenset(each.file for each in found)
            self.anchors.append(
                Anchor(
                    at, declared, files, session.included, launch.record.only_reads(declared.file)
                )
            )
            self._asked.add(launch.key)
            self._covered |= {file.path, *covered, *map(call.locate, files)}
            # A use that no dependency explains is that of a member which this one overrides.
            for each in own if launch.record.project_files else ():
                shown, is_new = call.show(each.path), not each.membership.owners <= scope.origins
                if is_new and shown in files and each.path not in covered:
                    await scope.declare(each.path)
                    self._pending.append(next(hit for hit in found if hit.file == shown))
            return found

        answer = await ask(self._services, call, call.locate(at.file), self._method, question)
        self.server_id = self.server_id or answer.server_id
        self.notes += answer.notes
        known = {*(spot(each.at) for each in self.anchors), *map(spot, self._pending)}
        is_script = self._method == REFERENCES and scope.family == "typescript"
        others = await namesakes(call, self.word, answer.value) if is_script else []
        self._pending += [each for each in others if spot(each) not in known]

    async def _declare(self, request: FileRequest, at: Location) -> Location:
        """Note where the symbol is declared, and return the first such place."""
        call, found = self._call, await definitions(request, request.file, at)
        named = [each for each in found if word_at(each) == self.word or each.source_line is None]
        if not self.anchors:
            self._is_alias = bool(found) and not named
            own = [each for each in named if each.file == at.file]
            self._is_local = not self.word or any(is_local(request.file, each) for each in own[:1])
        self.declarations |= {spot(each) for each in named or found or [at]}
        for each in () if self._is_local else named or [at]:
            await self._scope.declare(call.locate(each.file))
        return (named or [at])[0]

    async def _probe(self) -> bool:
        """Go through the files that no answer took in, until one gives a new anchor."""
        rest = [each for each in await self._scope.candidates() if each.path not in self._covered]
        groups: dict[str, list[Candidate]] = {}
        for each in await self._scope.counting(rest):
            if each.launches:
                groups.setdefault(each.launches[0].key, []).append(each)
            else:
                self._leave_out(str(each.failure), [each.path])
        for key, group in groups.items():
            paths = [each.path for each in group]
            if key not in self._started and len(self._started) >= _MAX_SERVERS:
                self._leave_out("They are in too many projects. Search their text.", paths)
                continue
            self._started.add(key)
            try:
                question = partial(self._probe_in, paths)
                await ask(self._services, self._call, paths[0], self._method, question)
            except Failure as failure:
                await self._give_up(failure, paths[0])
            if self._pending:
                return True
        return False

    async def _probe_in(self, paths: Sequence[str], request: FileRequest) -> bool:
        launch = request.session.server.launch
        is_asked = launch.key in self._asked
        if is_asked and not launch.record.project_files:
            self._covered.update(await indexed(self._services, self._call, launch, paths))
        await request.session.require_index()
        for path in [path for path in paths if path not in self._covered]:
            self._probed += 1
            if self._probed > _MAX_PROBED:
                self._leave_out("They are too many to ask one by one. Search them.", [path])
                continue
            uses = await self._uses_in(request, path)
            self._covered.add(path)
            if self._method == REFERENCES:
                self.found |= {spot(each): each for each in uses}
            if uses and not is_asked:
                self._pending.append(uses[-1])
                break
        return True

    async def _uses_in(self, request: FileRequest, path: str) -> list[Location]:
        file = (await self._scope.read([path])).get(path)
        if file is None:
            self._leave_out("They cannot be read as text, or are too large.", [path])
        if file is None or (self._is_alias and f" as {self.word}" in file.text):
            return []
        mentions = await mentions_in(self._call, file, self.word)
        meanings = await all_of([definitions(request, file, each) for each in mentions])
        return [
            mention
            for mention, found in zip(mentions, meanings, strict=True)
            if self.declarations.intersection(map(spot, (mention, *found)))
        ]

    async def _silent(self) -> list[Candidate]:
        """The files outside the declaring projects that could hold a use, and seem not to."""
        scope, hit = self._scope, {self._call.locate(file) for file, _, _ in self.found}
        rest = [each for each in await scope.candidates() if each.path not in hit]
        silent = [each for each in rest if each.launches and scope.is_elsewhere(each)]
        return await scope.counting(silent) if self._method == REFERENCES else []

    async def _find_broken_imports(self, silent: Sequence[Candidate]) -> None:
        """A server finds no use behind an import that it cannot follow."""
        files = await self._scope.read([each.path for each in silent])
        imports: dict[tuple[object, str], list[Location]] = {}
        for each in (each for each in silent if each.path in files):
            for name, line, end in self._scope.imports_of_origin(each, files[each.path]):
                at = Location(self._call.show(each.path), line, end)
                if not is_code(files[each.path], line):
                    continue
                imports.setdefault((frozenset(each.membership.owners), name), []).append(at)
        for (_, name), places in imports.items():
            paths = [self._call.locate(each.file) for each in places]

            async def question(request: FileRequest, at: Location = places[0]) -> list[Location]:
                return await definitions(request, request.file, at)

            try:
                answer = await ask(self._services, self._call, paths[0], DEFINITION, question)
            except Failure as failure:
                await self._give_up(failure, paths[0])
                continue
            if not answer.value:
                cause = f"{answer.server_id} cannot resolve `{name}` there."
                way = "Install or build that package, or add the file to a project."
                self._unsearched.add(f"{cause} {way}", paths)

    async def _give_up(self, failure: Failure, path: str) -> None:
        """Name all that the server of this file was to search."""
        if failure.reason in ("not-authorized", "bad-config"):
            raise failure
        own = await self._scope.placed(path)
        rest = [each for each in await self._scope.candidates() if each.path not in self._covered]
        peers = [
            each for each in rest if own and own.launches and each.is_served_by(own.launches[0])
        ]
        self._leave_out(failure.message, [each.path for each in peers] or [path])

    def _leave_out(self, cause: str, paths: Sequence[str]) -> None:
        self._unsearched.add(cause, paths)
        self._covered.update(paths)
