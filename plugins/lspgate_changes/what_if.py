"""What a change would break, judged as if it had been made, on a snapshot that is only imagined."""

from collections.abc import Mapping

from lspgate.api import Call, ChangeReport, ChangeSet, Failure, Verdict
from lspgate.api.journal import PACKAGE_FOLDERS, UNTRACKED_FOLDERS
from lspgate_changes.blame.assessment import Assessment, batches
from lspgate_changes.blame.reports import MAX_OVERLAYS, Outdated, Reports
from lspgate_changes.history.log import Run
from lspgate_changes.tree.blobs import blob_id
from lspgate_changes.tree.tracker import is_read_by_servers
from lspgate_changes.workspace import Moment, Workspace


async def foresee(
    workspace: Workspace, call: Call, files: Mapping[str, bytes | None]
) -> ChangeReport:
    moment = await workspace.look(call)
    apart = await _untracked(moment, list(files))
    contents = {call.show(path): data for path, data in files.items() if path not in apart}
    now = moment.now
    then = now.with_ids({p: None if d is None else blob_id(d) for p, d in contents.items()})
    reports = Reports(workspace, moment, imagined=then if then != now else None)
    assessment = Assessment(reports, now, [Run(now, then)], then)
    assessment.changed |= contents.keys()
    verdicts = [
        _unchecked(call, path)
        for path in apart
        if is_read_by_servers(moment.graph.kinds, call.show(path))
    ]
    new, fixed = [], 0
    with workspace.tracker.blobs.holding(data for data in contents.values() if data is not None):
        paths = list(dict.fromkeys([*assessment.checkable(contents), *await assessment.scope()]))
        # Of so many only those asked about are overlaid, so each batch would need the replica anew.
        for some in [paths] if len(contents) > MAX_OVERLAYS else batches(paths):
            if len(verdicts) > len(some):
                call.progress(f"Checked {len(verdicts):,} of {len(paths):,} affected files…")
            await reports.present(now, [path for path in some if now.get(path)])
            verdicts += (checked := await assessment.imagined(some))
            new += await assessment.brought(checked)
            fixed += sum((await assessment.between(now, then).fixed(checked)).values())
    later = await workspace.look(call.renewed())
    since = await moment.graph.impact(call, now, later.now)
    if later.environment != moment.environment or any(path in since for path in paths):
        raise Outdated
    changes = ChangeSet(now.changes_to(then))
    return ChangeReport(changes, verdicts, new, rest="clean", fixed=fixed)


async def _untracked(moment: Moment, paths: list[str]) -> list[str]:
    """Those that no snapshot can stand for: ignored by git, installed, or outside the workspace."""
    call = moment.call
    unknown = [path for path in paths if not moment.now.get(call.show(path))]
    return [
        path
        for path, kind in zip(unknown, await call.place.kinds(unknown), strict=True)
        if kind
        or not call.place.rules.contains(call.place.root, path)
        or not (PACKAGE_FOLDERS | UNTRACKED_FOLDERS).isdisjoint(call.show(path).split("/"))
    ]


def _unchecked(call: Call, path: str) -> Verdict:
    shown = call.show(path)
    cause = (
        f"git ignores {shown}, or it lies outside the workspace, so no change can be tried on it."
    )
    return Verdict(path, shown, None, failure=Failure("incomplete", f"{cause} Save it and check."))
