"""The background work for one author: first what it has yet to hear, then all that it owns."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lspgate.api import (
    WORKSPACE_FILE,
    Call,
    ChangeReport,
    ChangeSet,
    Diagnostic,
    Failure,
    Finding,
    Verdict,
)
from lspgate.api.config import WORKSPACE_FOLDER
from lspgate_changes.blame.assessment import Assessment, batches
from lspgate_changes.blame.reports import Outdated, Reports
from lspgate_changes.blame.untold import Untold
from lspgate_changes.history.authorship import Who, recorded
from lspgate_changes.history.log import Entry
from lspgate_changes.workspace import Moment, Workspace

log = logging.getLogger(__name__)

MAX_PASSES = 8
_RULES = (WORKSPACE_FILE, WORKSPACE_FOLDER)
"""A change to these can change any finding, or how much it weighs."""
_REPLY_SECONDS = 0.01
"""The event loop is left to the hook's reply for so long, before the work goes on."""
RESTLESS = "The files kept changing while they were checked. Ask again once they hold still."


@dataclass
class Pass:
    """What one pass over the files has found, for the snapshot at its `moment`."""

    moment: Moment | None = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    waiting: dict[str, None] = field(default_factory=dict)
    """The files that are known to need a check, and have had none."""
    untold: dict[str, list[Finding]] = field(default_factory=dict)
    """For each file checked so far, what the untold changes brought."""
    fixed: dict[str, int] = field(default_factory=dict)
    owned: dict[str, list[Finding]] = field(default_factory=dict)
    """For each file where it is known, what all of the author's changes may have brought."""
    unknown_reasons: dict[Diagnostic, str] = field(default_factory=dict)


