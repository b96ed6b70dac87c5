"""Tracing one snapshot's findings back to an earlier snapshot."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lspgate.api import Diagnostic, Finding, Snapshot, Verdict
from lspgate_changes.blame.matching import Version, match, pair_off
from lspgate_changes.blame.moves import Moves
from lspgate_changes.blame.reports import Reports

Findings = Mapping[str, Sequence[Finding]]
"""By file, as shown. A file's list is whole for each checker that is in it."""


def findings_of(verdict: Verdict) -> list[Finding]:
    """Its errors and warnings, each once."""
    parts = {found: part for part in reversed(verdict.parts) for found in part.diagnostics}
    serious = (found for found in verdict.diagnostics if found.severity in ("error", "warning"))
    return [Finding(verdict.path, found, parts[found]) for found in serious]


@dataclass
class Trace:
    """A finding that is in neither table is new."""

    earlier: dict[Diagnostic, Diagnostic] = field(default_factory=dict)
    """The same finding in the old snapshot."""
    unknown_reasons: dict[Diagnostic, str] = field(default_factory=dict)
    """Why no baseline could be had for it."""
    baselines: dict[str, list[Finding]] = field(default_factory=dict)
    """The old snapshot's findings in the files that `earlier` names."""


class Comparison:
    def __init__(self, reports: Reports, old: Snapshot, new: Snapshot) -> None:
        self._reports = reports
        self._old, self._new = old, new
        self._call, self._blobs = reports.moment.call, reports.workspace.tracker.blobs
        self._matches = reports.workspace.matches
        self.moves = Moves(self._call, self._blobs, old, new)
        self._moved: dict[Diagnostic, Diagnostic] = {}
        """The findings that went to another file. Each can have gone to only one."""

    async def trace(self, findings: Findings) -> Trace:
        """Only files with findings need a baseline."""
        findings = {path: own for path, own in findings.items() if own}
        if self._old == self._new:
            same = {f.diagnostic: f.diagnostic for own in findings.values() for f in own}
            return Trace(same, {}, {path: list(own) for path, own in findings.items()})
        trace = Trace()
        origins = {path: origin for path in findings if (origin := await self.moves.origin(path))}
        bases = await self._baselines({origins[path]: findings[path] for path in origins})
        for path, origin in origins.items():
            trace.baselines[origin] = findings_of(bases[origin])
            pairs = await self._match(origin, trace.baselines[origin], path, findings[path])
            trace.earlier |= pairs
            for found in findings[path]:
                if found.diagnostic not in pairs and (why := _lack(bases[origin], found)):
                    trace.unknown_reasons[found.diagnostic] = why
        await self._trace_moved_lines(findings, trace)
        return trace

    async def fixed(self, verdicts: Sequence[Verdict]) -> dict[str, int]:
        """How many errors each file has lost, as far as verdicts at hand show it."""
        present = {verdict.file: verdict for verdict in verdicts if not verdict.gaps}
        known = await self._reports.cached(self._old, [p for p in present if self._old.get(p)])
        changed = [p for p in present if self._old.get(p) and self._old.get(p) != self._new.get(p)]
        files = await self._blobs.files(self._call, self._old, changed)
        counts = {}
        for path in known.keys() | files.keys():
            parts = [*known[path].parts] if path in known else []
            parts += await self._reports.other_parts(files[path]) if path in files else []
            errors = [d for part in parts for d in part.diagnostics if d.severity == "error"]
            if not errors:
                continue
            old, new = await self._texts(self._old, [path]), await self._texts(self._new, [path])
            before = Version(old.get(path, ()), list(dict.fromkeys(errors)))
            after = Version(new.get(path, ()), present[path].diagnostics)
            gone = set(before.findings) - set(match(before, after, lambda _: True).values())
            if gone and path in files and len(self.moves.rows) > 1:
                gained_by = (await self.moves.lines()).gained_by
                gone = {found for found in gone if before.line(found) not in gained_by}
            counts[path] = len(gone)
        return counts

    async def _match(
        self, origin: str, earlier: Sequence[Finding], path: str, present: Sequence[Finding]
    ) -> dict[Diagnostic, Diagnostic]:
        """Remembered, since each step of a conversation asks again about all that it has edited."""
        was, found = tuple(_plain(earlier)), tuple(_plain(present))
        key, known = (self._old.get(origin), self._new.get(path), was, found), self._matches
        if (pairs := known.get(key) if was else {}) is not None:
            return pairs
        old, new = await self._texts(self._old, [origin]), await self._texts(self._new, [path])
        before, after = Version(old.get(origin, ()), was), Version(new.get(path, ()), found)
        if len(pairs := match(before, after)) < min(len(was), len(found)):
            return match(before, after, (await self.moves.lines()).is_renamed)
        return known.put(key, pairs)

    async def _trace_moved_lines(self, findings: Findings, trace: Trace) -> None:
        """A finding whose line left another file, and had it there, has only moved."""
        loose = [f for own in findings.values() for f in own if f.diagnostic not in trace.earlier]
        if not loose or len(self.moves.rows) < 2:
            return
        new = await self._texts(self._new, {found.diagnostic.file for found in loose})
        if not (loose := [found for found in loose if found.diagnostic.file in new]):
            return
        lines = await self.moves.lines()

        def text(found: Diagnostic, side: Mapping[str, Sequence[str]] = new) -> str:
            return Version(side.get(found.file, ()), ()).line(found)

        sources: dict[str, list[Finding]] = {}
        for found in loose:
            if text(found.diagnostic) in lines.gained.get(found.diagnostic.file, ()):
                for source in lines.lost_by.get(text(found.diagnostic), ()):
                    sources.setdefault(source, []).append(found)
        bases, old = await self._baselines(sources), await self._texts(self._old, sources)
        left = []
        for source, arrived in sources.items():
            own = trace.baselines.setdefault(source, [])
            own += [f for f in findings_of(bases[source]) if f.diagnostic not in _plain(own)]
            left += [d for d in _plain(own) if text(d, old) in lines.lost[source]]
            for found in arrived:
                if why := _lack(bases[source], found):
                    trace.unknown_reasons[found.diagnostic] = why
        arrivals = list(dict.fromkeys(_plain([f for own in sources.values() for f in own])))
        known = trace.earlier | self._moved
        same = pair_off(
            left,
            arrivals,
            lambda d: (text(d, old), d.message),
            lambda d: (text(d), d.message),
            known,
        )
        self._moved |= same | pair_off(left, arrivals, lambda d: text(d, old), text, known | same)
        for moved in self._moved.keys() & arrivals:
            trace.earlier[moved] = self._moved[moved]
            trace.unknown_reasons.pop(moved, None)

    async def _baselines(self, wanted: Findings) -> dict[str, Verdict]:
        """The old verdict of each file, from the kinds of checker that gave these findings."""
        served = [path for path, own in wanted.items() if any(f.part.language_server for f in own)]
        ruled = [
            path for path, own in wanted.items() if any(not f.part.language_server for f in own)
        ]
        verdicts = await self._reports.past(self._old, served)
        unsaved = [path for path in served if _needs_disk(verdicts[path], wanted[path])]
        verdicts |= await self._reports.past_on_disk(self._old, unsaved)
        files = await self._blobs.files(self._call, self._old, ruled)
        for path in wanted:
            verdict = verdicts.get(path) or Verdict(self._call.locate(path), path, None)
            parts = await self._reports.other_parts(files[path]) if path in files else []
            digest = files[path].digest if path in files else verdict.digest
            verdicts[path] = replace(verdict, digest=digest, parts=[*verdict.parts, *parts])
        return verdicts

    async def _texts(self, snapshot: Snapshot, paths: Collection[str]) -> dict[str, Sequence[str]]:
        """The lines of those that differ. The others need none, since each line is where it was."""
        changed = [path for path in paths if self._old.get(path) != self._new.get(path)]
        files = await self._blobs.files(self._call, snapshot, changed)
        return {path: file.lines for path, file in files.items()}


def _plain(findings: Sequence[Finding]) -> list[Diagnostic]:
    return [found.diagnostic for found in findings]


def _needs_disk(baseline: Verdict, present: Sequence[Finding]) -> bool:
    """A replica is costly, so one is made only for a checker that has a finding to trace."""
    ids = {p.server_id for p in baseline.parts if p.failure and p.failure.data.get("needs_disk")}
    return any(found.part.server_id in ids for found in present)


def _lack(baseline: Verdict, found: Finding) -> str | None:
    """Why this baseline cannot show that the finding is new."""
    if not found.part.language_server:
        return None if baseline.digest else "The file's earlier content is not known."
    if any(p.server_id == found.part.server_id and not p.failure for p in baseline.parts):
        return None
    causes = [failure.message for failure in baseline.failures]
    return [*causes, f"{found.part.server_id} did not check the file before."][0]
