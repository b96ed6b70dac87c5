"""References, callers and implementations, each from as many searches as it takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import Call, Failure, Location
from lspgate_lsp.tools.locations import Target, locate, word_at
from lspgate_lsp.tools.requests import Answer, FileRequest, ask
from lspgate_lsp.tools.search.mentions import doubt, explain
from lspgate_lsp.tools.search.overrides import overrides_of
from lspgate_lsp.tools.search.scope import Unsearched
from lspgate_lsp.tools.search.syntax import is_declaration, looks_called
from lspgate_lsp.tools.search.uses import Search, Spot, definitions, position, spot
from lspgate_projects.reading import read_all
from lspgate_servers.services import LspServices

_ALIAS = re.compile(r"[\w$]+\s+as\s+(?=[\w$])")
_PREPARE = "textDocument/prepareCallHierarchy"


@dataclass(frozen=True)
class Finder:
    services: LspServices
    call: Call

    async def implementations(self, start: Location) -> Answer[list[Location]]:
        unsearched, method = Unsearched(self.call), "textDocument/implementation"
        search = await Search(self.services, self.call, start, unsearched, method).run()
        return Answer([*search.found.values()], search.server_id, search.notes, unsearched.gap)

    async def references(self, start: Location) -> Answer[list[Location]]:
        unsearched = Unsearched(self.call)
        search, found = await self._uses(start, unsearched)
        notes = await self._notes([search], bool(found.keys() - search.declarations))
        return Answer([*found.values()], search.server_id, notes, unsearched.gap)

    async def callers(self, start: Location) -> Answer[list[Location]]:
        """The references that are calls, since a server's own list keeps to one project."""
        call, unsearched = self.call, Unsearched(self.call)
        search, found = await self._uses(start, unsearched)
        searches, declared = [search], search.anchors[0].declared
        for other in (await overrides_of(self.services, call, declared, unsearched)).direct:
            related, more = await self._uses(other, unsearched)
            searches, found = [*searches, related], found | more
        getter = rf"@[\w.]*property\b|\bget\s+{re.escape(search.word)}\b"
        is_getter = re.search(getter, await search.heading())
        calls = [at for at in found.values() if is_getter or looks_called(at, word_at(at))]
        files = await read_all(call, [*{call.locate(at.file) for at in calls}])
        calls = [
            at
            for at in calls
            if spot(at) not in search.declarations and (file := files.get(call.locate(at.file)))
            if not await is_declaration(file, at)
        ]
        calls += await self._incoming(start)
        notes = await self._notes(searches, bool(calls))
        return Answer(calls, search.server_id, notes, unsearched.gap)

    async def _notes(self, searches: Sequence[Search], is_used: bool) -> list[str]:
        """No use is read as "nobody needs this". Untyped values and `cfg` hide many uses."""
        first = searches[0]
        declared = first.anchors[0].declared
        is_member = declared.container and declared.file.endswith((".py", ".pyi"))
        if is_used and not (is_member or declared.file.endswith(".rs")):
            return first.notes
        uses, unclear = await explain(self.services, self.call, searches, is_strict=False)
        return [*first.notes, *([doubt(first.word, uses + unclear)] if uses or unclear else [])]

    async def _uses(
        self, start: Location, unsearched: Unsearched
    ) -> tuple[Search, dict[Spot, Location]]:
        """Also those under another name, as after `import total as sum`."""
        search = await Search(self.services, self.call, start, unsearched).run()
        found, waiting = dict(search.found), [*search.found.values()]
        for at in waiting:
            if match := _ALIAS.match(at.source_line or "", at.character - 1):
                alias = Location(at.file, at.line, match.end() + 1, at.source_line)
                if spot(alias) not in found and await self._means(alias, search):
                    more = (await Search(self.services, self.call, alias, unsearched).run()).found
                    waiting += [each for key, each in more.items() if key not in found]
                    found |= more
        return search, found

    async def _means(self, alias: Location, search: Search) -> bool:
        async def question(request: FileRequest) -> list[Location]:
            return await definitions(request, request.file, alias)

        path, method = self.call.locate(alias.file), "textDocument/references"
        answer = await ask(self.services, self.call, path, method, question)
        return bool(search.declarations.intersection(map(spot, answer.value)))

    async def _incoming(self, start: Location) -> Sequence[Location]:
        """The server's own list adds calls that do not name the function, as a constructor's."""

        async def question(request: FileRequest) -> list[Target]:
            session, found = request.session, []
            if not session.server.offers(_PREPARE):
                return []
            at = position(request.file, start)
            for item in await session.ask(_PREPARE, at, request.file) or ():
                for edge in await session.ask("callHierarchy/incomingCalls", {"item": item}) or ():
                    ranges = edge["fromRanges"] or [edge["from"]["selectionRange"]]
                    found += [Target(edge["from"]["uri"], span, item["name"]) for span in ranges]
            return found

        path, method = self.call.locate(start.file), "textDocument/references"
        try:
            answer = await ask(self.services, self.call, path, method, question)
        except Failure as failure:
            if failure.reason != "server-error":
                raise
            return []  # gopls refuses what is not a function.
        return await locate(self.call, answer.value)