class Review:
    def __init__(
        self, workspace: Workspace, call: Call, who: Who, changes: ChangeSet | None
    ) -> None:
        """`changes` is the last review's, which serves again if it is equal."""
        self.who = who
        self._workspace = workspace
        self.load = workspace.loads
        self.members, self.entries = self._authored()
        self.untold = workspace.log.untold(self.members)
        since = workspace.log.since(self.untold[0] - 1) if self.untold else []
        own = ChangeSet([r for e in since if self._is_own(e) for r in e.changes.rows], [who.key])
        self.changes = changes if changes and changes == own else own
        self.found = Pass()
        self.failure: Failure | None = None
        self.has_report = asyncio.Event()
        """Set once all that is untold has been checked, or cannot be."""
        self._exclusions = call.host.collect("lspgate_excluded", call=call)
        self.is_clear = False
        """It is complete, with no gap and no error that may be the author's."""
        # It outlives the call, and with it the caller's terminal and timeout.
        self.call = replace(
            call, caller=replace(call.caller, timeout=None, progress=lambda _: None)
        )
        self.task = call.conversation.start(self._run())
        self.task.add_done_callback(self._ended)

    @property
    def is_complete(self) -> bool:
        return self.task.done() and not self.task.cancelled() and not self.failure

    @property
    def has_present_log(self) -> bool:
        return self.load == self._workspace.loads

    def counts(self, path: str) -> bool:
        """False for a file whose findings are told, and never held against anyone."""
        return not any(excludes(path) for excludes in self._exclusions)

    def is_current(self) -> bool:
        """Whether the author's entries are still those that it began with."""
        return self.has_present_log and self._authored() == (self.members, self.entries)

    async def outdated(self, call: Call) -> set[str]:
        """The files whose results no longer hold."""
        paths = {*self.found.verdicts, *self.found.waiting}
        return await self._overtaken(call, paths) if self.is_current() else paths

    async def publish(
        self,
        paths: Iterable[str],
        rest: Literal["pending", "clean", "unchecked"] = "pending",
        new: Sequence[Finding] = (),
    ) -> None:
        """Tell the other plugins what is known of these files."""
        found, call, paths = self.found, self.call.renewed(), list(paths)
        owned = {p: [f for f in found.owned[p] if f.is_sure] for p in paths if p in found.owned}
        verdicts = [found.verdicts[path] for path in paths]
        judgement = ChangeReport(self.changes, verdicts, new, owned, rest, self.who.agent)
        await call.host.notify("lspgate_judged", call=call, judgement=judgement)

    async def _overtaken(self, call: Call, paths: set[str]) -> set[str]:
        """Those of these files that a change since this pass began can reach."""
        then, moment = self.found.moment, await self._workspace.look(call)
        if then is None or moment.environment != then.environment:
            return paths
        if moment.now == then.now:
            return set()
        if any(path.partition("/")[0] in _RULES for path in then.now.differing(moment.now)):
            return paths
        impact = await moment.graph.impact(call, then.now, moment.now)
        return {path for path in paths if path in impact}

    async def _confirm(self, paths: Iterable[str]) -> None:
        """Or an old verdict would go on record after a person's fix."""
        # Elsewhere a new look costs a scan, and the last one was after the servers' answer.
        call = self.call.renewed() if self.call.place.on_host else self.call
        if await self._overtaken(call, set(paths)):
            raise Outdated

    def _is_own(self, entry: Entry) -> bool:
        return not self.members.isdisjoint(entry.changes.authors)

    def _is_anothers(self, entry: Entry) -> bool:
        """One other author's alone, and made after this author's first."""
        is_later = bool(self.entries) and entry.seq > self.entries[0][0]
        return is_later and len(entry.changes.authors) == 1 and not self._is_own(entry)

    def _authored(self) -> tuple[set[str], list[tuple[int, int]]]:
        history = self._workspace.log
        members = {self.who.key, *(author.key for author in history.members(self.who.key))}
        own = (e for e in history.entries if not members.isdisjoint(e.changes.authors))
        return members, [(entry.seq, len(entry.changes.authors)) for entry in own]

    def _ended(self, task: "asyncio.Task[None]") -> None:
        if task.cancelled():
            self.failure = Failure("unavailable", "The check was cut off. A later step repeats it.")
        self.has_report.set()

    async def _run(self) -> None:
        try:
            for _ in range(MAX_PASSES):
                try:
                    return await self._pass()
                except Outdated:
                    self.has_report.clear()
                    self.call = await self.call.host.enter(self.call.caller)
            self.failure = Failure("no-response", RESTLESS)
        except Failure as failure:
            self.failure = failure
        except Exception as error:
            log.exception("a change could not be reviewed")
            way = "Please report it with the log that `lspgate daemon status` names."
            self.failure = Failure("internal-error", f"{error!r}. {way}")

    async def _pass(self) -> None:
        workspace = self._workspace
        self.found = found = Pass()
        moment = await workspace.look(self.call)
        # The log is read in one go, and must be that of this moment.
        while workspace.store.is_busy or workspace.tracker.now is not moment.now:
            moment = await workspace.look(self.call)
        history, reports, now = workspace.log, Reports(workspace, moment), moment.now
        authors = history.members(self.who.key)
        first = history.snapshot(now, min((a.start for a in authors), default=history.position))
        untold = Untold(reports, history, self.members, self.untold)
        others = history.runs(now, history.authors, self._is_anothers)
        runs = history.runs(now, self.members, self._is_own)
        whole = Assessment(reports, first, runs, now, others)
        inherited = [error for author in authors for error in author.inherited]
        found.moment, found.unknown_reasons = moment, whole.unknown_reasons

        async def own(verdicts: Sequence[Verdict]) -> None:
            verdicts = [verdict for verdict in verdicts if self.counts(verdict.file)]
            brought = await whole.brought(verdicts)
            brought += await whole.inherited(verdicts, inherited) if inherited else []
            found.owned |= _by_file(verdicts, brought)

        async def tell(paths: Sequence[str]) -> None:
            found.waiting |= dict.fromkeys(paths)
            for some in batches(paths):
                verdicts = await whole.verdicts(some)
                new = await untold.brought(verdicts)
                fixed = await untold.fixed(verdicts)
                # A file that has only older findings need not keep the agent waiting.
                files = {finding.diagnostic.file for finding in new}
                await own([v for v in verdicts if v.file in files or not v.diagnostics])
                self._note(verdicts)
                await self.publish(some, new=new)
                found.untold |= _by_file(verdicts, new)
                found.fixed |= fixed

        # The edited files are checked while the graph is asked which others need it.
        scope = asyncio.create_task(untold.scope())
        try:
            await tell(untold.edited)
            await tell([path for path in await scope if path not in found.verdicts])
        finally:
            if not scope.cancel() and not scope.cancelled():
                scope.exception()
        if not found.verdicts and self.changes.rows:
            await self.publish(())
        self.has_report.set()
        await asyncio.sleep(_REPLY_SECONDS if self.changes.rows else 0)
        # Errors on record go first, since they may have been fixed.
        blocking = [error.file for error in await recorded(self.call, self.who)]
        rest = [
            *whole.checkable([*blocking, *(error[0] for error in inherited)]),
            *await whole.scope(),
        ]
        rest = [
            path for path in dict.fromkeys(rest) if path not in found.owned and self.counts(path)
        ]
        found.waiting |= dict.fromkeys(rest)
        for some in batches(rest):
            verdicts = await whole.verdicts(some)
            await own(verdicts)
            self._note(verdicts)
            await self._confirm(some)
            await self.publish(some)
        await self._confirm(found.owned)
        await self.publish(found.owned, "clean")
        errors = (
            f for own in found.owned.values() for f in own if f.diagnostic.severity == "error"
        )
        self.is_clear = not any(errors) and not any(
            found.verdicts[path].gaps for path in found.owned
        )

    def _note(self, verdicts: Sequence[Verdict]) -> None:
        for verdict in verdicts:
            self.found.verdicts[verdict.file] = verdict
            self.found.waiting.pop(verdict.file, None)


def _by_file(verdicts: Sequence[Verdict], findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    files: dict[str, dict[Diagnostic, Finding]] = {verdict.file: {} for verdict in verdicts}
    for found in findings:
        files[found.diagnostic.file][found.diagnostic] = found
    return {file: list(own.values()) for file, own in files.items()}
