"""What a change broke or fixed, or would."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import (
    Call,
    ChangeReport,
    Diagnostic,
    Failure,
    Result,
    Snapshot,
    changes_of,
    counted,
)
from lspgate.api.changes import Unsaved
from lspgate.api.results import some_of
from lspgate_repairs.plans import Transaction, after_moves
from lspgate_repairs.staging import outcome, resolve

_SHOWN_FINDINGS = 20


@dataclass(frozen=True)
class Check:
    report: ChangeReport
    failure: Failure | None = None
    """Why there is no report."""
    unsaved: Unsaved | None = None
    """What was tried, if the change is not made yet."""

    @property
    def new(self) -> list[Diagnostic]:
        return sorted((each.diagnostic for each in self.report.new), key=Diagnostic.rank)

    @property
    def breaks(self) -> bool:
        """A stand-in's errors count: nothing else may notice, and the refusal can be forced."""
        new = (f for f in self.report.new if not (f.may_be_older or f.part.left_out))
        return any(f.diagnostic.severity == "error" for f in new)

    async def result(self, call: Call, is_applied: bool) -> Result:
        report, new = self.report, self.new
        fresh = [found for verdict in report.verdicts for found in verdict.diagnostics]
        gaps = {v.file: v.gaps[0] for v in report.verdicts if v.gaps}
        lines = []
        if new:
            verb = "brought" if is_applied else "would bring"
            lines += [f"It {verb} {counted(len(new), 'new finding')}:"]
            lines += await changes_of(call).describe(call, new, _SHOWN_FINDINGS, self.unsaved)
        if report.fixed:
            lines += [
                f"It {'fixed' if is_applied else 'would fix'} {counted(report.fixed, 'error')}."
            ]
        if self.failure:
            lines += [f"The files could not be checked: {self.failure.message}"]
        elif gaps:
            why = next(iter(gaps.values())).message
            lines += [f"{some_of(list(gaps))} could not be checked: {why}"]
        elif not new:
            older = sum(found.severity == "error" for found in fresh)
            rest = f", with {counted(older, 'older error')} left" if older else ""
            lines += [f"No new error or warning in {counted(len(report.verdicts), 'file')}{rest}."]
        data = {
            "new_diagnostics": [vars(found) for found in new],
            "fixed": report.fixed,
            "checked": not (gaps or self.failure),
        }
        return Result(text="\n".join(lines), diagnostics=fresh, data=data)


async def foresee(call: Call, transaction: Transaction, unchanged: bool = False) -> Check:
    """With `unchanged`, only the files' present findings are learned, to count those that go."""
    rewrites, moves = await resolve(call, transaction)
    try:
        present = {each.path: each.before for each in rewrites}
        files = present if unchanged else await outcome(call, rewrites, moves)
        return Check(await changes_of(call).what_if(call, files), unsaved=files)
    except Failure as failure:
        return Check(ChangeReport(), failure)


async def check_applied(
    call: Call, before: Snapshot | None, transaction: Transaction, files: Sequence[str]
) -> Check:
    """Whatever happens here, the change has been applied."""
    try:
        now = await changes_of(call).snapshot(call)
        written = [after_moves(f.file, transaction.moves) for f in transaction.files if f.after]
        if before is None or not all(map(now.get, written)):
            raise Failure("incomplete", "Not all of them have a known past. Check them anew.")
        return Check(await changes_of(call).judge_own(call, before, files))
    except Failure as failure:
        return Check(ChangeReport(), failure)
