"""One workspace edit that renames a symbol wherever a search finds it."""

from collections.abc import Iterator, Sequence
from typing import Any

from lspgate.api import Call, Failure, Location, SourceFile
from lspgate_lsp.tools.locations import word_at
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_lsp.tools.search.mentions import doubt, explain
from lspgate_lsp.tools.search.overrides import overrides_of
from lspgate_lsp.tools.search.python_names import is_hook
from lspgate_lsp.tools.search.quoted import ask_everywhere
from lspgate_lsp.tools.search.scope import Unsearched
from lspgate_lsp.tools.search.shorthand import WITH_SHORTHAND, as_attribute
from lspgate_lsp.tools.search.uses import Anchor, Search, position
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.kinds import language_of
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.notifications import Raw

RENAME = "textDocument/rename"


class Rename:
    def __init__(
        self, services: LspServices, call: Call, new_name: str, also_open: Sequence[SourceFile]
    ) -> None:
        self._services = services
        self._call = call
        self._new_name = new_name
        self._also_open = also_open
        self._edits: dict[str, dict[tuple[int, int], Raw]] = {}
        """By URI, then by where each starts."""
        self._operations: list[Raw] = []

    async def run(self, start: Location) -> Raw | None:
        """None where the server refuses.

        A `Failure("incomplete")` names what was not searched, and holds the `partial` edit and
        the `doubts` that a reader could settle.
        """
        services, call, unsearched = self._services, self._call, Unsearched(self._call)
        search = await Search(services, call, start, unsearched).run()
        if search.anchors[0].is_foreign:
            search = await Search(services, call, search.anchors[0].declared, unsearched).run()
        if not await self._rename(search):
            return None
        overrides = await overrides_of(services, call, search.anchors[0].declared, unsearched)
        searches = [search]
        for other in overrides.all:
            searches.append(await Search(services, call, other, unsearched).run())
            if not await self._rename(searches[-1]):
                unsearched.add(
                    "The server will not rename its override.", [call.locate(other.file)]
                )
        uses, unclear = await explain(services, call, searches, is_strict=True)
        # A server renames only in its own project's files, and not in code that it takes for dead.
        # In Python every use is a plain name. Elsewhere it may have had reason to keep one.
        is_python = await language_of(call, call.locate(start.file)) == "python"
        for each in searches:
            uses += [
                u for u in each.found.values() if is_python or u.file not in each.anchors[0].files
            ]
        await self._replace([at for at in uses if word_at(at) == search.word], search.word)
        doubts = [
            f"It overrides `{search.word}` of {foreign.file}, which would no longer call it."
            for foreign in overrides.foreign
        ]
        if is_python and is_hook(search):
            doubts.append(f"Python itself may call `{search.word}`, by that name.")
        doubts += [doubt(search.word, unclear)] if unclear else []
        changes = [
            {"textDocument": {"uri": uri}, "edits": [*edits.values()]}
            for uri, edits in self._edits.items()
        ]
        reply = {"documentChanges": [*changes, *self._operations]}
        if unsearched.gap or doubts:
            raise Failure("incomplete", unsearched.gap or "", partial=reply, doubts=doubts)
        return reply

    async def _rename(self, search: Search) -> bool:
        call, first = self._call, search.anchors[0]
        try:
            if not await self._ask(first, first.declared, search.word):
                return False
        except Failure as failure:
            if failure.reason != "server-error" or search.found:
                raise
            # A server that knows a name finds at least its declaration.
            raise Failure(
                "no-repair",
                f"{search.server_id} does not know `{search.word}` at {first.declared.file}:"
                f"{first.declared.line}. A `cfg`, build tag or `#if` may keep that code out of "
                "this build. Edit its text, or rename it where it is built.",
            ) from failure
        for anchor in (each for each in search.anchors[1:] if not each.is_foreign):
            try:
                await self._ask(anchor, anchor.declared, search.word)
            except Failure as failure:
                if failure.reason != "server-error":  # It may refuse another project's symbol.
                    raise
        for copy in search.copies:
            self._edits.pop(call.place.rules.to_uri(call.locate(copy)), None)
        return True

    async def _replace(self, places: Sequence[Location], word: str) -> None:
        """Where the server has made no edit."""
        call = self._call
        files = await read_all(call, [*{call.locate(at.file) for at in places}])
        for at in places:
            file = files[call.locate(at.file)]
            start, end = (file.to_lsp(at.line, at.character + n) for n in (0, len(word)))
            self._add(file.path, {"range": {"start": start, "end": end}, "newText": self._new_name})

    async def _ask(self, anchor: Anchor, at: Location, word: str) -> bool:
        """Have the anchor's server rename what stands there. False if it will not."""
        call, path = self._call, self._call.locate(at.file)

        async def question(request: FileRequest) -> Any:
            for each in (*anchor.opened, *self._also_open):
                request.session.include(each)
            file = (await read_all(call, [path])).get(path)
            if file is None:
                return None
            params = {**position(file, at), "newName": self._new_name}
            return await ask_everywhere(call, request.session, RENAME, params, file, word)

        answer = await ask(self._services, call, call.locate(anchor.at.file), RENAME, question)
        exports = []
        try:
            edits = [*self._parts(answer.value or {})]
            marked = await read_all(call, [at for at, _ in edits if at.endswith(WITH_SHORTHAND)])
            for target, edit in edits:
                edit = as_attribute(marked[target], edit) if target in marked else edit
                if self._add(target, edit) and edit["newText"] == f"{self._new_name} as {word}":
                    exports.append((target, edit["range"]["start"]))
        except (AttributeError, KeyError, TypeError) as error:
            message = f"{answer.server_id} proposed a malformed edit. Report it to its makers."
            raise Failure("server-error", message) from error
        # TypeScript keeps the old name for those who import it through `export { name }`.
        for target, start in exports:
            for file in (await read_all(call, [target])).values():
                export = Location(call.show(target), *file.from_lsp(start))
                await self._ask(anchor, export, word)
        return bool(edits)

    def _add(self, path: str, edit: Raw) -> bool:
        """False if that place has an edit already. `new as old` and `old as new` make `new`."""
        rules, start = self._call.place.rules, edit["range"]["start"]
        edits = self._edits.setdefault(rules.to_uri(path) if rules.is_absolute(path) else path, {})
        known = edits.get(key := (start["line"], start["character"]))
        if known is None:
            edits[key] = edit
        elif " as " in edit["newText"] and known["newText"] != edit["newText"]:
            edits[key] = {**edit, "newText": self._new_name}
        return known is None

    def _parts(self, reply: Raw) -> Iterator[tuple[str, Raw]]:
        documents = list((reply.get("changes") or {}).items())
        if reply.get("documentChanges"):
            changes = reply["documentChanges"]
            self._operations += [c for c in changes if "kind" in c and c not in self._operations]
            documents = [(c["textDocument"]["uri"], c["edits"]) for c in changes if "kind" not in c]
        for uri, edits in documents:
            yield from ((self._call.place.rules.from_uri(uri) or uri, edit) for edit in edits)
