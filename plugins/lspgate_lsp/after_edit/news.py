"""Telling a conversation what it has not heard yet."""

from collections import Counter

from lspgate.api import Call, Failure, Finding, Result, counted
from lspgate.api.results import SEVERITIES, Status
from lspgate_lsp.after_edit.ownership import Trail
from lspgate_lsp.after_edit.review import MAX_FILES, Review

_MAX_SHOWN = 20
_MAX_FILES_NAMED = 40
_SAID_ONCE = ("no-server-installed", "unconfirmed", "unsupported-language")


class Messenger:
    def __init__(self) -> None:
        self.told = Trail()
        self._said: set[str] = set()

    def deliver(self, call: Call, review: Review, announce_pending: bool) -> Result:
        """Empty the review's outbox into a result, whose text is empty when there is no news."""
        outcomes, review.outbox = review.outbox, []
        new: list[Finding] = []
        fixed = 0
        gaps = {review.failure: ["the edit"]} if review.failure else {}
        notes = [*call.config.notes] if outcomes else []
        for outcome in outcomes:
            verdict = outcome.verdict
            still, gone = self.told.follow(outcome)
            fresh = [found for found in outcome.new if found.diagnostic not in still]
            new += fresh
            unproved = gone if verdict.gaps else []
            self.told.keep(outcome, [*still, *unproved, *(found.diagnostic for found in fresh)])
            if not verdict.gaps:
                fixed += max(sum(d.severity == "error" for d in ds) for ds in (gone, outcome.gone))
            notes += verdict.notes
            for failure in verdict.gaps:
                if failure.reason != "unreadable" or verdict.path in review.edit.digests:
                    same = next((f for f in gaps if f.message == failure.message), failure)
                    gaps.setdefault(same, []).append(verdict.file)
        gaps = {f: files for f, files in gaps.items() if self._is_worth_saying(f)}
        new.sort(key=lambda found: found.diagnostic.rank())
        lines = _list(new, review.edit.shared)
        lines += [f"lspgate: {counted(fixed, 'earlier error')} fixed."] if fixed else []
        lines += [f"lspgate could not check {_some(files)}: {f}" for f, files in gaps.items()][:5]
        pending = [] if review.finished else [call.show(path) for path in review.waiting]
        if not review.finished and announce_pending:
            what = _some(pending) if pending else "the files that depend on this edit"
            lines.append(
                f"lspgate: the verdict is pending for {what}; it follows with a later step."
            )
        if review.finished and review.cut_short:
            lines.append(
                f"lspgate: the search was cut short at {MAX_FILES} edited or dependent files. "
                "`lspgate check .` checks all."
            )
        lines += [f"note: {note}" for note in dict.fromkeys(notes) if self._is_first(note)]
        data = {"fixed": fixed, "pending": pending, "cut_short": review.cut_short}
        if review.finished:
            review.failure, review.cut_short = None, False
        status: Status = "problems" if new else "ok"
        reason = next((failure.reason for failure in gaps), None)
        if not new and (reason or (announce_pending and not review.finished)):
            status, reason = "unknown", reason or "no-response"
        diagnostics = [found.diagnostic for found in new]
        return Result(status, "\n".join(lines), None if new else reason, diagnostics, data=data)

    def _is_worth_saying(self, failure: Failure) -> bool:
        return failure.reason not in _SAID_ONCE or self._is_first(failure.message)

    def _is_first(self, text: str) -> bool:
        is_first = text not in self._said
        self._said.add(text)
        return is_first


def _list(new: list[Finding], shared: bool) -> list[str]:
    if not new:
        return []
    counts = Counter(found.diagnostic.severity for found in new)
    what = " and ".join(counted(counts[kind], f"new {kind}") for kind in SEVERITIES if counts[kind])
    whose = "this command or another agent's at the same time" if shared else "your edit"
    # Each file's first finding comes before any file's second, so that few files go unnamed.
    nth: Counter[str] = Counter()
    order = {}
    for found in new:
        nth[found.path] += 1
        order[found.diagnostic] = (found.diagnostic.severity != "error", nth[found.path])
    shown = set(sorted(order, key=order.__getitem__)[:_MAX_SHOWN])
    lines = [f"lspgate: {what} after {whose}:"]
    lines += [
        found.diagnostic.describe(limit=240) + (" (may be older)" if found.may_be_older else "")
        for found in new
        if found.diagnostic in shown
    ]
    if rest := [found.diagnostic.file for found in new if found.diagnostic not in shown]:
        unnamed = sorted(set(rest) - {found.file for found in shown})
        also = f", also in {_some(unnamed, _MAX_FILES_NAMED)}" if unnamed else ""
        lines.append(f"… {len(rest):,} more{also}.")
    return lines


def _some(files: list[str], most: int = 3) -> str:
    more = f" and {counted(len(files) - most, 'more file')}" if len(files) > most else ""
    return ", ".join(files[:most]) + more
