"""What the changes brought that an author has yet to hear of.

They are divided wherever it has heard how things stood, and each part has a baseline of its own.
Against one baseline for all, an error that was told as fixed could return unheard.
"""

from collections.abc import Collection, Iterator, Sequence

from lspgate.api import Finding, Verdict
from lspgate_changes.blame.assessment import Assessment
from lspgate_changes.blame.reports import Reports
from lspgate_changes.history.log import Log, Run


class Untold:
    def __init__(
        self, reports: Reports, log: Log, authors: set[str], positions: Collection[int]
    ) -> None:
        now = self._now = reports.moment.now

        def runs_of(part: set[int]) -> list[Run]:
            return log.runs(now, authors, lambda entry: entry.seq in part)

        parts = filter(None, map(runs_of, _divide(log, authors, set(positions))))
        self._parts = [Assessment(reports, runs[0].before, runs, now) for runs in parts][::-1]
        self._before_last = log.snapshot(now, max(positions, default=log.position + 1) - 1)
        self.edited = sorted({p for part in self._parts for p in part.checkable(part.changed)})

    async def scope(self) -> list[str]:
        return list({path: None for part in self._parts for path in await part.scope()})

    async def brought(self, verdicts: Sequence[Verdict]) -> list[Finding]:
        found = {f.diagnostic: f for part in self._parts for f in await part.brought(verdicts)}
        return list(found.values())

    async def fixed(self, verdicts: Sequence[Verdict]) -> dict[str, int]:
        """Since the last change alone."""
        return await self._parts[0].between(self._before_last, self._now).fixed(verdicts)


def _divide(log: Log, authors: set[str], positions: set[int]) -> Iterator[set[int]]:
    part: set[int] = set()
    for entry in log.since(min(positions, default=log.position + 1) - 1):
        is_untold = entry.seq in positions
        part |= {entry.seq} if is_untold else set()
        is_told = entry.answered or not (is_untold or authors.isdisjoint(entry.changes.authors))
        if part and (is_told or entry.seq == log.position):
            yield part
            part = set()
