"""Which projects a tree has, which of them holds a file, and which depend on which.

Only the manifests above a file are read to place it, so one answer does not pay for a monorepo.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from lspgate.api import Failure, Journal, Place
from lspgate.api.grammars import family_of
from lspgate.api.journal import PerJournal
from lspgate.api.together import map_all
from lspgate_paths import folders_up
from lspgate_projects import compiled, java, python, typescript
from lspgate_projects.manifests import Broken, Manifests, TooLarge
from lspgate_projects.project import TSCONFIG, Project

_READERS: dict[str, tuple[Sequence[str], Callable[[Manifests, str], Awaitable[Project]]]] = {
    "python": (python.MANIFESTS, python.read),
    "typescript": (typescript.MANIFESTS, typescript.read),
    "go": (["go.mod"], compiled.read_go),
    "rust": (["Cargo.toml"], compiled.read_cargo),
    "java": ([java.POM], java.read),
}
"""For each family of languages. A folder's first manifest stands for its project."""
_MANIFESTS = {name: family for family, (names, _) in _READERS.items() for name in names}
_RESHAPING = {*_MANIFESTS, ".gitignore"}


class Server(Protocol):
    """What the model needs of a server's record."""

    id: str
    language: str
    project_files: list[str]


@dataclass(frozen=True)
class Membership:
    """Where one checker places a file."""

    nearest: Project | None
    holder: Project | None
    """The project that configures the checker and takes the file up."""
    left_out_by: Project | None
    """Where none does, the nearest one that configures the checker."""
    faulty: Project | None
    """One that might hold the file, but cannot be read."""

    @property
    def owners(self) -> set[Project]:
        """Those whose dependencies are the file's."""
        return {*filter(None, (self.holder, self.nearest))}


@dataclass
class _Known:
    cursor: int
    files: dict[str, bytes | Failure] = field(default_factory=dict)
    projects: dict[str, Project] = field(default_factory=dict)
    above: dict[tuple[str, str], list[Project]] = field(default_factory=dict)
    memberships: dict[tuple[str, str, str], Membership] = field(default_factory=dict)
    users: dict[str, dict[Project, set[Project]]] = field(default_factory=dict)


class ProjectCache:
    """Keeps what is known of each tree until a file that it was read from changes."""

    def __init__(self) -> None:
        self._trees: PerJournal[dict[tuple[str, str], _Known]] = PerJournal()

    def of(self, place: Place, journal: Journal) -> "Projects":
        views, key = self._trees.setdefault(journal, {}), (place.key, place.root)
        known = views.get(key)
        changes = journal.since(known.cursor) if known else None
        if (
            known is None
            or changes is None
            or journal.packages_cursor > known.cursor
            or any(p in known.files or place.rules.name(p) in _RESHAPING for p in changes)
        ):
            known = views[key] = _Known(journal.cursor)
        known.cursor = journal.cursor
        return Projects(place, journal, known)


