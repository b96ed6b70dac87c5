"""The workspace's present snapshot, kept in step with the place's journal."""

import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from lspgate.api import Call, Failure, FileKinds, Journal, PathChange, Snapshot
from lspgate.api.changes import LINK, UNREAD
from lspgate_changes.store import Store, Stored
from lspgate_changes.tree.blobs import Blobs
from lspgate_changes.tree.git import Listing, Repository
from lspgate_changes.tree.reading import ancestors, link_target, name_of, read_files, read_links

_MAX_READ_ONE_BY_ONE = 500
"""Of more changed files git is asked, since it has most of them after a checkout."""
_MAX_DATA_BYTES = 2**18
"""Of a file that no server claims, no more is kept."""
_MAX_NAMES = 32
"""Links can form a circle."""
_SETTINGS = (".json", ".jsonc", ".toml")
_WORKTREE = re.compile(rb"gitdir: .*[/\\]worktrees[/\\][^/\\]+\s*")


def is_read_by_servers(kinds: FileKinds, path: str) -> bool:
    name = kinds.counts_as(name_of(path), b"")
    return bool(kinds.language_of_code(name) or kinds.configures(name) or name.endswith(_SETTINGS))


class Tracker:
    def __init__(self, store: Store, stored: Stored) -> None:
        self.now = Snapshot(stored.files)
        self.blobs = Blobs(store, stored.blob_bytes, self.repository_of)
        self.repositories: dict[str, Repository] = {}
        """By prefix."""
        self.refusal: Failure | None = None
        """Why git would not read a repository here. Its files are then followed without git."""
        self.ignored: set[str] = set()
        """The files that git ignores. Servers read them, and nobody is blamed for them."""
        self.ignored_changes: set[str] | None = set()
        """Those that servers read and that changed, until someone takes them. None if unknown."""
        self.links: dict[str, str] = {}
        """The target of each link, ignored or not."""
        self.links_to: dict[str, list[str]] = {}
        """The links that lead straight to each path."""
        self.folders: Counter[str] = Counter()
        """How many of the snapshot's files lie in each folder or below it."""
        self.journal: Journal | None = None
        self.cursor = 0
        self._store = store
        self._foreign: tuple[str, ...] = ()
        """The prefixes of other worktrees and of lspgate's own folders."""
        self._count((path for path, _ in self.now.items()), 1)

    def repository_of(self, path: str) -> Repository | None:
        if len(self.repositories) > ("" in self.repositories):
            for folder in ancestors(path):
                if f"{folder}/" in self.repositories:
                    return self.repositories[f"{folder}/"]
        return self.repositories.get("")

    def is_inside(self, path: str) -> bool:
        """Whether a file of the journal is the workspace's own."""
        return not (path.startswith(self._foreign) or name_of(path) == ".git")

    def names_of(self, path: str) -> list[str]:
        """The path, and those under which links show the same file."""
        names = [path]
        for name in names if self.links_to else ():
            for target in (name, *ancestors(name), ".") if len(names) < _MAX_NAMES else ():
                rest = f"/{name}" if target == "." else name[len(target) :]
                names += [link + rest for link in self.links_to.get(target, ())]
        return names

    def has_seen(self, journal: Journal) -> bool:
        return journal is self.journal and journal.cursor == self.cursor

    def touched_since(self, call: Call, journal: Journal | None, cursor: int) -> set[str] | None:
        """The files that were written after this cursor, be it to no effect. None if unknown."""
        changes = (
            journal.since(cursor, fleeting=True) if journal is self.journal and journal else None
        )
        return None if changes is None else set(filter(self.is_inside, map(call.show, changes)))

    async def refresh(self, call: Call, kinds: FileKinds, rescan: bool = False) -> list[PathChange]:
        """Bring the snapshot up to date, and return how it changed. Inside a transaction."""
        journal = await call.journal()
        cursor, is_new = journal.cursor, journal is not self.journal
        changes = None if is_new or rescan else journal.since(self.cursor)
        if not self.repositories and not self.refusal and changes is not None:
            changes = None if (await call.place.kinds([call.locate(".git")]))[0] else changes
        if changes is not None and cursor == self.cursor:
            return []
        touched = {call.show(path) for path in changes or ()}
        if changes is None or journal.links_cursor > self.cursor:
            found = await read_links(call, sorted(journal.links))
            links = {call.show(link): target for link, target in found.items()}
            touched |= {link for link, _ in links.items() ^ self.links.items()}
            self.links, self.links_to = links, {}
            for link, target in links.items():
                self.links_to.setdefault(call.show(link_target(call, link, target)), []).append(
                    link
                )
        was_ignored = touched & self.ignored
        ids = None if changes is None else await self._follow(call, kinds, journal, touched)
        if ids is None:
            ids = await self._scan(call, kinds, journal, touched)
        if changes is None or self.ignored_changes is None:
            self.ignored_changes = None
        else:
            changed = was_ignored | (touched & self.ignored)
            self.ignored_changes |= {path for path in changed if is_read_by_servers(kinds, path)}
        self.release()
        self.journal, self.cursor = journal, cursor
        journal.subscribers.add(self)
        rows = [PathChange(p, self.now.get(p), p, id) for p, id in ids.items()]
        rows = [row for row in rows if row.old_id != row.new_id]
        ids = {row.new_path: row.new_id for row in rows}
        self._store.put_files(ids)
        self._count((row.new_path for row in rows if row.old_id is None), 1)
        self._count((row.new_path for row in rows if row.new_id is None), -1)
        self.now = self.now.with_ids(ids)
        return rows

    def rebase(self) -> None:
        """Make the present the base. Earlier snapshots can no longer be compared with it."""
        self.now = Snapshot(dict(self.now.items()))

    def release(self) -> None:
        if self.journal:
            self.journal.subscribers.discard(self)

    async def _follow(
        self, call: Call, kinds: FileKinds, journal: Journal, touched: set[str]
    ) -> dict[str, str | None] | None:
        """The new ids of these paths. None where only a scan can tell."""
        if any(name_of(p) in (".git", ".gitignore") and p not in self.ignored for p in touched):
            return None
        present = {p for p in touched if p in self.links or call.locate(p) in journal.files}
        present = set(filter(self.is_inside, present))
        self.ignored -= touched - present
        new = [path for path in present if not self.now.get(path) and path not in self.ignored]
        groups: dict[Repository | None, list[str]] = {}
        for path in new:
            groups.setdefault(self.repository_of(path), []).append(path)
        for repository, paths in groups.items():
            self.ignored |= await repository.ignored(call, paths) if repository else set()
        present -= self.ignored
        folders = {
            f for p in present.intersection(new) for f in ancestors(p) if not self.folders[f]
        }
        if await self._marked(call, folders):
            return None
        if len(present) > _MAX_READ_ONE_BY_ONE and self.repositories:
            return None
        return dict.fromkeys(touched) | await self._read(call, kinds, present, touched)

    async def _scan(
        self, call: Call, kinds: FileKinds, journal: Journal, touched: set[str]
    ) -> dict[str, str | None]:
        """The id of every path that is or was in the snapshot."""
        root = call.place.root.rstrip(call.place.rules.separator) + call.place.rules.separator
        everything = {path[len(root) :].replace(root[-1], "/") for path in journal.files}
        self._foreign = await self._find_foreign(call, everything)
        everything = set(filter(self.is_inside, everything | self.links.keys()))
        self.repositories, self.refusal = {}, None
        listing = Listing()
        await self._list(call, "", everything, listing)
        known = {path: id for path, id in listing.ids.items() if path in everything}
        unknown = (listing.others & everything) | (known.keys() & self.links.keys())
        self.ignored = everything - known.keys() - unknown
        absent = dict.fromkeys(path for path, _ in self.now.items())
        return absent | known | await self._read(call, kinds, unknown, touched)

    async def _list(self, call: Call, prefix: str, everything: set[str], whole: Listing) -> None:
        """Add this folder's files, and those of the repositories in it."""
        listing = None
        try:
            repository = await Repository.at(call, prefix)
            # A folder that its repository ignores whole is a workspace without one.
            if repository and (prefix or not await repository.ignored(call, ["."])):
                listing = await repository.working_tree(call, everything)
                self.repositories[prefix] = repository
        except Failure as failure:
            if failure.reason != "unreadable":
                raise
            self.refusal = failure
        if listing is None:
            files = {path for path in everything if path.startswith(prefix)}
            folders = {f for path in files for f in ancestors(path) if len(f) >= len(prefix)}
            marked = await self._marked(call, folders)
            tops = tuple(f"{f}/" for f in marked if marked.isdisjoint(ancestors(f)))
            others = {path for path in files if not path.startswith(tops)}
            listing = Listing({}, others, dict.fromkeys(tops))
        whole.ids |= listing.ids
        whole.others |= listing.others
        marked = await self._marked(call, [nested[:-1] for nested in listing.nested])
        for nested in listing.nested:
            if nested[:-1] in marked and not nested.startswith(self._foreign):
                await self._list(call, nested, everything, whole)

    async def _marked(self, call: Call, folders: Collection[str]) -> set[str]:
        """Those of these folders that are repositories."""
        marks = [call.locate(f"{folder}/.git") for folder in folders]
        kinds = await call.place.kinds(marks) if marks else []
        return {folder for folder, kind in zip(folders, kinds, strict=True) if kind}

    async def _find_foreign(self, call: Call, everything: set[str]) -> tuple[str, ...]:
        pointers = [path for path in everything if path.endswith("/.git")]
        foreign = [
            path.removesuffix(".git")
            async for path, data in read_files(call, pointers, lambda _: 4096)
            if _WORKTREE.fullmatch(data or b"")
        ]
        for folder in vars(call.host.folders).values():
            with suppress(ValueError):
                foreign.append(f"{folder.resolve().relative_to(call.workspace).as_posix()}/")
        return tuple(foreign)

    async def _read(
        self, call: Call, kinds: FileKinds, paths: set[str], touched: set[str]
    ) -> dict[str, str]:
        limits = call.config.limits
        self.blobs.limit = limits.max_history_bytes

        def limit_of(path: str) -> int:
            is_wanted = kinds.claim(name_of(path)) or is_read_by_servers(kinds, path)
            return (
                limits.max_file_bytes if is_wanted else min(_MAX_DATA_BYTES, limits.max_file_bytes)
            )

        ids = {path: LINK + self.links[path] for path in paths & self.links.keys()}
        async for path, data in read_files(call, sorted(paths - ids.keys()), limit_of):
            if data is not None:
                ids[path] = self.blobs.put(data, is_code=is_read_by_servers(kinds, path))
                if len(ids) % _MAX_READ_ONE_BY_ONE == 0:
                    await self._store.flush()
            elif (old := self.now.get(path) or "").startswith(UNREAD) and path not in touched:
                ids[path] = old
            else:
                ids[path] = UNREAD + secrets.token_hex(8)
        return ids

    def _count(self, paths: Iterable[str], step: int) -> None:
        for parent, count in Counter(path.rpartition("/")[0] for path in paths).items():
            for folder in ancestors(f"{parent}/."):
                self.folders[folder] += step * count
