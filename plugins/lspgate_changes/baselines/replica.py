"""A copy of the workspace with servers of its own, which is moved from snapshot to snapshot.

It gives the baselines that no overlay can: where a file came, went or configures, and where the
server reads only the disk.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lspgate.api import Failure, Journal, Snapshot, Verdict, servers_of
from lspgate.api.changes import LINK
from lspgate_changes.baselines.files import Folder
from lspgate_changes.baselines.libraries import Libraries, find_libraries, repoint, repoint_link
from lspgate_changes.baselines.replica_place import ReplicaPlace
from lspgate_changes.tree.reading import ancestors, name_of, read_files
from lspgate_changes.tree.tracker import Tracker, is_read_by_servers

_UNSURE = "unsure"
"""The id of a copy that was made while its file was being written."""
_MAX_IGNORED_DATA = 2000


@dataclass
class Replica:
    folder: Folder
    tracker: Tracker
    environment: Hashable = None
    """What it was made for. None while it is not whole."""
    shown: Snapshot = field(default_factory=lambda: Snapshot({}))
    journals: dict[str, Journal] = field(default_factory=dict)
    libraries: Libraries = field(default_factory=Libraries)
    linked: set[str] = field(default_factory=set)
    """Its libraries and ignored links. Writing below one would reach the workspace."""
    proved: set[str] = field(default_factory=set)
    """The files for which it has given the workspace's own findings."""

    @property
    def place(self) -> ReplicaPlace:
        return ReplicaPlace(self.folder.call.place, self.journals, self.folder.root, self.libraries)

    async def fill(self, environment: Hashable) -> None:
        """Make the empty folder a copy of the present."""
        folder, tracker, call = self.folder, self.tracker, self.folder.call
        now, journal, cursor, links = tracker.now, tracker.journal, tracker.cursor, tracker.links
        kinds, ignored = servers_of(call).kinds(call), set(tracker.ignored)
        libraries = await find_libraries(call, folder.root, links)
        self.libraries = Libraries(venv=libraries.venv, venvs=libraries.venvs)
        self.linked = {*libraries.folders, *(link for link in links if not now.get(link))}
        if len(ignored) > _MAX_IGNORED_DATA:
            ignored = {path for path in ignored if is_read_by_servers(kinds, path)}
        paths = {*ignored, *(path for path, _ in now.items())} - links.keys()
        paths = set(filter(self._is_own, paths))
        copied = await self._within_limit(paths)
        configuration = [path for path in copied if kinds.configures(name_of(path))]
        texts = read_files(call, configuration, lambda _: call.config.limits.max_file_bytes)
        files = {p: self._repointed(p, data) async for p, data in texts if data is not None}
        targets = {path: call.locate(path) for path in paths - copied}
        for link in filter(self._is_own, links.keys() - set(libraries.folders)):
            targets[link] = repoint_link(call, folder.root, call.locate(link), links[link])
        await folder.copy(copied - files.keys())
        await folder.write(files | libraries.files, targets | libraries.links)
        touched = tracker.touched_since(call, await call.renewed().journal(), cursor)
        if touched is None or tracker.journal is not journal:
            raise Failure("incomplete", "The files changed while they were copied. Ask again.")
        self.shown = now.with_ids({path: _UNSURE for path in touched if now.get(path)})
        self.journals[folder.root] = own = Journal(folder.root, map(self._located, paths))
        own.links = set(map(self._located, links))
        self.environment = environment

    async def distrusted(self, now: Snapshot, live: Mapping[str, Verdict]) -> set[str]:
        """Check the present in the replica. Returns the files whose findings differ."""
        kinds = servers_of(self.folder.call).kinds(self.folder.call)
        # Going back over a change of configuration would restart its server twice for each batch.
        if self.proved and any(kinds.configures(name_of(p)) for p in self.shown.differing(now)):
            return set()
        if paths := [path for path in live if path not in self.proved]:
            await self.show(now)
            found = await self.verdicts(paths)
            self.proved |= {path for path in paths if _outline(found[path]) == _outline(live[path])}
        return live.keys() - self.proved

    async def show(self, snapshot: Snapshot) -> Snapshot:
        """Write what differs. Returns what it then holds, which lacks content that is lost."""
        folder, call, old = self.folder, self.folder.call, self.shown
        wanted = {p: snapshot.get(p) for p in old.differing(snapshot) if self._is_own(p)}
        contents = await self.tracker.blobs.read(call, wanted.items())
        files = {p: self._repointed(p, contents[id]) for p, id in wanted.items() if id in contents}
        links = {
            path: repoint_link(call, folder.root, call.locate(path), id.removeprefix(LINK))
            for path, id in wanted.items()
            if id and id.startswith(LINK)
        }
        environment, self.environment = self.environment, None
        await folder.remove([path for path in wanted if old.get(path)])
        await folder.write(files, links)
        written = {p: id if p in files or p in links else None for p, id in wanted.items()}
        self.environment, self.shown = environment, old.with_ids(written)
        journal = self.journals[folder.root]
        for path in wanted:
            journal.record(self._located(path), exists=path in files)
            if path in links or (old.get(path) or "").startswith(LINK):
                journal.record_link(self._located(path), exists=path in links)
                journal.record_packages()
        return self.shown

    async def verdicts(self, paths: Sequence[str]) -> dict[str, Verdict]:
        """In the workspace's spelling."""
        live, root = self.folder.call, self.folder.root
        call = replace(live.renewed(), place=self.place)
        found = {}
        for verdict in await servers_of(live).server_verdicts(call, list(map(call.locate, paths))):
            parts = []
            for part in verdict.parts:
                messages = ((d, d.message.replace(root, live.place.root)) for d in part.diagnostics)
                parts.append(
                    replace(part, diagnostics=[replace(d, message=m) for d, m in messages])
                )
            found[verdict.file] = replace(verdict, path=live.locate(verdict.file), parts=parts)
        return found

    def _located(self, path: str) -> str:
        return f"{self.folder.root}/{path}"

    def _is_own(self, path: str) -> bool:
        return self.linked.isdisjoint(ancestors(path))

    async def _within_limit(self, paths: Collection[str]) -> set[str]:
        """The files to copy. Data that does not fit is linked instead."""
        call, sizes = self.folder.call, await self.folder.kibibytes(paths)
        kinds, limits = servers_of(call).kinds(call), call.config.limits
        copied = {path for path in paths if is_read_by_servers(kinds, path)}
        room = limits.max_replica_bytes // 1024 - sum(sizes.get(path, 0) for path in copied)
        if room < 0:
            way = "Raise `max_replica_bytes` under [limits]."
            raise Failure("incomplete", f"The project's code is too large to copy. {way}")
        for path in sorted(set(paths) - copied, key=lambda path: sizes.get(path, 0)):
            room -= (size := sizes.get(path, 0))
            if room >= 0 and size * 1024 <= limits.max_file_bytes:
                copied.add(path)
        return copied

    def _repointed(self, path: str, data: bytes) -> bytes:
        """Configuration may name the workspace, as compile_commands.json does."""
        call = self.folder.call
        configures = servers_of(call).kinds(call).configures(name_of(path))
        return repoint(call, self.folder.root, data) if configures else data


def _outline(verdict: Verdict) -> object:
    found = {(d.line, d.source, d.code) for d in verdict.diagnostics if d.severity != "hint"}
    return found, [failure.reason for failure in verdict.gaps]
