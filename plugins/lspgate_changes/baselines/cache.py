"""The servers' verdicts in one environment, by snapshot."""

from collections.abc import Sequence

from lspgate.api import Call, Snapshot, Verdict
from lspgate.api.recent import Recent
from lspgate_changes.impact.graph import Graph

_SNAPSHOTS = 48
_NEIGHBOURS = 2
"""How many other snapshots are tried for a file. Each costs a walk of the graph."""
_LASTING = ("unconfirmed", "unsupported-language")
"""The failures that asking again would not mend."""


class Cache:
    def __init__(self) -> None:
        self._reports: Recent[Snapshot, dict[str, Verdict]] = Recent(_SNAPSHOTS)

    def put(self, snapshot: Snapshot, verdict: Verdict) -> None:
        if all(gap.reason in _LASTING for gap in verdict.gaps):
            self._report(snapshot)[verdict.file] = verdict

    async def get(
        self, call: Call, graph: Graph, snapshot: Snapshot, paths: Sequence[str]
    ) -> dict[str, Verdict]:
        """Those of this snapshot, and those of others that the graph proves to hold for it."""
        own = self._report(snapshot)
        tries = {path: _NEIGHBOURS for path in paths if path not in own}
        others = [
            (other, report, usable)
            for other, report in self._reports.latest()
            if (usable := [p for p in tries if p in report and other.get(p) == snapshot.get(p)])
        ]
        others.sort(key=lambda each: len(each[0].differing(snapshot)))
        for other, report, usable in others:
            if usable := [path for path in usable if tries[path] and path not in own]:
                impact = await graph.impact(call, other, snapshot)
                for path in usable:
                    tries[path] -= 1
                    if path not in impact:
                        own[path] = report[path]
        return {path: own[path] for path in paths if path in own}

    def _report(self, snapshot: Snapshot) -> dict[str, Verdict]:
        report = self._reports.get(snapshot)
        return self._reports.put(snapshot, {}) if report is None else report
