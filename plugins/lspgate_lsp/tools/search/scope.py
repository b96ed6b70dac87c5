"""The files that could hold a name's uses, and those of them that were not searched."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lspgate.api import Call, Failure, Location, SourceFile
from lspgate.api.results import some_of
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.locations import columns
from lspgate_projects.model import Membership
from lspgate_projects.project import Project
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.kinds import counts_as
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.services import LspServices

_IMPORT = re.compile(
    r"""^\s*(?:from|import|use)\s+([\w.]+)(?=\s+(?:import|as)\b|\s*(?:$|[,;#]|::))"""
    r"""|(?:^\s*(?:import|export|\}).*?\bfrom|^\s*import|\b(?:import|require)\()\s*["']([^"']+)"""
)
_SAY_NOTHING = {"", "src", "index", "__init__"}
_MAX_NAMED = 5


@dataclass(frozen=True)
class Candidate:
    """A source file that holds the name."""

    path: str
    launches: Sequence[Launch]
    """Its servers that navigate."""
    failure: Failure | None
    """Why one is missing."""
    membership: Membership

    def is_served_by(self, launch: Launch) -> bool:
        return any(own.key == launch.key for own in self.launches)


class Unsearched:
    """Files that a search left out, by cause."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._files: dict[str, dict[str, None]] = {}

    def add(self, cause: str, paths: Iterable[str] = ()) -> None:
        self._files.setdefault(cause, {}).update(dict.fromkeys(map(self._call.show, paths)))

    @property
    def gap(self) -> str | None:
        lines = [
            f"Not searched: {some_of([*files], _MAX_NAMED)}. {cause}" if files else cause
            for cause, files in list(self._files.items())[:_MAX_NAMED]
        ]
        return "\n".join(lines) or None


async def mentions_in(call: Call, file: SourceFile, word: str) -> list[Location]:
    declarations = await declarations_of(file)
    return [
        Location(
            call.show(file.path), number, column, line, declarations.container((number, column))
        )
        for number, line in enumerate(file.lines, 1)
        if word in line
        for column in columns(line, word)
    ]


async def place(services: LspServices, call: Call, paths: Iterable[str]) -> list[Candidate]:
    """Each file with its servers and its project, but for those whose servers are turned off."""
    catalog, candidates = catalog_of(call.config), []
    projects = await services.projects(call)
    for path in paths:
        try:
            selection = await services.selector.look(call, path)
        except Failure as failure:
            if failure.reason not in ("disabled", "not-a-known-language"):
                raise
            continue
        launches = [each for each in selection.launches if each.record.navigates]
        missing = next((why for _, why in selection.missing), None)
        if launches or missing:
            claimants = catalog.claimants(await counts_as(call, path))
            if not claimants:
                continue
            record = launches[0].record if launches else claimants[0]
            membership = await projects.membership(path, record)
            candidates.append(Candidate(path, launches, missing, membership))
    return candidates


class SearchScope:
    """A file counts if it holds the word, and could import one of the word's declarations.

    It could if it is in no project, if its project needs the declaring one, or if it has an import
    that names the declaring module.
    """

    def __init__(self, services: LspServices, call: Call, word: str, family: str | None) -> None:
        self.word = word
        self._services = services
        self._call = call
        self.family = family
        self._candidates: list[Candidate] | None = None
        self._files: dict[str, SourceFile] = {}
        self.origins: set[Project] = set()
        self._names: set[str] = set()
        self._is_open = False

    async def declare(self, path: str) -> None:
        """Let all that could import this file count. Anyone could import a library's."""
        rules, own = self._call.place.rules, await self.placed(path)
        if own is None or not own.membership.owners:
            self._is_open = True
        self.origins |= own.membership.owners if own else set()
        nearest = own and own.membership.nearest
        inside = rules.relative(path, nearest.folder if nearest else rules.parent(path))
        self._names |= {part.partition(".")[0] for part in inside.split("/")}
        if nearest:
            self._names |= {rules.name(name) for name in (*nearest.names, nearest.folder)}
        self._names -= _SAY_NOTHING

    async def placed(self, path: str) -> Candidate | None:
        return next((each for each in await self.candidates() if each.path == path), None)

    async def candidates(self) -> list[Candidate]:
        if self._candidates is None:
            paths = await self._services.texts.holding(self._call, self.word, self.family)
            self._candidates = await place(self._services, self._call, paths)
        return self._candidates

    async def counting(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        others = [each for each in candidates if self.is_elsewhere(each)]
        if self._is_open or not others:
            return list(candidates)
        call = self._call
        projects = await self._services.projects(call)
        listed = await self._services.listings.files(call, call.place.root)
        reach = await projects.dependents(self.origins, listed, self.family or "")
        apart = {
            each.path: each
            for each in others
            if (owners := each.membership.owners) and not (owners & reach or each.membership.faulty)
        }
        for path, file in (await self.read([*apart])).items():
            if any(self.imports_of_origin(apart[path], file)):
                del apart[path]
        return [each for each in candidates if each.path not in apart]

    def is_elsewhere(self, candidate: Candidate) -> bool:
        """Whether it lies outside the declaring projects."""
        membership = candidate.membership
        owners = membership.owners
        return bool(membership.left_out_by) or not owners or not owners <= self.origins

    def imports_of_origin(
        self, candidate: Candidate, file: SourceFile
    ) -> Iterator[tuple[str, int, int]]:
        """Each import that may mean a declaring module, with the line and column of its end."""
        rules, home = self._call.place.rules, candidate.membership.nearest
        for number, line in enumerate(file.lines, 1):
            for match in _IMPORT.finditer(line):
                name = match[1] or match[2]
                target = rules.join(rules.parent(file.path), name)
                stays = name.startswith(".") and home and rules.contains(home.folder, target)
                parts = name.split(".")[:1] if match[1] else re.split(r"[./]", name)
                if not stays and self._names.intersection(parts):
                    yield name, number, match.end()

    async def read(self, paths: Sequence[str]) -> dict[str, SourceFile]:
        self._files |= await read_all(self._call, [p for p in paths if p not in self._files])
        return {path: self._files[path] for path in paths if path in self._files}
