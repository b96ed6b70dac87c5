"""Where a repository stands, and which moves took it there."""

import asyncio
import os
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypedDict

from lspgate.api import Call, Failure
from lspgate_changes.tree.git import Repository

_REFLOG_DEPTH = 500
_MARK_DEPTH = 5
_AUTHORED = re.compile(r"(commit|cherry-pick|revert|am)\b|.*\((continue|edit|reword)\): ")
"""Reflog entries for a commit whose content its maker chose. All other moves are git's."""
_CHECKED_OUT = ("checkout", "merge", "pull", "rebase")


class GitState(TypedDict):
    head: str | None
    merging: str | None
    """The commit that is being merged in."""
    replaying: str | None
    """The commit at which a rebase has stopped."""
    merged: str | None
    """The tree that the last merge gave, where git has noted it."""
    stashes: list[str]
    reflog: list[str]
    """Its newest entries, by which a later reading finds what has been added."""


NO_REPOSITORY = GitState(
    head=None, merging=None, replaying=None, merged=None, stashes=[], reflog=[]
)


@dataclass(frozen=True)
class Move:
    """A step of HEAD."""

    old: str | None
    new: str
    is_authored: bool
    ends_merge: bool = False
    wrote_files: bool = False
    """False where it may have left them as they were, as a reset can."""


class GitStates:
    def __init__(self) -> None:
        self._known: dict[Repository, tuple[Hashable, GitState]] = {}

    async def of(self, call: Call, repository: Repository) -> GitState:
        stamp = _stamp(repository) if call.place.on_host else None
        if stamp is None or self._known.get(repository, (None,))[0] != stamp:
            self._known[repository] = stamp, await _read(call, repository)
        return self._known[repository][1]


async def moves(
    call: Call, repository: Repository, old: GitState, new: GitState, began: float
) -> list[Move]:
    """HEAD's steps between two states, oldest first. Successive steps of git's are one."""
    if new["head"] is None or (old["head"], old["reflog"]) == (new["head"], new["reflog"]):
        return []
    log, mark = await _reflog(call, repository, _REFLOG_DEPTH), old["reflog"]
    count = next((n for n in range(len(log)) if mark and log[n : n + len(mark)] == mark), None)
    if count == 0 or not log or (count is None and mark):
        # The reflog is off or was cut, so only its time tells whether the commit was made here.
        time = await repository.ask(call, "log", "--no-show-signature", "-1", "--format=%ct")
        return [Move(old["head"], new["head"], int(time or 0) >= int(began))]
    found: list[Move] = []
    previous = old["head"]
    for entry in reversed(log[:count]):
        commit, _, subject = entry.split("\t", 2)
        is_authored = bool(_AUTHORED.match(subject))
        ends_merge, wrote = subject.startswith("commit (merge)"), subject.startswith(_CHECKED_OUT)
        if found and not is_authored and not found[-1].is_authored:
            last = found.pop()
            previous, wrote = last.old, wrote and last.wrote_files
        found.append(Move(previous, commit, is_authored, ends_merge, wrote))
        previous = commit
    return found


async def is_from_another_worktree(call: Call, repository: Repository, stash: str) -> bool:
    """All worktrees share one list of stashes. The branch that one names tells whose it is."""
    subject = await repository.ask(call, "log", "--no-show-signature", "-1", "--format=%s", stash)
    named = re.match(r"(?:WIP on|On) (\S+):", os.fsdecode(subject or b""))
    form = "--format=%(HEAD)%(worktreepath)"
    where = named and await repository.ask(call, "for-each-ref", form, f"refs/heads/{named[1]}")
    return bool(where and where.strip() and not where.startswith(b"*"))


async def _read(call: Call, repository: Repository) -> GitState:
    (head, merging, replaying, merged, stash), reflog = await asyncio.gather(
        repository.resolve(call, ["HEAD", "MERGE_HEAD", "REBASE_HEAD", "AUTO_MERGE", "refs/stash"]),
        _reflog(call, repository, _MARK_DEPTH),
    )
    stashes = await repository.ask(call, "rev-list", "-g", "refs/stash") if stash else None
    # A squashed merge leaves its commit only in the message that it prepares.
    with suppress(Failure):
        path = call.place.rules.join(repository.own_folder, "SQUASH_MSG")
        squashed = re.search(rb"^commit ([0-9a-f]{40,})", await call.place.read(path, 2**19), re.M)
        merging = merging or (squashed[1].decode() if squashed else None)
    return GitState(
        head=head,
        merging=merging,
        replaying=replaying,
        merged=merged,
        stashes=(stashes or b"").decode().split(),
        reflog=reflog,
    )


async def _reflog(call: Call, repository: Repository, depth: int) -> list[str]:
    form = ("--no-show-signature", "--date=raw", "--format=%H%x09%gd%x09%gs")
    return await repository.fields(call, "log", "-g", "-z", f"-{depth}", *form, "HEAD", "--")


def _stamp(repository: Repository) -> Hashable:
    """Differs when the state may. It takes a fiftieth of the time of running git."""
    own, common = repository.own_folder, repository.common_folder
    head = ""
    with suppress(OSError, ValueError), open(f"{own}/HEAD") as file:
        head = file.read().strip()
    notes = ("logs/HEAD", "MERGE_HEAD", "REBASE_HEAD", "AUTO_MERGE", "SQUASH_MSG")
    names = [f"{own}/{name}" for name in notes]
    names += [
        f"{common}/{n}" for n in (head.removeprefix("ref: "), "packed-refs", "logs/refs/stash")
    ]
    names += [f"{folder}/reftable/tables.list" for folder in (own, common)]
    return head, *map(_status, names)


def _status(path: str) -> Hashable:
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None