class Projects:
    def __init__(self, place: Place, journal: Journal, known: _Known | None = None) -> None:
        self._rules = place.rules
        self._journal = journal
        self._known = known or _Known(journal.cursor)
        self._manifests = Manifests(place, journal, self._known.files)

    async def membership(self, path: str, record: Server) -> Membership:
        family, checker = family_of(record.language), checker_of(record)
        if (path, family, checker) not in self._known.memberships:
            above = await self._above(path, family)
            configured = [project for project in above if checker in project.scopes]
            holder = next((each for each in configured if path in each.scopes[checker]), None)
            left_out_by = None if holder else next(iter(configured), None)
            parts = left_out_by.parts if left_out_by else ()
            suspects = [*above[:1], *(each for each in above if each.manifest in parts)]
            faulty = next((each for each in suspects if each.fault), None)
            found = Membership(next(iter(above), None), holder, left_out_by, faulty)
            self._known.memberships[path, family, checker] = found
        return self._known.memberships[path, family, checker]

    async def root(self, path: str, record: Server, *, shares: bool) -> str | None:
        """Where the project's own checker would be run for this file, if a manifest says so.

        Only if a workspace `shares` one environment does a server at its top know its members.
        """
        if record.project_files:
            return None
        membership = await self.membership(path, record)
        if configured := membership.holder or membership.left_out_by:
            return configured.folder
        for project in await self._above(path, family_of(record.language)):
            if project.members and membership.nearest:
                own = membership.nearest.folder
                return project.folder if shares and own in project.members else own
        return None

    async def needs(self, files: Sequence[str]) -> dict[Project, list[Project]]:
        """Each project of every language, with those that it needs."""
        found: dict[Project, list[Project]] = {}
        for family in _READERS:
            found |= {project: [] for project in await self.all(files, family)}
            for giver, takers in (await self._users_in(files, family)).items():
                for taker in takers - {giver}:
                    found[taker].append(giver)
        return found

    async def all(self, files: Iterable[str], family: str) -> list[Project]:
        """Those whose manifests are among these files."""
        split = map(self._rules.split, files)
        marked = {(at, _MANIFESTS[name]) for at, name in split if name in _MANIFESTS}
        wanted = sorted(each for each in marked if family == each[1])
        found = await map_all(lambda each: self._in(*each), wanted)
        return list(dict.fromkeys(project for projects in found for project in projects))

    async def dependents(
        self, origins: Collection[Project], files: Iterable[str], family: str
    ) -> set[Project]:
        """These projects and all that need them, also through others."""
        users, reached = await self._users_in(files, family), list(origins)
        seen = set(reached)
        for project in reached:
            reached += (new := users.get(project, set()) - seen)
            seen |= new
        return seen

    async def apart(self, paths: Sequence[str], files: Sequence[str], family: str) -> list[str]:
        """The files whose projects neither hold these paths, nor need one that does.

        A project inside another may take settings from it, so it is never apart from that one.
        """
        projects = await self.all(files, family)
        homes = [await self._above(path, family) for path in paths]
        if len(projects) < 2 or not all(homes) or any(each.fault for each in projects):
            return []
        holders = [
            project
            for path, above in zip(paths, homes, strict=True)
            for project in above
            if project.folder == above[0].folder or any(path in s for s in project.scopes.values())
        ]
        near = {each.folder for each in await self.dependents(holders, files, family)}
        near |= {self._rules.parent(path) for path in paths}
        return [
            path
            for path in files
            if await self._above(path, family)
            and near.isdisjoint(folders_up(self._rules, path, self._journal.root))
        ]

    async def _users_in(self, files: Iterable[str], family: str) -> dict[Project, set[Project]]:
        if family not in self._known.users:
            self._known.users[family] = self._users(await self.all(files, family))
        return self._known.users[family]

    def _users(self, projects: Sequence[Project]) -> dict[Project, set[Project]]:
        named: dict[str, list[Project]] = {}
        needing: dict[str, list[Project]] = {}
        for project in projects:
            for name in project.names:
                named.setdefault(name, []).append(project)
            for need in project.needs:
                needing.setdefault(need, []).append(project)
        users: dict[Project, set[Project]] = {}
        for need, takers in needing.items():
            givers = named.get(need, [])
            if self._rules.is_absolute(need):
                start = need.partition("*")[0]
                above = (named[at] for at in (need, *folders_up(self._rules, need)) if at in named)
                givers = [*next(above, ()), *(p for p in projects if p.folder.startswith(start))]
            for giver in givers:
                users.setdefault(giver, set()).update(takers)
        return users

    async def _above(self, path: str, family: str) -> list[Project]:
        """Nearest first."""
        key = self._rules.parent(path), family
        if key not in self._known.above:
            folders = folders_up(self._rules, path, self._journal.root)
            self._known.above[key] = [p for at in folders for p in await self._in(at, family)]
        return self._known.above[key]

    async def _in(self, folder: str, family: str) -> list[Project]:
        """A folder's project, then those that it refers to."""
        names = _READERS[family][0] if family in _READERS else ()
        present = (at for n in names if (at := self._rules.join(folder, n)) in self._journal.files)
        manifests = [*filter(None, [next(present, None)])]
        projects = []
        for manifest in manifests:
            projects.append(project := await self._read(manifest, family))
            manifests += [
                p for p in project.parts if p not in manifests and p in self._journal.files
            ]
        return projects

    async def _read(self, manifest: str, family: str) -> Project:
        if manifest not in self._known.projects:
            try:
                project = await _READERS[family][1](self._manifests, manifest)
            except Broken as fault:
                folder, is_broken = self._rules.parent(manifest), not isinstance(fault, TooLarge)
                project = Project(manifest, folder, [folder], fault=str(fault), is_broken=is_broken)
            self._known.projects.setdefault(manifest, project)
        return self._known.projects[manifest]


def checker_of(record: Server) -> str:
    """The key of its scope in a project."""
    return TSCONFIG if record.project_files else record.id
