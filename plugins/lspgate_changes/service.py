"""What other plugins may ask of a workspace's changes."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager

from lspgate.api import (
    Call,
    ChangeReport,
    ChangeSet,
    Diagnostic,
    Failure,
    PathChange,
    Snapshot,
    Verdict,
    servers_of,
)
from lspgate.api.changes import Unsaved
from lspgate_changes.blame.assessment import Assessment, batches
from lspgate_changes.blame.reports import Outdated, Reports
from lspgate_changes.history.log import Run
from lspgate_changes.own_edits import claimed, note_told
from lspgate_changes.report import describe
from lspgate_changes.review import MAX_PASSES, RESTLESS
from lspgate_changes.what_if import foresee
from lspgate_changes.workspace import Moment, Workspace
from lspgate_changes.workspaces import Workspaces


class Service:
    """Implements `lspgate.api.Changes`."""

    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces

    async def snapshot(self, call: Call) -> Snapshot:
        return (await self._workspaces.of(call).look(call)).now

    async def merge_base(self, call: Call, ref: str = "HEAD") -> Snapshot | None:
        workspace = self._workspaces.of(call)
        if workspace.is_loaded and workspace.tracker.refusal:
            await workspace.update(call, rescan=True)  # No journal tells that git has been mended.
        await workspace.look(call)
        if refusal := workspace.tracker.refusal:
            raise Failure(refusal.reason, refusal.message)
        return await workspace.commits.merge_base(call, ref)

    async def content(self, call: Call, snapshot: Snapshot, file: str) -> bytes | None:
        id = snapshot.get(file)
        blobs = self._workspaces.of(call).tracker.blobs
        return b"" if id is None else (await blobs.read(call, [(file, id)])).get(id)

    async def judge(
        self, call: Call, baseline: Snapshot, skip: Callable[[str], bool] = lambda _: False
    ) -> ChangeReport:
        async def one_pass(call: Call) -> ChangeReport:
            workspace = self._workspaces.of(call)
            report = await _judge(workspace, await workspace.look(call), baseline, skip)
            if not await servers_of(call).confirm(call):
                raise Outdated
            return report

        return await _until_settled(call, one_pass)

    def own_edit(self, call: Call, files: Sequence[str]) -> AbstractAsyncContextManager[None]:
        self._workspaces.visit(call)
        return claimed(self._workspaces.of(call), call, files)

    async def judge_own(self, call: Call, before: Snapshot, files: Sequence[str]) -> ChangeReport:
        workspace = self._workspaces.of(call)

        async def one_pass(call: Call) -> ChangeReport:
            # Made anew for each pass, or what others changed meanwhile would count as this edit's.
            moment = await workspace.look(call)
            baseline = moment.now.with_ids({file: before.get(file) for file in files})
            return await _judge(workspace, moment, baseline, lambda _: False, count_fixed=True)

        report = await _until_settled(call, one_pass)
        note_told(workspace, report)
        return report

    async def what_if(self, call: Call, files: Unsaved) -> ChangeReport:
        return await _until_settled(call, lambda c: foresee(self._workspaces.of(c), c, files))

    async def describe(
        self, call: Call, found: Sequence[Diagnostic], limit: int, files: Unsaved | None = None
    ) -> list[str]:
        return await describe(call, found, limit, unsaved=files)


async def _until_settled(
    call: Call, one_pass: Callable[[Call], Awaitable[ChangeReport]]
) -> ChangeReport:
    for _ in range(MAX_PASSES):
        try:
            return await one_pass(call)
        except Outdated:
            call = call.renewed()
    raise Failure("no-response", RESTLESS)


async def _judge(
    workspace: Workspace,
    moment: Moment,
    baseline: Snapshot,
    skip: Callable[[str], bool],
    count_fixed: bool = False,
) -> ChangeReport:
    call = moment.call
    rows = await _real_changes(workspace, call, baseline.changes_to(moment.now))
    baseline, now = moment.now.before(rows), moment.now
    assessment = Assessment(Reports(workspace, moment), baseline, [Run(baseline, now)], now)
    paths = [path for path in await assessment.scope() if not skip(path)]
    verdicts: list[Verdict] = []
    new, fixed = [], dict[str, int]()
    for some in batches(paths):
        if len(verdicts) > len(some):
            call.progress(f"Checked {len(verdicts):,} of {len(paths):,} affected files…")
        verdicts += (checked := await assessment.verdicts(some))
        new += await assessment.brought(checked)
        fixed |= await assessment.between(baseline, now).fixed(checked) if count_fixed else {}
    later = await workspace.look(call.renewed())
    since = await moment.graph.impact(call, now, later.now)
    if later.environment != moment.environment or any(path in since for path in paths):
        raise Outdated
    return ChangeReport(ChangeSet(rows), verdicts, new, rest="clean", fixed=sum(fixed.values()))


async def _real_changes(
    workspace: Workspace, call: Call, rows: Sequence[PathChange]
) -> list[PathChange]:
    """git may keep other line ends than the disk, so a file that was only touched has a new id."""
    blobs = workspace.tracker.blobs
    stored = await blobs.at_hand(row.new_id for row in rows if row.old_id)
    plain = {id: data.replace(b"\r\n", b"\n") for id, data in stored.items() if b"\r\n" in data}
    suspects = [row for row in rows if row.old_id and row.new_id in plain]
    old = await blobs.read(call, [(row.old_path, row.old_id) for row in suspects])
    same = {row for row in suspects if old.get(row.old_id or "") == plain[row.new_id or ""]}
    return [row for row in rows if row not in same]
