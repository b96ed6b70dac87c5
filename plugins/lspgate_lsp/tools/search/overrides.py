"""The members of Python classes that override each other, which its servers take as unrelated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from lspgate.api import Call, Failure, Location, SourceFile
from lspgate.api.syntax import parse
from lspgate_lsp.tools.libraries import read_pointed
from lspgate_lsp.tools.locations import word_at
from lspgate_lsp.tools.requests import FileRequest, ask
from lspgate_lsp.tools.search.scope import SearchScope, Unsearched
from lspgate_lsp.tools.search.uses import Spot, definitions, spot
from lspgate_servers.services import LspServices

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_OWN_TO_EACH_CLASS = ("__init__", "__new__", "__slots__", "__doc__")
_MAX_CLASSES = 500


@dataclass(frozen=True, eq=False)
class _Class:
    file: SourceFile
    name: Location
    bases: Sequence[Location]
    members: Sequence[Location]
    """Where it declares the word."""


@dataclass(frozen=True)
class Overrides:
    direct: Sequence[Location] = ()
    """What the member overrides, and what overrides it."""
    all: Sequence[Location] = ()
    """Also their other overrides, and so on: all that must keep one name."""
    foreign: Sequence[Location] = ()
    """Those of `all` that a library declares."""


async def overrides_of(
    services: LspServices, call: Call, declared: Location, unsearched: Unsearched
) -> Overrides:
    word, line = word_at(declared), declared.source_line or ""
    is_private = word.startswith("__") and not word.endswith("__")
    if not (declared.file.endswith((".py", ".pyi")) and line[:1].isspace()):
        return Overrides()
    if is_private or word in _OWN_TO_EACH_CLASS:
        return Overrides()
    return await _Hierarchy(services, call, word, unsearched).around(declared)


class _Hierarchy:
    def __init__(self, services: LspServices, call: Call, word: str, unsearched: Unsearched):
        self._services = services
        self._call = call
        self._word = word
        self._unsearched = unsearched
        self._classes: dict[str, list[_Class]] = {}
        self._ancestors: dict[Spot, set[_Class]] = {}

    async def around(self, declared: Location) -> Overrides:
        call = self._call
        classes = await self._classes_in(call.locate(declared.file))
        own = next((c for c in classes if spot(declared) in map(spot, c.members)), None)
        if own is None:
            return Overrides()
        # Each class that inherits the member from several classes binds those together.
        groups = await self._declarers([own])
        sources = await self._services.texts.holding(call, self._word, "python")
        tops = [each.file.path for each in groups[0] if each.file.path in sources]
        groups += await self._declarers(
            [c for c in await self._near(self._word, tops) if c.members]
        )
        names = {word_at(c.name) for c in _connected(own, groups) if c.file.path in sources}
        for name in sorted(names):
            groups += await self._declarers(
                [c for c in await self._near(name, tops) if c.bases[1:]]
            )
        direct = {each for group in groups if own in group for each in group}
        everyone = _connected(own, groups)

        def members(classes: set[_Class], is_own: bool) -> list[Location]:
            wanted = (c for c in classes - {own} if (c.file.path in sources) == is_own)
            return sorted((each.members[0] for each in wanted), key=spot)

        return Overrides(members(direct, True), members(everyone, True), members(everyone, False))

    async def _near(self, word: str, origins: Sequence[str]) -> list[_Class]:
        """The derived classes in the files that hold a word and could import these."""
        scope = SearchScope(self._services, self._call, word, "python")
        for path in origins:
            await scope.declare(path)
        files = await scope.read([c.path for c in await scope.counting(await scope.candidates())])
        return [c for file in files.values() for c in self._parse(file) if c.bases]

    async def _declarers(self, classes: Sequence[_Class]) -> list[set[_Class]]:
        """For each class, those of it and its ancestors that declare the word."""
        groups = []
        for each in classes:
            path, lineage = each.file.path, {each}
            try:
                if len(self._ancestors) > _MAX_CLASSES:
                    raise Failure("incomplete", f"Too many classes declare `{self._word}`.")
                if each.bases:
                    question = partial(self._lineage, each)
                    method = "textDocument/definition"
                    lineage = (await ask(self._services, self._call, path, method, question)).value
            except Failure as failure:
                self._unsearched.add(failure.message, [path])
            groups.append({ancestor for ancestor in lineage if ancestor.members})
        return groups

    async def _lineage(self, child: _Class, request: FileRequest) -> set[_Class]:
        if spot(child.name) not in self._ancestors:
            lineage = self._ancestors[spot(child.name)] = {child}  # Set first, against a circle.
            for base in child.bases:
                for parent in await self._meant(request, child.file, base):
                    lineage |= await self._lineage(parent, request)
        return self._ancestors[spot(child.name)]

    async def _meant(self, request: FileRequest, file: SourceFile, base: Location) -> set[_Class]:
        """Its source leads to a class, or its stub does, or it is an alias of one."""
        classes: set[_Class] = set()
        for method in ("definition", "declaration", "typeDefinition"):
            for at in await definitions(request, file, base, f"textDocument/{method}"):
                own = await self._classes_in(self._call.locate(at.file))
                classes |= {each for each in own if each.name.line == at.line}
            if classes:
                break
        return classes

    async def _classes_in(self, path: str) -> list[_Class]:
        if path not in self._classes and (file := await read_pointed(self._call, path)):
            self._classes[path] = self._parse(file)
        return self._classes.get(path, [])

    def _parse(self, file: SourceFile) -> list[_Class]:
        def located(node: "SgNode") -> Location:
            start = node.range().start
            line = start.line + 1
            return Location(self._call.show(file.path), line, start.column + 1, file.line(line))

        if file.path not in self._classes:
            nodes = parse("\n".join(file.lines), "python").find_all(kind="class_definition")
            self._classes[file.path] = [
                _Class(
                    file,
                    located(name),
                    [located(base) for base in _bases(node)],
                    [located(each) for each in _members(node) if each.text() == self._word],
                )
                for node in nodes
                if (name := node.field("name"))
            ]
        return self._classes[file.path]


def _connected(start: _Class, groups: Sequence[set[_Class]]) -> set[_Class]:
    found = {start}
    while more := [group for group in groups if group & found and not group <= found]:
        found.update(*more)
    return found


def _bases(node: "SgNode") -> Iterator["SgNode"]:
    """The last name of each: `B` of `a.B[int]`."""
    listed = node.field("superclasses")
    for base in listed.children() if listed else ():
        base = base.field("value") or base if base.kind() == "subscript" else base
        base = base.field("attribute") or base
        if base.kind() == "identifier":
            yield base


def _members(node: "SgNode") -> Iterator["SgNode"]:
    """The names that a class's body binds, also under an `if`."""
    for child in node.children():
        if name := child.field({"function_definition": "name"}.get(child.kind(), "left")):
            yield name
        elif child.kind() != "class_definition":
            yield from _members(child)
