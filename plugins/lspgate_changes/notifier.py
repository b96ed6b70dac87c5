"""Telling one author what its changes in one workspace broke, each thing once."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lspgate.api import Call, Failure, Finding, Result, counted, servers_of
from lspgate.api.results import SEVERITIES, Status, some_of
from lspgate_changes.coverage import (
    Gaps,
    gaps_of,
    lacks_at_stop,
    unchecked_at_stop,
    unfinished_subagents,
)
from lspgate_changes.history.authorship import Who
from lspgate_changes.report import describe
from lspgate_changes.review import Review
from lspgate_changes.workspace import Workspace

_MAX_SHOWN = 20
_LASTING = ("no-server-installed", "unconfirmed", "unsupported-language")
"""These are said once, and asking again would not mend them."""
_PASSING = ("no-response", "server-error", "unavailable")
"""After these the changes stay untold, and are checked again."""


@dataclass
class _Pending:
    new: list[Finding] = field(default_factory=list)
    fixed: int = 0
    gaps: Gaps = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pending: list[str] | None = None
    """None once nothing is."""


class Notifier:
    def __init__(self, workspace: Workspace, who: Who) -> None:
        self.workspace = workspace
        self._who = who
        self._review: Review | None = None
        self._heard: dict[str, Counter[tuple[str, str]]] = {}
        """By file, the findings that were told while other files were still pending."""
        self._said: set[object] = set()

    def has_not_begun(self, untold: Sequence[int]) -> bool:
        """Whether some of these entries are in no review yet."""
        review = self._review
        begun = review.untold if review and review.has_present_log else ()
        return not set(untold).issubset(begun)

    async def tell(self, call: Call, wait: float | None = None) -> Result:
        """What has arrived. Only with `wait` is the rest waited for, or announced as pending."""
        members = {author.key for author in self.workspace.log.members(self._who.key)}
        if not self.workspace.log.untold(members):
            return _result(_Pending(), "", {})
        review, outdated = await self._follow(call, wait or 0, is_stop=False)
        report = await self._take_pending(call, review, outdated)
        return _result(report, await _words(call, report, wait is not None), {}, wait is not None)

    async def stop(self, call: Call, wait: float, running: Sequence[str] | None) -> Result:
        """The same, once all of the author's changes have been checked against the present."""
        workspace, who = self.workspace, self._who
        await workspace.update(call, lambda: workspace.authorship.stop(call, who, running))
        review, outdated, doubts = await self._follow_to_the_end(call, wait)
        found, is_whole = review.found, review.is_complete and not outdated
        if not is_whole:
            await review.publish(found.owned.keys() - outdated, "unchecked")
        report = await self._take_pending(call, review, outdated)
        unchecked = unchecked_at_stop(review, outdated, wait) + doubts
        unchecked += await unfinished_subagents(call, workspace.log, who) if running is None else []
        if who.key in workspace.log.forgotten:
            unchecked.append("Some changes are too old to be checked. Run `lspgate gate check`.")
            await workspace.write(call, lambda: workspace.log.mark_forgotten(who.key, False))
        decided = (f for path, own in found.owned.items() if path not in outdated for f in own)
        own = {f.diagnostic for f in decided if f.is_sure and f.diagnostic.severity == "error"}
        report.gaps = {}
        others = _Pending(
            [f for f in report.new if f.diagnostic not in own], report.fixed, {}, report.notes
        )
        ending = [f"lspgate: the result is unknown, not clear. {line}" for line in unchecked[:1]]
        ending += unchecked[1:]
        data = {
            "own": [vars(each) for each in sorted(own, key=lambda each: each.rank())],
            "unchecked": unchecked,
            **lacks_at_stop(review),
            "report": await _words(call, report, False),
            "other_report": await _words(call, others, False),
        }
        text = "\n".join(filter(None, [str(data["report"]), *ending]))
        result = _result(report, text, data)
        if unchecked and not report.new:
            return Result("unknown", text, "incomplete", data=result.data)
        return result

    async def _follow_to_the_end(
        self, call: Call, wait: float
    ) -> tuple[Review, set[str], list[str]]:
        """A stop's review, with its verdicts confirmed. If they could not be, also why not."""
        deadline = time.monotonic() + wait
        while True:
            review, outdated = await self._follow(call, deadline - time.monotonic(), is_stop=True)
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    if not review.is_complete or await servers_of(call).confirm(call):
                        return review, outdated, []
            except TimeoutError:
                late = f"The findings were not confirmed in {wait:.3g} s."
                return review, outdated, [f"{late} `lspgate gate check` waits for that."]
            except Failure as failure:
                return review, outdated, [f"The findings could not be confirmed: {failure}"]
            call = call.renewed()

    async def _follow(self, call: Call, wait: float, is_stop: bool) -> tuple[Review, set[str]]:
        """A review of the present, as far as it gets in time, and its results that are outdated."""
        deadline = time.monotonic() + wait
        review, outdated = self._review, set[str]()
        is_due = review is None or not review.is_current() or review.task.cancelled()
        if review and not is_due and review.task.done():
            outdated = await review.outdated(call)
            is_due = bool(outdated) or (is_stop and not await self._is_final(call, review))
        while True:
            if review is None or is_due:
                review = self._restart(call)
            if (left := deadline - time.monotonic()) > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(left):
                        await (asyncio.wait([review.task]) if is_stop else review.has_report.wait())
            assert self._review is not None
            if review is not self._review:  # A parallel tool's edit has replaced it.
                review, is_due = self._review, False
                continue
            call = call.renewed()
            outdated = await review.outdated(call)
            is_due = bool(outdated)
            if not is_due or time.monotonic() >= deadline:
                return review, outdated

    async def _is_final(self, call: Call, review: Review) -> bool:
        """Whether it may answer a stop. What failed is tried again, what blocks is confirmed."""
        found = review.found
        is_present = found.moment and found.moment.now == (await self.workspace.look(call)).now
        return bool(is_present) and review.is_clear

    def _restart(self, call: Call) -> Review:
        last = self._review
        if last is not None:
            last.task.cancel()
        self._review = Review(self.workspace, call, self._who, last.changes if last else None)
        return self._review

    async def _take_pending(
        self, call: Call, review: Review, outdated: Collection[str]
    ) -> _Pending:
        found, report = review.found, _Pending()
        if not review.untold:
            return report
        paths = [path for path in found.untold if path not in outdated]
        told = [self.workspace.told[n] for n in review.untold if n in self.workspace.told]
        for path in paths:
            heard = self._heard.get(path, Counter())
            self._heard[path] = Counter()
            for finding in found.untold[path]:
                key = finding.diagnostic.code, finding.diagnostic.message
                self._heard[path][key] += 1
                is_told = any(finding.diagnostic in each for each in told)
                report.new += (
                    [finding] if self._heard[path][key] > heard[key] and not is_told else []
                )
            is_counted = len(told) == len(review.untold)
            if (
                found.fixed.get(path)
                and not is_counted
                and self._is_first((review.untold[-1], path))
            ):
                report.fixed += found.fixed[path]
        verdicts = [found.verdicts[path] for path in paths]
        gaps = gaps_of(verdicts)
        gaps |= {review.failure: ["the edit"]} if review.failure else {}
        for failure, files in gaps.items():
            occasion = None if failure.reason in _LASTING else (review.load, review.untold[-1])
            report.gaps |= {failure: files} if self._is_first((occasion, failure.message)) else {}
        notes = [*call.config.notes, *(note for v in verdicts for note in v.notes)] if paths else []
        report.notes = [note for note in notes if self._is_first(note)]
        if outdated or not review.has_report.is_set():
            edited = review.changes.paths if found.moment is None else ()
            report.pending = [*outdated, *found.waiting, *edited]
        elif not (review.failure or any(gap.reason in _PASSING for gap in gaps)):
            await self._mark_told(call, review)
        return report

    async def _mark_told(self, call: Call, review: Review) -> None:
        told, review.untold, self._heard = set(review.untold), [], {}

        def mark() -> None:
            if review.has_present_log:
                self.workspace.log.mark_told(told, review.members)

        await self.workspace.write(call, mark)

    def _is_first(self, what: object) -> bool:
        is_first = what not in self._said
        self._said.add(what)
        return is_first


