"""Opening and closing tool calls, which gives changes their authors. Inside a transaction."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lspgate.api import Call, ChangeSet, Diagnostic, PathChange, Snapshot
from lspgate.api.changes import UNREAD
from lspgate_changes.history.log import Author, Entry, Log, ToolCall
from lspgate_changes.history.steps import Step, Steps
from lspgate_changes.tree.blobs import id_in_git
from lspgate_changes.tree.commits import Commits
from lspgate_changes.tree.git_state import NO_REPOSITORY, GitStates
from lspgate_changes.tree.tracker import Tracker


@dataclass(frozen=True)
class Who:
    """The call's conversation, or a subagent of it."""

    conversation: str
    agent: str | None

    @classmethod
    def of(cls, call: Call, agent: str | None) -> "Who":
        return cls(f"{call.account.name}/{call.conversation.id}", agent)

    @property
    def key(self) -> str:
        return f"{self.conversation}/{self.agent}" if self.agent else self.conversation


async def recorded(call: Call, who: Who) -> list[Diagnostic]:
    groups = await call.host.notify("lspgate_recorded", call=call, agent=who.agent)
    return [found for group in groups for found in group]


class Authorship:
    def __init__(self, log: Log, tracker: Tracker, commits: Commits, states: GitStates) -> None:
        self._log = log
        self._tracker = tracker
        self._commits = commits
        self._states = states
        self.given_up = asyncio.Event()
        """Set once nobody waits for the present transaction."""

    async def meet(self, call: Call, who: Who) -> Author:
        """Note that an author is at work, and begin its record if it has none."""
        log = self._log
        author = log.authors.get(who.key)
        if author is None:
            # These come from before the log, or from a part of it that has been pruned.
            errors = [(d.file, d.line, d.code, d.message) for d in await recorded(call, who)]
            parent = who.conversation if who.agent else None
            author = Author(who.key, log.position, log.position, parent, inherited=errors)
        author.seen = author.seen if await self._is_late(call) else log.position
        author.used = time.time()
        author.has_ended = author.has_stopped = False
        log.save(author)
        return author

    async def open(self, call: Call, who: Who, id: str, paths: list[str] | None) -> None:
        tool = ToolCall(_key(who, id), who.key, paths, time.time())
        for prefix, repository in self._tracker.repositories.items() if paths is None else ():
            tool.git[prefix] = await self._states.of(call, repository)
        if not await self._is_late(call):
            await self.meet(call, who)
            self._log.open(tool)

    def doubt(self, who: Who, id: str) -> None:
        """Should this call never report back, its changes are only uncertainly its author's."""
        if tool := self._log.calls.get(_key(who, id)):
            self._log.save(replace(tool, is_last=False))

    def is_open(self, who: Who, id: str) -> bool:
        return _key(who, id) in self._log.calls

    async def close(
        self, call: Call, who: Who, id: str, paths: list[str] | None, failed: bool
    ) -> None:
        if tool := self._log.calls.get(_key(who, id)):
            await self._close(call, tool, reported=True, failed=failed)
        elif not (paths and failed):
            await self._adopt(call, who, paths)
        await self.meet(call, who)

    async def stop(self, call: Call, who: Who, running: Sequence[str] | None) -> None:
        """Judge the calls that never reported back, also those of subagents that have ended."""
        log = self._log
        await self.meet(call, who)
        at_work = {Who(who.conversation, agent).key for agent in running or ()}
        for author in list(log.authors.values()):
            is_told = author.parent == who.key and running is not None
            has_ended = author.key not in at_work if is_told else author.has_ended
            has_ended |= author.key == who.key and who.agent is not None
            if has_ended != author.has_ended:
                author.has_ended = has_ended
                log.save(author)
        members = {author.key for author in log.members(who.key)}
        for tool in [tool for tool in log.calls.values() if tool.author in members]:
            await self._close(call, tool, reported=False, failed=False)
        for author in log.members(who.key) if who.agent is None else ():
            if not author.has_stopped:
                log.save(replace(author, has_stopped=True))

    async def _is_late(self, call: Call) -> bool:
        """An agent that has stopped waiting may have run a tool, whose change is logged by now."""
        return self.given_up.is_set() or await call.caller.has_left()

    async def _close(self, call: Call, tool: ToolCall, *, reported: bool, failed: bool) -> None:
        log, tracker = self._log, self._tracker
        # A command that fails may have written. An edit tool that fails has not.
        wrote = tool.paths is None or not failed
        entries = log.close(tool, reported=reported, wrote=wrote)
        rows = [row for entry in entries for row in entry.changes.rows]
        latest = {row.new_path: row.new_id for row in rows}
        overtaken = {path for path, id in latest.items() if tracker.now.get(path) != id}
        before = tracker.now.before(row for row in rows if row.new_path not in overtaken)
        division, restores = Steps(call, tracker.blobs, before, tracker.now, failed), None
        for prefix, repository in tracker.repositories.items() if tool.paths is None else ():
            old, new = tool.git.get(prefix, NO_REPOSITORY), await self._states.of(call, repository)
            if rows or old != new:
                await division.follow(repository, old, new, tool.opened)
        others = self._not_written_before(entries, latest.keys() - overtaken)
        await division.resolve_conflicts(others)
        steps = division.finish()
        if tool.paths is None and steps and steps[-1].is_callers:
            loose = [row for row in steps[-1].rows.values() if division.is_loose(row)]
            restores = await self._restored_commit(call, tool, entries, loose)
        # Where git cannot be asked, what it brought cannot be told from the caller's own.
        is_blind = tool.paths is None and tracker.refusal is not None
        if restores or any(not step.is_callers for step in steps):
            self._restate(tool, entries, overtaken, before, steps, restores)
        elif is_blind:
            for entry in entries:
                entry.sure = False
                log.save(entry)

    def _restate(
        self,
        tool: ToolCall,
        entries: Sequence[Entry],
        overtaken: set[str],
        before: Snapshot,
        steps: Sequence[Step],
        restores: str | None,
    ) -> None:
        """Take the entries back, and log the same change again step by step."""
        log = self._log
        authors = sorted({tool.author, *(a for entry in entries for a in entry.changes.authors)})
        sure = all(entry.sure for entry in entries)
        for entry in entries:
            entry.sure = False
            if overtaken.isdisjoint(entry.changes.paths):
                entry.changes, entry.untold = ChangeSet(entry.changes.rows), []
            log.save(entry)
        log.append(self._tracker.now.changes_to(before))
        for step in steps:
            rows, last = list(step.rows.values()), restores if step is steps[-1] else None
            log.append(rows, authors if step.is_callers else (), sure=sure, restores=last)

    def _not_written_before(self, entries: Sequence[Entry], paths: set[str]) -> list[str]:
        """Those whose content before these entries was a person's or git's."""
        written: dict[str, bool] = {}
        for entry in reversed(self._log.entries) if entries else ():
            if entry.seq < entries[0].seq:
                for row in entry.changes.rows:
                    written.setdefault(row.new_path, bool(entry.changes.authors))
                if written.keys() >= paths:
                    break
        return [path for path in paths if not written.get(path)]

    async def _restored_commit(
        self, call: Call, tool: ToolCall, entries: Sequence[Entry], rows: Sequence[PathChange]
    ) -> str | None:
        """HEAD, if these rows return a file to content in it that is not the caller's own work."""
        repository = self._tracker.repositories.get("")
        if repository is None or not entries:
            return None
        head = (await self._states.of(call, repository))["head"]
        if head is None or not rows:
            return None
        in_git = {ours: theirs for theirs, ours in repository.spellings.items()}
        names = [in_git.get(row.new_path, row.new_path) for row in rows]
        ids = await repository.resolve(call, [f"{head}:./{name}" for name in names])
        pairs = zip(rows, ids, strict=True)
        back = {(row.new_path, row.new_id) for row, id in pairs if id_in_git(row.new_id) == id}
        for entry in self._log.entries if back else ():
            is_own = tool.author in entry.changes.authors and not entry.restores
            if is_own and entry.seq < entries[0].seq:
                back -= {(row.new_path, row.new_id) for row in entry.changes.rows}
        return head if back else None

    async def _adopt(self, call: Call, who: Who, paths: list[str] | None) -> None:
        """No hook ran before this tool. What nobody has claimed since the last one may be its."""
        log, now = self._log, self._tracker.now
        author = log.authors.get(who.key)
        if author is not None:
            before = log.snapshot(now, author.seen)
            position = author.seen
        else:
            unknown = now.with_ids(dict.fromkeys(paths or (), UNREAD))
            before = await self._commits.merge_base(call, "HEAD") or unknown
            position = 0
        claimed: dict[str, str | None] = {}
        for row in (
            row for e in log.since(position) if e.changes.authors for row in e.changes.rows
        ):
            claimed |= {row.old_path: None, row.new_path: row.new_id}
        unclaimed = before.with_ids(claimed).changes_to(now)
        rows = [row for row in unclaimed if paths is None or row.new_path in paths]
        log.append([PathChange(row.new_path, row.new_id, row.old_path, row.old_id) for row in rows])
        await self.meet(call, who)
        log.append(rows, [who.key], sure=False)


def _key(who: Who, id: str) -> str:
    return f"{who.key}\n{id}"
