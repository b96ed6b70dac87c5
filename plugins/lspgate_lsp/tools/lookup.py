"""Finding the file that a name means, where the caller gives none."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from lspgate.api import Call, Failure, SourceFile, counted
from lspgate_lsp.declarations.model import Declarations, Declared
from lspgate_lsp.declarations.names import (
    MINOR,
    last_word,
    matches,
    module_of,
    nearest,
    symbols_among,
    words,
)
from lspgate_lsp.declarations.tree import may_declare
from lspgate_lsp.tools.candidates import SPELT, Candidate, ambiguous, declared_as, listed
from lspgate_lsp.tools.inherited import inherited
from lspgate_lsp.tools.libraries import source_of
from lspgate_lsp.tools.locations import columns
from lspgate_lsp.tools.outline import declared_by_any
from lspgate_lsp.tools.positions import DEFINITION, Meaning, meanings
from lspgate_lsp.tools.requests import ask
from lspgate_lsp.tools.schemas import Position
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.services import LspServices

P = TypeVar("P", bound=Position)

_LONGEST_NAME = 1000
_MAX_USERS = 24
_FIELDS = ("field", "variable", "constant", "enummember", "property")
_Found = tuple[SourceFile, Declared]


async def anchored(
    services: LspServices, call: Call, params: P, *, inherits: bool = True
) -> tuple[P, list[str]]:
    """The same question with a file, and notes on what could not be searched for one.

    With `inherits`, `Child.member` may mean a base's member. An edit of that would surprise.
    """
    name = (params.symbol or "").strip()
    if params.symbol and not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise Failure("bad-request", "That symbol is no name. Give one such as `Cart.total`.")
    spelt, catalog = SPELT.fullmatch(name), catalog_of(call.config)
    if spelt and catalog.claim(call.place.rules.name(spelt["path"])):
        line = int(spelt["line"]) if spelt["line"] else params.line
        path = await _admit(call, spelt["path"])
        update = {"file_path": path, "symbol": spelt["name"], "line": line}
        return params.model_copy(update=update), []
    if params.file_path:
        return params, []
    lookup = _Lookup(services, call, name)
    found = await lookup.candidates(inherits)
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

    async def candidates(self, inherits: bool) -> list[Candidate]:
        """What the workspace declares, else what its uses of the name refer to."""
        files = await self._read(self._name)
        declared, owners = self._declared(self._name), words(self._name)[:-1]
        # A bare name that only a field has may well mean a library's class or function.
        is_weak = all(d.is_minor or (d.kind in _FIELDS and d.chain[1:]) for _, d in declared)
        if declared and (owners or not is_weak):
            return self._spelt(declared)
        if inherits and owners and (members := await self._inherited(owners)):
            return members
        used = await self._used(files)
        foreign = [candidate for candidate, is_foreign in used if is_foreign]
        return [*foreign, *self._spelt(declared)] or [candidate for candidate, _ in used]

    async def nothing(self) -> Failure:
        call, name = self._call, self._name
        path = call.place.rules.join(call.place.directory, name)
        if call.place.boundary(path) and (await call.place.kinds([path]))[0]:
            return Failure("bad-request", f"{name} is a path. Also give `symbol`, or a position.")
        if self._unsearched:
            reason = next(iter(self._unsearched.values())).reason
            return Failure(reason, f"`{name}` was not found. {self.notes[0]}")
        await self._read(self._word)
        if others := self._spelt(self._declared(self._word)):
            cause = f"There is no `{name}`. Pass one of these as the symbol:"
            spelt = [each.spelt(call) for each in others]
            return Failure("bad-position", f"{cause}\n{listed(call, others)}", candidates=spelt)
        return Failure(
            "bad-position",
            f"No source file declares or uses `{name}`. "
            "LspWorkspaceSymbol (`symbols`) finds similar names.",
        )

    async def _read(self, name: str) -> list[SourceFile]:
        """The files that hold a name's last word. Those that may declare the name are parsed."""
        *owners, word = words(name) or [""]
        paths = await self._services.texts.holding(self._call, word) if word else []
        files = list((await read_all(self._call, paths)).values())
        for file in files:
            module = module_of(file.path)
            is_near = all(owner in module or owner in file.text for owner in owners)
            if not (is_near and may_declare(file, word)):
                continue
            try:
                self._declarations[file] = await declared_by_any(self._services, self._call, file)
            except Failure as failure:
                self._give_up(file, failure)
        return files

    def _declared(self, name: str) -> list[_Found]:
        found: dict[str, list[tuple[int, _Found]]] = {}
        is_bare = len(words(name)) == 1  # Then it means a method as much as a function.
        for file, among in self._declarations.items():
            distances = {each: distance for distance, each in matches(name, file.path, among)}
            for each in symbols_among(list(distances)):
                distance = max(distances[each], is_bare) + MINOR * each.is_minor
                found.setdefault(file.path, []).append((distance, (file, each)))
        return nearest(
            pair for path in found if source_of(path) not in found for pair in found[path]
        )

    def _spelt(self, found: Sequence[_Found]) -> list[Candidate]:
        """The likeliest first, since a long list is cut."""
        among, show = self._declarations, self._call.show
        found = sorted(found, key=lambda each: "test" in show(each[0].path))
        return [declared_as(file, each, among[file], of_symbol=True) for file, each in found]

    async def _inherited(self, owners: Sequence[str]) -> list[Candidate]:
        call, members = self._call, []
        await self._read(".".join(owners))
        for file, owner in self._declared(".".join(owners))[:_MAX_USERS]:
            try:
                members += await inherited(self._services, call, file, owner, self._word)
            except Failure as failure:
                self._give_up(file, failure)
        # A question starts in a file of the roots, so a library's member needs a use.
        is_within = all(call.place.boundary(each.file.path) for each in members)
        return list(dict.fromkeys(members)) if is_within else []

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
