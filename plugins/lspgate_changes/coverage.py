"""What was not checked, and why."""

from collections.abc import Collection, Iterable

from lspgate.api import Call, Failure, Finding, Verdict, counted
from lspgate.api.results import some_of
from lspgate_changes.history.authorship import Who, recorded
from lspgate_changes.history.log import Log
from lspgate_changes.review import Review

Gaps = dict[Failure, list[str]]
"""The files that each failure left unchecked."""

_MAX_CAUSES = 5


def gaps_of(verdicts: Iterable[Verdict]) -> Gaps:
    causes: dict[str, Failure] = {}
    gaps: Gaps = {}
    for verdict in verdicts:
        for failure in verdict.gaps:
            gaps.setdefault(causes.setdefault(failure.message, failure), []).append(verdict.file)
    return gaps


def unchecked_at_stop(review: Review, outdated: Collection[str], wait: float) -> list[str]:
    """Empty only when each affected file has a verdict, and no error is in doubt."""
    found, lines = review.found, []
    if review.failure:
        lines.append(f"The changes could not be checked: {review.failure.message}")
    elif outdated or not review.is_complete:
        left = list(dict.fromkeys([*outdated, *found.waiting]))
        total = len({*left, *found.verdicts})
        done = f"{total - len(left):,} of {counted(total, 'file')}" if left else "not all files"
        rest = f" Still pending: {some_of(left, 3)}." if left else ""
        lines.append(f"Checked {done} in {wait:.3g} s.{rest} `lspgate gate check` waits for all.")
    gaps = gaps_of(
        verdict
        for path, verdict in found.verdicts.items()
        if path not in outdated and review.counts(path)
    )
    lines += [
        f"{some_of(files, 3)} could not be checked: {failure}" for failure, files in gaps.items()
    ]
    unknown_reasons: dict[str, list[Finding]] = {}
    for finding in (f for path, own in found.owned.items() if path not in outdated for f in own):
        is_error = finding.diagnostic.severity == "error" and not finding.part.left_out
        if is_error and not finding.is_sure:
            unknown_reasons.setdefault(_reason(review, finding), []).append(finding)
    for reason, findings in unknown_reasons.items():
        places = [f"{f.diagnostic.file}:{f.diagnostic.line}" for f in findings]
        lines.append(f"{counted(len(places), 'error')} at {some_of(places, 3)} {reason}")
    left_out = len(lines) - _MAX_CAUSES
    return lines[:_MAX_CAUSES] + [f"… and {counted(left_out, 'more cause')}."] * (left_out > 0)


def lacks_at_stop(review: Review) -> dict[str, list[str]]:
    """What only the person can mend: configured checkers, and servers that code has none of."""
    verdicts = [each for path, each in review.found.verdicts.items() if review.counts(path)]
    return {
        "lacks": list(dict.fromkeys(lack for verdict in verdicts for lack in verdict.lacks)),
        "missing": [
            gap.message for gap in gaps_of(verdicts) if gap.reason == "no-server-installed"
        ],
    }


async def unfinished_subagents(call: Call, log: Log, who: Who) -> list[str]:
    """Where the agent does not say which of them still run, one may have ended unheard."""
    lines = []
    for author in list(log.authors.values()):
        if author.parent == who.key and not author.has_ended:
            subagent = Who(who.conversation, author.key.removeprefix(f"{who.key}/"))
            if log.untold({author.key}) or await recorded(call, subagent):
                state = "has errors or unchecked changes, and may still be running"
                lines.append(f"The subagent {subagent.agent} {state}.")
    return lines


def _reason(review: Review, finding: Finding) -> str:
    if finding.may_be_older:
        return f"may be older: {review.found.unknown_reasons[finding.diagnostic]}"
    if finding.shared:
        return "may be another agent's or a person's, who could write at the same time."
    return f"came from {finding.part.server_id}, which only stands in for the project's checker."
