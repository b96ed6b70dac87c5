"""Verdicts for any snapshot, each in the cheapest way that is proved to give the true one."""

from collections.abc import Collection, Sequence

from lspgate.api import CheckerResult, Failure, Snapshot, SourceFile, Verdict, servers_of
from lspgate_changes.baselines.cache import Cache
from lspgate_changes.baselines.replica import Replica
from lspgate_changes.tree.blobs import has_content
from lspgate_changes.tree.reading import name_of
from lspgate_changes.tree.tracker import is_read_by_servers
from lspgate_changes.workspace import Moment, Workspace

MAX_OVERLAYS = 100
_MAX_ATTEMPTS = 3


class Outdated(Exception):
    """The workspace has moved on in a way that matters to the question."""


class Reports:
    """Serves one pass over the files, in one environment."""

    def __init__(
        self, workspace: Workspace, moment: Moment, imagined: Snapshot | None = None
    ) -> None:
        """The verdicts of an `imagined` snapshot serve this pass alone."""
        self.workspace = workspace
        self.moment = moment
        """The latest look at the workspace."""
        self.graph = moment.graph
        self._shared, self._own = workspace.cache(moment.environment), Cache()
        self._imagined = imagined
        self._given_up: dict[str | None, Failure] = {}
        """By language, so that a server that does not answer is waited for once."""

    async def cached(self, snapshot: Snapshot, paths: Sequence[str]) -> dict[str, Verdict]:
        return await self._cache(snapshot).get(self.moment.call, self.graph, snapshot, paths)

    async def present(self, snapshot: Snapshot, paths: Sequence[str]) -> dict[str, Verdict]:
        """The servers' verdicts on the disk. Raises `Outdated` if those are not this snapshot's."""
        found = await self.cached(snapshot, paths)
        missing = [path for path in paths if path not in found]
        if missing:
            impact = await self.graph.impact(self.moment.call, snapshot, self.moment.now)
            if any(path in impact for path in missing):
                raise Outdated
            found |= await self._ask(snapshot, missing, ())
        if len(found) < len(paths):
            raise Outdated
        return found

    async def past(self, snapshot: Snapshot, paths: Sequence[str]) -> dict[str, Verdict]:
        """The servers' verdicts on files of any snapshot. One that cannot be had has a failure."""
        found = await self.cached(snapshot, paths)
        for _ in range(_MAX_ATTEMPTS):
            missing = [path for path in paths if path not in found]
            if not missing:
                break
            call, now = self.moment.call, self.moment.now
            overlays = await self._overlays(snapshot, missing)
            overlaid = now.with_ids({path: snapshot.get(path) for path in overlays})
            beyond = await self.graph.impact(call, overlaid, snapshot)
            if near := [path for path in missing if path not in beyond]:
                found |= await self._ask(snapshot, near, list(overlays.values()))
            if far := [path for path in missing if path in beyond or _needs_disk(found.get(path))]:
                found |= await self._replicate(snapshot, far)
        if len(found) < len(paths):
            raise Outdated
        return found

    async def past_on_disk(self, snapshot: Snapshot, paths: Sequence[str]) -> dict[str, Verdict]:
        """The same, with the checkers that could not take overlays."""
        return await self._replicate(snapshot, paths) if paths else {}

    async def other_parts(self, file: SourceFile) -> list[CheckerResult]:
        """What the sources beside the servers say of any content. They see one file at a time."""
        call = self.moment.call
        parts = [await each.examine(call, file) for each in call.host.collect("lspgate_source")]
        return [part for part in parts if part]

    async def _overlays(self, snapshot: Snapshot, asked: Collection[str]) -> dict[str, SourceFile]:
        """An overlay can change a source that is there, but not hide one or bring one back."""
        kinds, now = self.graph.kinds, self.moment.now
        families = set(map(self.graph.family, asked)) - {None}
        paths = [
            path
            for path in now.differing(snapshot)
            if path in asked or self.graph.family(path) in families
            if has_content(now.get(path)) and not kinds.needs_disk(name_of(path))
            if len(self.workspace.tracker.names_of(path)) == 1  # A link would show today's text.
            if not (kinds.configures(name_of(path)) and self.graph.family(path))
        ]
        paths = [path for path in paths if path in asked] if len(paths) > MAX_OVERLAYS else paths
        return await self.workspace.tracker.blobs.files(self.moment.call, snapshot, paths)

    async def _ask(
        self, snapshot: Snapshot, paths: Sequence[str], overlays: Sequence[SourceFile]
    ) -> dict[str, Verdict]:
        """Leaving out the files that a write in the meantime may have reached."""
        began, family = self.moment, self.graph.family
        call = began.call
        found = {
            p: self._failed(p, self._given_up[family(p)])
            for p in paths
            if family(p) in self._given_up
        }
        wanted = [call.locate(path) for path in paths if path not in found]
        verdicts = await servers_of(call).server_verdicts(call, wanted, overlays)
        later = self.moment = await self.workspace.look(call.renewed())
        tracker = self.workspace.tracker
        touched = tracker.touched_since(call, began.journal, began.cursor)
        if touched is None or later.environment != began.environment:
            raise Outdated
        touched = {
            p
            for p in touched
            if p not in tracker.ignored or is_read_by_servers(self.graph.kinds, p)
        }
        moved = await self.graph.impact(call, began.now, later.now) if touched else ()
        reached = await self.graph.impact_of_writing(call, touched) if touched else ()
        for verdict in verdicts:
            if verdict.file not in reached and verdict.file not in moved:
                self._cache(snapshot).put(snapshot, verdict)
                found[verdict.file] = verdict
                for gap in verdict.gaps:
                    if gap.reason == "no-response" and family(verdict.file):
                        self._given_up[family(verdict.file)] = gap
        return found

    async def _replicate(self, snapshot: Snapshot, paths: Sequence[str]) -> dict[str, Verdict]:
        call, now = self.moment.call, self.moment.now
        live = await self.present(now, [path for path in paths if has_content(now.get(path))])

        async def work(replica: Replica) -> dict[str, Verdict]:
            # It proves itself on the present first, which shows a dependency that it cannot reach.
            differs = Failure(
                "incomplete", "A copy of the project does not give the same findings."
            )
            failures = dict.fromkeys(await replica.distrusted(now, live), differs)
            lost = await self.graph.impact(call, await replica.show(snapshot), snapshot)
            gone = Failure("incomplete", "Some of the earlier content is not kept.")
            failures |= {path: gone for path in paths if path in lost}
            found = await replica.verdicts([path for path in paths if path not in failures])
            for verdict in found.values():
                self._cache(snapshot).put(snapshot, verdict)
            return found | {path: self._failed(path, why) for path, why in failures.items()}

        workspace = self.workspace
        try:
            return await workspace.replica.use(
                call, workspace.tracker, self.moment.environment, work
            )
        except Failure as failure:
            if failure.reason in ("not-authorized", "bad-config"):
                raise
            return {path: self._failed(path, failure) for path in paths}

    def _cache(self, snapshot: Snapshot) -> Cache:
        return self._own if snapshot == self._imagined else self._shared

    def _failed(self, path: str, failure: Failure) -> Verdict:
        return Verdict(self.moment.call.locate(path), path, None, failure=failure)


def _needs_disk(verdict: Verdict | None) -> bool:
    """Whether one of its servers could not be given an overlay."""
    return verdict is not None and any(gap.data.get("needs_disk") for gap in verdict.gaps)
