"""Which of the present findings some runs of changes brought. Blame is computed, never stored:

(findings now - findings at the start) & the union over the runs of (after - before)

A finding that had gone, and that another author has since written anew, is that author's.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from lspgate.api import Diagnostic, Failure, Finding, Snapshot, SourceFile, Verdict
from lspgate.api.changes import LINK
from lspgate_changes.blame.comparison import Comparison, Findings, findings_of
from lspgate_changes.blame.reports import Reports
from lspgate_changes.history.log import Run

_FIRST_BATCH, _LARGEST_BATCH = 8, 64


def batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Small at first, so that the likeliest errors are soon known."""
    start, size = 0, _FIRST_BATCH
    while start < len(paths):
        yield paths[start : start + size]
        start, size = start + size, min(2 * size, _LARGEST_BATCH)


class Assessment:
    def __init__(
        self,
        reports: Reports,
        start: Snapshot,
        runs: Sequence[Run],
        now: Snapshot,
        others: Sequence[Run] = (),
    ) -> None:
        """`others` are the runs of other authors."""
        self._others = [run for run in others if run.is_sure]
        self._reports = reports
        self._call = reports.moment.call
        self._start, self._runs, self._now = start, runs, now
        self._comparisons: dict[tuple[Snapshot, Snapshot], Comparison] = {}
        self.changed = {path for run in runs for path in run.before.differing(run.after)}
        self.unknown_reasons: dict[Diagnostic, str] = {}
        """Why each finding that may be older has no baseline."""

    def checkable(self, paths: Collection[str]) -> list[str]:
        """Those that are files now."""
        return [path for path in paths if not (self._now.get(path) or LINK).startswith(LINK)]

    async def scope(self) -> list[str]:
        """Every file that can hold such a finding, the likeliest first."""
        call, graph = self._call, self._reports.graph
        paths: dict[str, None] = {}
        for run in reversed(self._runs):
            affected = (await graph.impact(call, run.before, run.after)).files()
            paths |= dict.fromkeys([*affected, *await self._moved_on(run.after, affected)])
        if [(run.before, run.after) for run in self._runs] != [(self._start, self._now)]:
            overall = await graph.impact(call, self._start, self._now)
            paths = {path: None for path in paths if path in overall}
        return self.checkable(paths)

    async def verdicts(self, paths: Sequence[str]) -> list[Verdict]:
        """The present ones, with all sources. Other plugins hear of each that has changed."""
        call, published = self._call, self._reports.workspace.published
        served = await self._reports.present(self._now, paths)
        verdicts, fresh = [], []
        for path in paths:
            basis, verdict = published.get(path, (None, served[path]))
            if basis is not served[path] or path in self.changed:
                verdict, old = await self._with_other_parts(served[path]), verdict
                fresh += [verdict] if basis is None or verdict != old else []
                published[path] = served[path], verdict
            verdicts.append(self._unless_apart(verdict))
        if fresh:
            await call.host.notify("lspgate_verdicts", call=call.renewed(), verdicts=fresh)
        return verdicts

    async def imagined(self, paths: Sequence[str]) -> list[Verdict]:
        """The same for a snapshot that is not on disk. Nobody hears of them."""
        served = await self._reports.past(self._now, paths)
        unsaved = [p for p in paths if any(gap.data.get("needs_disk") for gap in served[p].gaps)]
        served |= await self._reports.past_on_disk(self._now, unsaved)
        return [self._unless_apart(await self._with_other_parts(served[path])) for path in paths]

    async def brought(self, verdicts: Sequence[Verdict]) -> list[Finding]:
        """The findings of these present verdicts that the runs brought."""
        present = {verdict.file: findings_of(verdict) for verdict in verdicts}
        since = await self.between(self._start, self._now).trace(present)
        suspects = [f for own in present.values() for f in own if f.diagnostic not in since.earlier]
        brought: dict[Diagnostic, Finding] = {}
        proved: set[Diagnostic] = set()
        start = end = self._now
        for run in reversed(self._runs):
            unproved = [f for f in suspects if f.diagnostic not in proved]
            if not unproved:
                break
            files = {f.diagnostic.file: present[f.diagnostic.file] for f in unproved}
            fresh = await self._fresh_in(run, files)
            # What the author took back before anyone else wrote is not its own if it returns.
            start, end = run.before, end if run.after == start else run.after
            if fresh and end not in (run.after, self._now):
                left = await self.between(end, self._now).trace(files)
                fresh = {
                    d: fresh[d] for d in fresh if d in left.earlier or d in left.unknown_reasons
                }
            for anew in await self._written_anew(run, {d.file: files[d.file] for d in fresh}):
                fresh.pop(anew, None)
            for found in unproved:
                if found.diagnostic in fresh:
                    reason = fresh[found.diagnostic] or since.unknown_reasons.get(found.diagnostic)
                    self.unknown_reasons |= {found.diagnostic: reason} if reason else {}
                    found = replace(found, may_be_older=bool(reason), shared=not run.is_sure)
                    brought[found.diagnostic] = found
                    proved |= {found.diagnostic} if run.is_sure and not reason else set()
        return list(brought.values())

    async def inherited(
        self, verdicts: Sequence[Verdict], recorded: Collection[Sequence[object]]
    ) -> list[Finding]:
        """The findings that go back to one of these errors, which were there at the start."""
        files = {error[0] for error in recorded}
        present = {v.file: findings_of(v) for v in verdicts if v.file in files}
        trace = await self.between(self._start, self._now).trace(present)
        own: set[Diagnostic] = set()
        for file, line, code, message in recorded:
            there = (found.diagnostic for found in trace.baselines.get(str(file), ()))
            alike = [d for d in there if (d.code, d.message[:200]) == (code, str(message)[:200])]
            own.update(sorted(set(alike) - own, key=lambda d: d.line != line)[:1])
        return [
            f for found in present.values() for f in found if trace.earlier.get(f.diagnostic) in own
        ]

    def between(self, old: Snapshot, new: Snapshot) -> Comparison:
        if (old, new) not in self._comparisons:
            self._comparisons[old, new] = Comparison(self._reports, old, new)
        return self._comparisons[old, new]

    async def _fresh_in(self, run: Run, present: Findings) -> dict[Diagnostic, str | None]:
        """Those of the present findings that one run brought, each with any reason to doubt it."""
        impact = (
            await self._reports.graph.impact(self._call, run.before, run.after)
            if run.after != self._now
            else None
        )
        if impact is not None:
            # A file that has changed since may hold code from one that the run did affect.
            present = {
                p: own
                for p, own in present.items()
                if p in impact or run.after.get(p) != self._now.get(p)
            }
        then = await self.between(run.after, self._now).trace(present)
        starts = [run.before]
        if run.restores:
            starts.append(await self._reports.workspace.commits.snapshot(self._call, run.restores))
        fresh: dict[Diagnostic, str | None] = dict.fromkeys(then.earlier)
        for start in starts:
            files = {then.earlier[found].file for found in fresh}
            trace = await self.between(start, run.after).trace(
                {p: then.baselines[p] for p in files}
            )
            fresh = {
                found: reason or trace.unknown_reasons.get(then.earlier[found])
                for found, reason in fresh.items()
                if then.earlier[found] not in trace.earlier
            }
        return fresh | then.unknown_reasons

    async def _written_anew(self, run: Run, present: Findings) -> list[Diagnostic]:
        """Those of the present findings that others' later edits of their files brought."""
        found = []
        for other in (other for other in self._others if other.position > run.position):
            edited = {p: present[p] for p in present if other.before.get(p) != other.after.get(p)}
            fresh = await self._fresh_in(other, edited) if edited else {}
            found += [diagnostic for diagnostic, reason in fresh.items() if not reason]
        return found

    async def _moved_on(self, after: Snapshot, paths: Sequence[str]) -> list[str]:
        """The files to which later changes took lines of these, where those may have findings."""
        changed = [path for path in paths if after.get(path) not in (None, self._now.get(path))]
        known = await self._reports.cached(after, changed)
        changed = [path for path in changed if path not in known or findings_of(known[path])]
        return await self.between(after, self._now).moves.destinations(changed) if changed else []

    def _unless_apart(self, verdict: Verdict) -> Verdict:
        """What no project includes cannot be broken from outside."""
        parts = [
            p for p in verdict.parts if not (p.failure and p.failure.data.get("outside_project"))
        ]
        is_apart = len(parts) < len(verdict.parts) and verdict.file not in self.changed
        return replace(verdict, parts=parts) if is_apart else verdict

    async def _with_other_parts(self, verdict: Verdict) -> Verdict:
        call, blobs = self._call, self._reports.workspace.tracker.blobs
        if verdict.digest is None and not verdict.is_code:
            return verdict
        try:
            id = self._now.get(verdict.file)
            data = (await blobs.at_hand([id])).get(id or "")
            if data is None:
                data = (await call.read(await call.place.admit(verdict.path))).data
            file = SourceFile.of_text(verdict.path, data)
        except Failure as failure:
            if failure.reason not in ("unreadable", "not-authorized"):
                raise
            return verdict
        parts = await self._reports.other_parts(file)
        notes = [*verdict.notes, *(note for part in parts for note in part.notes)]
        return replace(verdict, digest=file.digest, parts=[*verdict.parts, *parts], notes=notes)
