"""What a workspace's files held before each tool call, and who changed them during it.

Unchanged files are left to git, so only changed and untracked ones are kept, in memory.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from lspgate.api import Call, Conversation, FileChange, Journal, SourceFile, Verdict
from lspgate_lsp.after_edit import history
from lspgate_lsp.repository import changed_files, git, without_ignored
from lspgate_lsp.tools.reach import read_all

_MAX_KEPT_FILES = 5000
_MAX_KEPT_BYTES = 32 * 2**20
_MAX_READ_AT_ONCE = 500
_ABANDONED_SECONDS = 1800


@dataclass(frozen=True)
class Past:
    """A file at an earlier time: its bytes, or a commit that has them, or absent."""

    data: bytes | None = None
    commit: str | None = None
    known: bool = True


@dataclass(eq=False)
class Window:
    """The time between one tool call's two hooks."""

    conversation: Conversation
    named: Sequence[str] | None
    """The paths that an edit tool names. None for a tool that may change anything."""
    stored: dict[str, Verdict] = field(default_factory=dict)
    """Verdicts that held when it opened. Emptied when someone else changes a file."""
    opened: float = field(default_factory=time.monotonic)
    past: dict[str, Past] = field(default_factory=dict)
    shared: bool = False
    """Another conversation's command ran while these files changed."""
    lost: bool = False
    """The journal broke off, so some changes are not known."""


class Shadow:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._journal: Journal | None = None
        self._cursor = 0
        self._commit: str | None = None
        self._log: list[str] = []
        self._kept: dict[str, Past] = {}
        self._ignored: set[str] = set()
        self.windows: set[Window] = set()

    async def open(self, call: Call, window: Window) -> None:
        await self._sync(call)
        if window.named:
            files = await read_all(call, window.named)
            unread = [path for path in window.named if path not in files]
            for path, kind in zip(unread, await call.place.kinds(unread), strict=True):
                window.past[path] = Past(known=kind is None)
            window.past |= {path: Past(file.data) for path, file in files.items()}
        self.windows.add(window)

    async def close(self, call: Call, window: Window, command: str) -> list[FileChange]:
        """The changes that were this window's own."""
        try:
            await self._sync(call)
        finally:
            self.windows.discard(window)
        past = window.past
        if window.named is None and past:
            own = await history.written_by_hand(call, command, past)
            window.stored = window.stored if len(own) == len(past) else {}
            past = {path: past[path] for path in own}
        return await resolve(call, past)

    def release(self) -> None:
        if self._journal:
            self._journal.holders.discard(self)

    async def _sync(self, call: Call) -> None:
        # Shielded, because one that stopped halfway would lose changes for every conversation.
        await asyncio.shield(self._catch_up(call))

    async def _catch_up(self, call: Call) -> None:
        async with self._lock:
            journal = await call.journal()
            limit = time.monotonic() - _ABANDONED_SECONDS
            self.windows = {window for window in self.windows if window.opened > limit}
            cursor = journal.cursor
            changes = journal.since(self._cursor) if journal is self._journal else None
            if changes is None:
                for window in self.windows:
                    window.lost, window.stored = window.named is None, {}
                await self._start_afresh(call, journal)
            elif changes:
                created = {path for path, change in changes.items() if change == change.CREATED}
                await self._absorb(call, journal, list(changes), created)
            self._cursor = cursor

    async def _absorb(
        self, call: Call, journal: Journal, paths: list[str], created: set[str]
    ) -> None:
        if len(self._ignored) > _MAX_KEPT_FILES or any(p.endswith(".gitignore") for p in paths):
            self._ignored.clear()
        strangers = [path for path in paths if path not in self._kept and path not in self._ignored]
        if self._commit:
            self._ignored |= set(strangers) - set(await without_ignored(call, strangers))
        paths = [path for path in paths if path not in self._ignored]
        named = {path for window in self.windows for path in window.named or ()}
        brought: set[str] = set()
        if self._commit and not named.issuperset(paths):
            known, self._log = self._log, await history.reflog(call)
            brought = await history.moved_by_git(call, known, self._log) if self.windows else set()
        for path in paths:
            usual = Past() if path in created else Past(None, self._commit, bool(self._commit))
            self._attribute(path, self._kept.get(path, usual), path in brought)
        if len(paths) > _MAX_READ_AT_ONCE and self._commit:
            await self._start_afresh(call, journal)
        else:
            await self._keep(call, journal, paths)

    def _attribute(self, path: str, past: Past, is_brought: bool) -> None:
        editors = {w.conversation for w in self.windows if path in (w.named or ())}
        shells = [w for w in self.windows if w.named is None and editors <= {w.conversation}]
        for window in self.windows:
            if window in shells and not is_brought:
                window.past.setdefault(path, past)
                window.shared |= any(w.conversation is not window.conversation for w in shells)
            elif path not in (window.named or ()):
                window.stored = {}
                window.past.pop(path, None)

    async def _start_afresh(self, call: Call, journal: Journal) -> None:
        head = await git(call, call.place.root, "rev-parse", "--verify", "HEAD")
        dirty = await changed_files(call) if head else None
        self._commit = head.decode().strip() if head and dirty is not None else None
        self._log = await history.reflog(call) if self._commit else []
        self._kept = {}
        # Shallow paths first, in case there are more than can be kept.
        await self._keep(call, journal, sorted(journal.files if dirty is None else dirty, key=len))
        self.release()
        self._journal = journal
        journal.holders.add(self)

    async def _keep(self, call: Call, journal: Journal, paths: Sequence[str]) -> None:
        self._kept |= {path: Past(known=path not in journal.files) for path in paths}
        room = _MAX_KEPT_BYTES - sum(len(past.data or b"") for past in self._kept.values())
        present = [path for path in paths if path in journal.files][:_MAX_KEPT_FILES]
        for start in range(0, len(present), 64):
            if room <= 0:
                break
            for path, file in (await read_all(call, present[start : start + 64])).items():
                self._kept[path] = Past(file.data)
                room -= len(file.data)
            await asyncio.sleep(0)


async def resolve(call: Call, past: dict[str, Past]) -> list[FileChange]:
    """The changes from these pasts to the text files now on disk."""
    paths = sorted(past)
    now: dict[str, SourceFile] = await read_all(call, paths)
    unread = [path for path in paths if path not in now]
    gone = {p for p, kind in zip(unread, await call.place.kinds(unread), strict=True) if not kind}
    old = {path: data for path in paths if (data := past[path].data) is not None}
    for commit in {entry.commit for entry in past.values() if entry.commit}:
        old |= await history.contents_in(
            call, commit, [p for p in paths if past[p].commit == commit]
        )
    changes = []
    for path in paths:
        is_known = past[path].known and (path in old or not past[path].commit)
        if path in gone and (path in old or not is_known):
            changes.append(FileChange(path, old.get(path), True, before_known=is_known))
        elif path in now and now[path].data != old.get(path):
            changes.append(FileChange(path, old.get(path), before_known=is_known))
    return history.with_renames(changes, now)
