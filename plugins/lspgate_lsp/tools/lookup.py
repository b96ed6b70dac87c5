"""Finding the file that a name means, where the caller gives none."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from lspgate.api import Call, Failure, SourceFile, counted
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.declarations.model import Declarations
from lspgate_lsp.declarations.names import last_word, matches, nearest, symbols_among, words
from lspgate_lsp.reading import read_all
from lspgate_lsp.services import LspServices
from lspgate_lsp.tools.candidates import SPELT, Candidate, ambiguous, declared_as, listed
from lspgate_lsp.tools.libraries import source_of
from lspgate_lsp.tools.locations import columns
from lspgate_lsp.tools.outline import declared_by_any
from lspgate_lsp.tools.positions import DEFINITION, Meaning, meanings
from lspgate_lsp.tools.requests import ask
from lspgate_lsp.tools.schemas import Position

P = TypeVar("P", bound=Position)

_MAX_USERS = 24
_MINOR = 3


async def anchored(services: LspServices, call: Call, params: P) -> tuple[P, list[str]]:
    """The same question with a file, and notes on what could not be searched for one."""
    name = (params.symbol or "").strip()
    spelt, catalog = SPELT.fullmatch(name), catalog_of(call.config)
    if spelt and catalog.claim(call.place.rules.name(spelt["path"])):
        line = int(spelt["line"]) if spelt["line"] else params.line
        path = await _admit(call, spelt["path"])
        update = {"file_path": path, "symbol": spelt["name"], "line": line}
        return params.model_copy(update=update), []
    if params.file_path:
        return params, []
    lookup = _Lookup(services, call, name)
    found = await lookup.candidates()
    if params.line is not None:
        found = [each for each in found if each.line == params.line] or found
    if found[1:]:
        raise ambiguous(call, name, found)
    if not found:
        raise await lookup.nothing()
    path, line = found[0].file.path, found[0].line if found[0].needs_line else None
    update = {"file_path": path, "symbol": found[0].name, "line": line, "character": None}
    return params.model_copy(update=update), lookup.notes


async def _admit(call: Call, shown: str) -> str:
    """Results show paths from the workspace, and people type them from where they are."""
    if "\0" in shown:
        raise Failure("bad-request", "A path cannot hold a NUL.")
    paths = [call.locate(shown), call.place.rules.join(call.place.directory, shown)]
    kinds = await call.place.kinds(paths)
    return await call.place.admit(paths[kinds[0] is None and kinds[1] is not None])


class _Lookup:
    def __init__(self, services: LspServices, call: Call, name: str) -> None:
        self._services, self._call, self._name = services, call, name
        self._word = last_word(name)
        self._declarations: dict[SourceFile, Declarations] = {}
        self._unsearched: dict[str, Failure] = {}

    @property
    def notes(self) -> list[str]:
        first = list(self._unsearched.items())[:1]
        files = counted(len(self._unsearched), "file")
        return [f"Not searched: {files}, such as {file}. {why.message}" for file, why in first]

    async def candidates(self) -> list[Candidate]:
        """What the workspace declares, else what its uses of the name refer to."""
        call = self._call
        files = await _holding(self._services, call, self._word) if self._word else []
        # After a dot, a name is declared only by an assignment or as a namespace.
        word = re.escape(self._word)
        may_declare = re.compile(rf"{word}(?![\w$])(?:(?<![\w$.]{word})|\s*[:={{.])")
        for file in filter(lambda file: may_declare.search(file.text), files):
            try:
                self._declarations[file] = await declared_by_any(self._services, call, file)
            except Failure as failure:
                self._give_up(file, failure)
        declared = self._declared(self._name)
        if any(distance < _MINOR for distance, _ in declared):
            return nearest(declared)
        used = await self._used(files)
        foreign = [candidate for candidate, is_foreign in used if is_foreign]
        return [*foreign, *nearest(declared)] or [candidate for candidate, _ in used]

    async def nothing(self) -> Failure:
        call, name = self._call, self._name
        path = call.place.rules.join(call.place.directory, name)
        if "\0" not in name and call.place.boundary(path) and (await call.place.kinds([path]))[0]:
            return Failure("bad-request", f"{name} is a path. Also give `symbol`, or a position.")
        if self._unsearched:
            reason = next(iter(self._unsearched.values())).reason
            return Failure(reason, f"`{name}` was not found. {self.notes[0]}")
        if others := nearest(self._declared(self._word)):
            cause = f"There is no `{name}`. Pass one of these as the symbol:"
            spelt = [each.spelt(call) for each in others]
            return Failure("bad-position", f"{cause}\n{listed(call, others)}", candidates=spelt)
        return Failure(
            "bad-position",
            f"No source file declares or uses `{name}`. LspWorkspaceSymbol finds similar names.",
        )

    def _declared(self, name: str) -> list[tuple[int, Candidate]]:
        found: dict[str, list[tuple[int, Candidate]]] = {}
        for file, among in self._declarations.items():
            distances = {each: distance for distance, each in matches(name, file.path, among)}
            for each in symbols_among(list(distances)):
                # A bare name means a method as much as a function.
                distance = max(distances[each], len(words(name)) == 1) + _MINOR * each.is_minor
                candidate = declared_as(file, each, among)
                if sum(other.chain == each.chain for other in symbols_among(list(distances))) == 1:
                    candidate = replace(candidate, needs_line=each.is_minor and not each.chain[1:])
                found.setdefault(file.path, []).append((distance, candidate))
        return [pair for path in found if source_of(path) not in found for pair in found[path]]

    async def _used(self, files: Sequence[SourceFile]) -> list[tuple[Candidate, bool]]:
        """Each with whether it is declared outside these files, as in a library."""
        call, name, paths = self._call, self._name, {file.path for file in files}
        # Files that introduce the name with the same line, mostly an import, mean the same by it.
        users: dict[str, SourceFile] = {}
        for file in sorted(files, key=lambda file: name not in file.text):
            first = next((line for line in file.lines if columns(line, self._word)), "")
            users.setdefault(first.strip(), file)
        found: dict[object, tuple[Candidate, bool]] = {}
        for file in list(users.values())[:_MAX_USERS]:
            try:
                question = partial(meanings, name=name)
                answer = await ask(self._services, call, file.path, DEFINITION, question)
            except Failure as failure:
                self._give_up(file, failure)
                continue
            for meaning in answer.value:
                home = call.place.rules.from_uri(meaning.target.uri) or meaning.target.uri
                about = _about(call, home, meaning) if home not in paths else ""
                candidate = Candidate(file, name, meaning.at.line, True, about)
                found.setdefault(meaning.key, (candidate, home not in paths))
        return list(found.values())

    def _give_up(self, file: SourceFile, failure: Failure) -> None:
        if failure.reason in ("unavailable", "not-authorized", "bad-config"):
            raise failure
        if failure.reason not in ("disabled", "unsupported-language"):
            self._unsearched[self._call.show(file.path)] = failure


def _about(call: Call, home: str, meaning: Meaning) -> str:
    name = f"{meaning.declared.name} in " if meaning.declared else "from "
    return name + "/".join(re.split(r"[\\/]", call.show(home))[-3:])


async def _holding(services: LspServices, call: Call, word: str) -> list[SourceFile]:
    catalog, rules = catalog_of(call.config), call.place.rules
    listed = await services.listings.files(call, call.place.root)
    files = await read_all(call, [path for path in listed if catalog.is_code(rules.name(path))])
    return [file for file in files.values() if word in file.text and columns(file.text, word)]
