"""`LspFindReferences`, which with a `depth` follows callers or callees further."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lspgate.api import Call, Failure, Location, Result, counted
from lspgate.api.journal import PACKAGE_FOLDERS
from lspgate_lsp.declarations.model import FUNCTIONS
from lspgate_lsp.tools import navigation
from lspgate_lsp.tools.locations import describe
from lspgate_lsp.tools.outline import declared_by_any
from lspgate_lsp.tools.paging import finish, page
from lspgate_lsp.tools.positions import resolve
from lspgate_lsp.tools.requests import ask
from lspgate_lsp.tools.schemas import References
from lspgate_lsp.tools.search.uses import Spot
from lspgate_projects.reading import read_all
from lspgate_servers.services import LspServices

_PAGE = 60
_MAX_FOLLOWED = 100


@dataclass
class _Node:
    at: Location
    children: list["_Node"] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self.at), "children": [child.to_json() for child in self.children]}


async def references(services: LspServices, call: Call, params: References) -> Result:
    if params.depth == 1:
        return await navigation.find(services, call, params)
    return await _Walk(services, call, params).result()


class _Walk:
    """Level by level, so that each function is followed once, where it is nearest."""

    def __init__(self, services: LspServices, call: Call, params: References) -> None:
        self._services, self._call, self._params = services, call, params
        self._followed: set[Spot] = set()
        self._shown: set[Spot] = set()
        self._foreign: set[Spot] = set()
        self._notes: list[str] = []
        self._gaps: dict[str, None] = {}

    async def result(self) -> Result:
        call, params = self._call, self._params
        assert params.file_path
        method = "textDocument/references"
        at = await ask(self._services, call, params.file_path, method, lambda r: resolve(r, params))
        start = call.show(params.file_path), at.value.line, at.value.character
        self._followed.add(start)
        level = top = await self._calls(start)
        for _ in range(params.depth - 1):
            for node in level:
                await self._follow(node)
            level = [child for node in level for child in node.children]
        rows = list(_flat(top))
        lines = page(rows, params.offset, _PAGE, lambda row: "  " * row[0] + describe(row[1]))
        noun = "incoming call" if params.kind == "callers" else "callee"
        foreign = f", and {len(self._foreign):,} in libraries" if self._foreign else ""
        lines.append(f"{counted(len(rows), noun)} to a depth of {params.depth}{foreign}.")
        result = finish(lines, self._notes, "\n".join(list(self._gaps)[:5]) or None)
        tree = [node.to_json() for node in top]
        return replace(result, locations=[at for _, at in rows], data={"tree": tree})

    async def _follow(self, node: _Node) -> None:
        try:
            spot = await self._function(node.at)
            if spot is None or spot in self._followed:
                return
            if len(self._followed) > _MAX_FOLLOWED:
                cause = f"Only {_MAX_FOLLOWED} functions were followed"
                raise Failure("incomplete", f"{cause}. Ask about one of them, or for less depth.")
            self._followed.add(spot)
            node.children = await self._calls(spot)
        except Failure as failure:
            if failure.reason in ("unavailable", "not-authorized", "bad-config"):
                raise
            self._gaps[failure.message] = None

    async def _calls(self, spot: Spot) -> list[_Node]:
        call, (file, line, character) = self._call, spot
        at = {"file_path": call.locate(file), "line": line, "character": character, "symbol": None}
        answer = await navigation.located(self._services, call, self._params.model_copy(update=at))
        self._notes += answer.notes
        self._gaps |= {answer.gap: None} if answer.gap else {}
        nodes = []
        for each in answer.value:
            spot = each.file, each.line, each.character
            if each.source_line is None or not PACKAGE_FOLDERS.isdisjoint(each.file.split("/")):
                self._foreign.add(spot)
            elif spot not in self._shown:
                self._shown.add(spot)
                nodes.append(_Node(each))
        return nodes

    async def _function(self, at: Location) -> Spot | None:
        """A callee stands where it is defined, and a call lies inside its caller."""
        if self._params.kind == "callees":
            return at.file, at.line, at.character
        for file in (await read_all(self._call, [self._call.locate(at.file)])).values():
            for each in reversed((await declared_by_any(self._services, self._call, file)).all):
                if each.kind in FUNCTIONS and each.start <= (at.line, at.character) < each.end:
                    return at.file, *each.points[0]
        return None


def _flat(nodes: Sequence[_Node], level: int = 0) -> Iterator[tuple[int, Location]]:
    for node in nodes:
        yield level, node.at
        yield from _flat(node.children, level + 1)