async def _words(call: Call, report: _Pending, announce_pending: bool) -> str:
    lines = []
    for shared in (False, True):
        lines += await _list(call, [found for found in report.new if found.shared == shared])
    lines += [f"lspgate: {counted(report.fixed, 'earlier error')} fixed."] if report.fixed else []
    gaps = [*report.gaps.items()][:5]
    lines += [f"lspgate could not check {some_of(own, 3)}: {why}" for why, own in gaps]
    if report.pending is not None and announce_pending:
        what = some_of(report.pending, 3) or "the files that depend on this edit"
        lines.append(f"lspgate: the verdict is pending for {what}; it follows with a later step.")
    return "\n".join([*lines, *(f"note: {note}" for note in report.notes)])


async def _list(call: Call, new: Sequence[Finding]) -> list[str]:
    if not new:
        return []
    counts = Counter(found.diagnostic.severity for found in new)
    what = " and ".join(counted(counts[kind], f"new {kind}") for kind in SEVERITIES if counts[kind])
    whose = "your edit"
    if new[0].shared:
        whose = "this step, or a change that another agent or a person made meanwhile"
    doubtful = {found.diagnostic for found in new if found.may_be_older}
    listing = await describe(call, [found.diagnostic for found in new], _MAX_SHOWN, doubtful)
    return [f"lspgate: {what} after {whose}:", *listing]


def _result(
    report: _Pending, text: str, more: dict[str, Any], announce_pending: bool = False
) -> Result:
    status: Status = "problems" if report.new else "ok"
    reason = next((failure.reason for failure in report.gaps), None)
    if not report.new and (reason or (announce_pending and report.pending is not None)):
        status, reason = "unknown", reason or "no-response"
    diagnostics = sorted((found.diagnostic for found in report.new), key=lambda d: d.rank())
    data = {"fixed": report.fixed, "pending": report.pending or [], "cut_short": False, **more}
    return Result(status, text, None if report.new else reason, diagnostics, data=data)
