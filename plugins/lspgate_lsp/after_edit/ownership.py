"""Which findings a conversation answers for, across all of its edits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lspgate.api import Call, Diagnostic, FileChange, Finding
from lspgate_lsp.after_edit.comparison import Comparison, Outcome, findings_of
from lspgate_lsp.after_edit.matching import match
from lspgate_lsp.fleet import Fleet


@dataclass
class Trail:
    """Some of each file's findings, followed through the file's later versions."""

    files: dict[str, tuple[Sequence[str], list[Diagnostic]]] = field(default_factory=dict)

    def follow(self, outcome: Outcome) -> tuple[set[Diagnostic], list[Diagnostic]]:
        """Those that are still there, as they are now, and those that are gone."""
        lines, earlier = self.files.get(outcome.verdict.path, ((), []))
        present = [found.diagnostic for found in findings_of(outcome.verdict)] if earlier else []
        others, gone = match(lines, earlier, outcome.lines, present)
        return set(present) - set(others), gone

    def keep(self, outcome: Outcome, found: Sequence[Diagnostic]) -> None:
        self.files[outcome.verdict.path] = outcome.lines, sorted(found, key=Diagnostic.rank)
        if not found:
            del self.files[outcome.verdict.path]

    def move(self, changes: Sequence[FileChange]) -> None:
        for change in changes:
            if change.renamed_from in self.files:
                self.files[change.path] = self.files[change.renamed_from]
        for change in changes:
            if change.deleted:
                self.files.pop(change.path, None)


class Ownership:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._origins: dict[str, FileChange] = {}
        self.trail = Trail()

    def note(self, changes: Sequence[FileChange]) -> None:
        self.trail.move(changes)
        self._origins = merged(list(self._origins.values()), changes)

    async def update(
        self, call: Call, changes: Sequence[FileChange], outcomes: Sequence[Outcome], shared: bool
    ) -> list[Finding]:
        """All that the conversation owns in these files now."""
        claims = {} if shared else {o.verdict.path: _claims(o) for o in outcomes if _claims(o)}
        origins = list(self._origins.values())
        if claims and set(origins) != set(changes):
            # What one edit takes away and a later one puts back is still old debt.
            suspects = [outcome for outcome in outcomes if outcome.verdict.path in claims]
            for outcome in await Comparison(self._fleet, origins).against_base(call, suspects):
                claims[outcome.verdict.path] &= {found.diagnostic for found in outcome.new}
        owned = []
        for outcome in outcomes:
            still, gone = self.trail.follow(outcome)
            own = still | claims.get(outcome.verdict.path, set())
            # A checker that failed has not shown that anything is fixed.
            self.trail.keep(outcome, [*own, *(gone if outcome.verdict.gaps else ())])
            owned += [found for found in findings_of(outcome.verdict) if found.diagnostic in own]
        return owned


def merged(earlier: Sequence[FileChange], later: Sequence[FileChange]) -> dict[str, FileChange]:
    """Two changes in a row as one, from the earlier base."""
    first = {change.path: change for change in earlier}
    both = dict(first)
    for change in later:
        origin = first.get(change.path) or first.get(change.renamed_from or "")
        if origin and origin.path != change.path:
            source = origin.renamed_from or origin.path if origin.before is not None else None
            origin = replace(origin, path=change.path, renamed_from=source)
        both[change.path] = replace(origin, deleted=change.deleted) if origin else change
    return both


def _claims(outcome: Outcome) -> set[Diagnostic]:
    return {f.diagnostic for f in outcome.new if not f.may_be_older and not f.part.stand_in}
