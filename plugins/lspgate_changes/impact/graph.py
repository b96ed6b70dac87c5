"""The files whose verdict can differ between two snapshots. All others are proved to keep it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

from lspgate.api import Call, FileKinds, PathChange, Snapshot, servers_of
from lspgate.api.changes import LINK
from lspgate.api.grammars import family_of
from lspgate.api.recent import Recent
from lspgate_changes.impact.compiled import C, Go, Rust
from lspgate_changes.impact.dialect import ANY, IN_BODIES, SOME_OF, Arrival, Dialect, Imports
from lspgate_changes.impact.differences import Differences
from lspgate_changes.impact.index import IGNORED, Index
from lspgate_changes.impact.interfaces import ALL, Difference
from lspgate_changes.impact.java import Java
from lspgate_changes.impact.python import Python
from lspgate_changes.impact.scripts import Scripts
from lspgate_changes.impact.typescript import TypeScript
from lspgate_changes.tree.reading import ancestors, name_of
from lspgate_changes.tree.tracker import Tracker

_DIALECTS = {
    "python": Python(),
    "typescript": TypeScript(),
    "c": C(),
    "go": Go(),
    "rust": Rust(),
    "java": Java(),
}
_IMPACTS = 64
_MAX_TRACED = 32
"""Through so many importers a change is followed name by name. Reading more costs what it saves."""

_Keys = list[tuple[str, str | None]]
"""Each with the name that it stands for, if only one."""


@dataclass
class Impact:
    graph: "Graph"
    paths: dict[str, None] = field(default_factory=dict)
    """The changed files, then the others by their distance from those."""
    families: set[str] = field(default_factory=set)
    """The languages of which every file is affected."""
    spared: set[str] = field(default_factory=set)
    """But for these, whose projects have nothing to do with the change."""

    def __contains__(self, path: str) -> bool:
        return path in self.paths or bool(
            self.families and path not in self.spared and self.graph.family(path) in self.families
        )

    def files(self) -> list[str]:
        whole = (path for family in self.families for path in sorted(self.graph.sources[family]))
        return list(self.paths | dict.fromkeys(path for path in whole if path not in self.spared))


class Graph:
    def __init__(self, tracker: Tracker, kinds: FileKinds) -> None:
        self.kinds = kinds
        self.sources: dict[str, set[str]] = {}
        """The present files of each language."""
        self._tracker = tracker
        self._snapshot = Snapshot({})
        self._indexes: dict[str, Index] = {}
        self._impacts: Recent[tuple[Snapshot, Snapshot], Impact] = Recent(_IMPACTS)
        self.differences = Differences(tracker.blobs)
        self._scripts = Scripts(kinds)

    def family(self, path: str) -> str | None:
        language = self._scripts.language(path)
        return language and family_of(language)

    async def warm(self, call: Call) -> None:
        await self._follow_scripts(call)
        for family in self.sources.keys() & _DIALECTS.keys():
            await self._index(call, family)

    async def prepare_for_edit(self, call: Call, path: str) -> None:
        """Read the file's present interface, which the edit will be compared with."""
        if dialect := _DIALECTS.get(self.family(path) or ""):
            await self.differences.interface(call, dialect, path, self._tracker.now.get(path))

    async def impact(self, call: Call, old: Snapshot, new: Snapshot) -> Impact:
        if (known := self._impacts.get((old, new))) is None:
            known = await self._spread(call, old.changes_to(new), old, new)
            self._impacts.put((old, new), known)
        self._follow()
        return known

    async def impact_of_writing(self, call: Call, paths: Collection[str]) -> Impact:
        """Of files that may have held anything for a while, or that git ignores."""
        now = self._tracker.now
        rows = [PathChange(path, None, path, self._id(now, path)) for path in paths]
        return await self._spread(call, rows, now, now)

    def note_ignored(self, paths: Iterable[str]) -> None:
        self._impacts.clear()
        for path in paths:
            self._queue(path, self._id(self._tracker.now, path))

    async def _spread(
        self, call: Call, rows: Sequence[PathChange], old: Snapshot, new: Snapshot
    ) -> Impact:
        impact = Impact(self, dict.fromkeys(row.new_path for row in rows))
        await self._follow_scripts(call)
        families = {*self.sources, *filter(None, map(self.family, impact.paths))}
        for family in families:
            self.sources.setdefault(family, set())
        has_data = any(self.family(row.new_path) is None for row in rows)
        extended = await servers_of(call).extended(call) if has_data else {}
        is_bounded = True
        for row in rows:
            names = (name_of(row.new_path), *extended.get(call.locate(row.new_path), ()))
            is_link = any((id or "").startswith(LINK) for id in (row.old_id, row.new_id))
            configured = families if is_link else set().union(*map(self.kinds.configures, names))
            impact.families |= {family_of(n) for n in configured if self._has(n)} & families
            is_bounded &= not (is_link or names[1:])
        arrivals = self._arrivals(rows, old, new)
        for family in sorted(families - impact.families):
            if await self._spread_in(call, family, rows, arrivals, new, impact):
                impact.families.add(family)
        for family in impact.families & _DIALECTS.keys() if is_bounded else ():
            touched = {*impact.paths, *new.differing(self._snapshot)}
            impact.spared |= await self._apart(call, family, touched)
        return impact

    async def _apart(self, call: Call, family: str, touched: set[str]) -> set[str]:
        """The files of projects that neither need nor import any that these files belong to."""
        touched = {
            p for p in touched if self._is_in(family, p) or self.kinds.configures(name_of(p))
        }
        while True:
            found = await servers_of(call).apart(call, family, [*map(call.locate, touched)])
            if not (apart := {*map(call.show, found)}):
                return apart
            index, dialect = await self._index(call, family), _DIALECTS[family]
            near = self.sources[family] - apart
            keys = (key for path in near for key, _ in self._keys_of(dialect, path, ALL))
            users = apart.intersection(user for key in {ANY, *keys} for user in index.users(key))
            if not users - touched:
                return apart - users
            touched |= users

    async def _spread_in(
        self,
        call: Call,
        family: str,
        rows: Sequence[PathChange],
        arrivals: Sequence[Arrival],
        new: Snapshot,
        impact: Impact,
    ) -> bool:
        """Add a language's affected files to `impact`. True if that is all of them."""
        own = [row for row in rows if self._is_in(family, row.new_path)]
        if family not in _DIALECTS:
            return bool(own)
        dialect, changed = _DIALECTS[family], {row.new_path for row in rows}
        # Bindings are made of C, and of no other language's sources.
        data = (p for p in changed if not self._is_in(family, p) and self.family(p) in (None, "c"))
        keys = [key for path in data for key in dialect.data_keys(path)]
        for arrival in arrivals:
            if (more := dialect.arrival_keys(arrival)) is None:
                return True
            keys += more
        differences = {row: await self.differences.of_change(call, dialect, row) for row in own}
        seeds = [row for row in own if differences[row].names != frozenset()]
        if not (seeds or keys):
            return False
        index, blobs = await self._index(call, family), self._tracker.blobs
        # Where both snapshots are past ones, their files may have imported what today's do not.
        past, moved_on = Index(dialect), new.differing(self._snapshot)
        before = await past.read(call, blobs, {row.new_path: row.old_id for row in seeds})
        after = await past.read(call, blobs, {row.new_path: row.new_id for row in seeds})
        past.unread = {p: new.get(p) for p in moved_on if self._is_in(family, p)}
        await past.catch_up(call, blobs)
        index = await self._index(call, family)
        is_whole, first = False, []
        for row in seeds:
            path = row.new_path
            versions = before[path] or Imports(), after[path] or Imports()
            libraries = {*versions[0].libraries} ^ {*versions[1].libraries}
            is_whole |= any(version.is_global or version.configures for version in versions)
            is_whole |= any(index.users(library) <= changed for library in libraries)
            first += self._keys_of(dialect, path, differences[row])
            keys += [key for version in versions for key in version.provides]
        reached = await self._mentions(call, index, arrivals, new)
        impact.paths |= dict.fromkeys(reached)
        first += [(key, None) for key in keys]
        first += [key for path in reached for key in self._keys_of(dialect, path, ALL)]
        first += [(ANY, None)] if seeds else []
        async with index.lock:
            is_whole |= await self._follow_users(call, family, (index, past), first, new, impact)
        return is_whole

    async def _follow_users(
        self,
        call: Call,
        family: str,
        indexes: Sequence[Index],
        keys: _Keys,
        new: Snapshot,
        impact: Impact,
    ) -> bool:
        """Add the users of these keys, and of what those pass on. True if one is global."""
        dialect, is_global = _DIALECTS[family], False
        fired: set[tuple[str, str | None]] = set()
        traced: set[str] = set()
        whole: set[str] = set()
        while keys := [key for key in dict.fromkeys(keys) if key not in fired]:
            fired.update(keys)
            taken: dict[str, set[str | None]] = {}
            for (key, name), index in product(keys, indexes):
                impact.paths |= dict.fromkeys(sorted(index.users(IN_BODIES + key)))
                for user in sorted(index.users(key) - whole):
                    taken.setdefault(user, set()).add(name)
            keys = []
            for user, names in taken.items():
                impact.paths |= {user: None} if self.family(user) == family else {}
                for imports in (index.files[user] for index in indexes if user in index.files):
                    is_global |= imports.is_global
                    keys += [(key, None) for key in imports.provides]
                difference, has_room = ALL, user in traced or len(traced) < _MAX_TRACED
                if dialect.imports_by_name and None not in names and has_room:
                    traced.add(user)
                    difference = await self.differences.of_importer(
                        call, dialect, user, self._id(new, user), filter(None, names)
                    )
                whole.update([user] if difference.names is None else ())
                keys += self._keys_of(dialect, user, difference)
        return is_global

    async def _mentions(
        self, call: Call, index: Index, arrivals: Sequence[Arrival], snapshot: Snapshot
    ) -> list[str]:
        words: dict[str, set[str]] = {}
        for anchor, word in filter(None, (index.dialect.arrival_word(a.path) for a in arrivals)):
            words.setdefault(anchor, set()).add(word)
        reached = []
        for anchor, wanted in words.items():
            users = {user for key in index.dialect.keys(anchor) for user in index.users(key)}
            files = await self._tracker.blobs.files(call, snapshot, {anchor, f"{anchor}i", *users})
            reached += [p for p, file in files.items() if any(w in file.text for w in wanted)]
        return sorted(reached)

    def _arrivals(self, rows: Sequence[PathChange], old: Snapshot, new: Snapshot) -> list[Arrival]:
        paths = [row.new_path for row in rows if not (row.old_id and row.new_id)]
        now, folders = self._tracker.now, self._tracker.folders
        # A folder is in both snapshots if one of its present files is in both.
        fleeting = old.differing(now) | new.differing(now) if paths else ()
        lacking = (p for p in fleeting if now.get(p) and not (old.get(p) and new.get(p)))
        counts = Counter(folder for path in lacking for folder in ancestors(path))
        return [Arrival(p, [f for f in ancestors(p) if folders[f] <= counts[f]]) for p in paths]

    def _keys_of(self, dialect: Dialect, path: str, difference: Difference) -> _Keys:
        keys: _Keys = []
        for key in (key for name in self._tracker.names_of(path) for key in dialect.keys(name)):
            keys += [(key, None)] if difference.is_exported else []
            if difference.names is None:
                keys.append((SOME_OF + key, None))
            else:
                keys += [(f"{key}.{name}".lstrip("."), name) for name in sorted(difference.names)]
        return keys

    def _has(self, language: str) -> bool:
        """False for one that joins another's family, and has no file here to be configured."""
        files = self.sources.get(family := family_of(language), ())
        return language == family or any(self._scripts.language(path) == language for path in files)

    def _is_in(self, family: str, path: str) -> bool:
        return self.family(path) == family or (
            family in _DIALECTS and _DIALECTS[family].reads(path)
        )

    def _id(self, snapshot: Snapshot, path: str) -> str | None:
        return IGNORED if path in self._tracker.ignored else snapshot.get(path)

    async def _index(self, call: Call, family: str) -> Index:
        """Up to date on return. Only the first call reads all of the language's files."""
        self._follow()
        if family not in self._indexes:
            index = self._indexes[family] = Index(_DIALECTS[family])
            ids = {**dict(self._snapshot.items()), **dict.fromkeys(self._tracker.ignored, IGNORED)}
            index.unread = {path: id for path, id in ids.items() if self._is_in(family, path)}
        await self._indexes[family].catch_up(call, self._tracker.blobs)
        return self._indexes[family]

    def _follow(self) -> None:
        old, now = self._snapshot, self._tracker.now
        self._snapshot = now
        for path in old.differing(now) if old is not now else ():
            self._scripts.note(path, now.get(path))
            self._place(path)

    async def _follow_scripts(self, call: Call) -> None:
        self._follow()
        for path in await self._scripts.catch_up(call, self._tracker.blobs):
            for files in self.sources.values():
                files.discard(path)
            self._place(path)

    def _place(self, path: str) -> None:
        if family := self.family(path):
            files = self.sources.setdefault(family, set())
            (files.add if self._snapshot.get(path) else files.discard)(path)
        self._queue(path, self._id(self._snapshot, path))

    def _queue(self, path: str, id: str | None) -> None:
        for family, index in self._indexes.items():
            if self._is_in(family, path):
                index.unread[path] = id
