"""One caller's exclusive use of a server that is in step with the disk."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from lspgate.api import Failure, SourceFile
from lspgate.api.notebooks import NOTEBOOK, is_notebook
from lspgate.api.together import all_of
from lspgate_servers.sessions.barriers import barrier_named
from lspgate_servers.sessions.commands import CommandServer
from lspgate_servers.sessions.leftovers import without_leftovers
from lspgate_servers.sessions.notebooks import notebook
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync
from lspgate_servers.sessions.trial import confirm_clean, is_clean, unproven

_MAX_ANSWERS = 4096
_RESCAN_SECONDS = 2
"""A new file that the project excludes starts no scan, so that wait has a bound."""
_REPEATABLE = ("textDocument/", "callHierarchy/", "workspace/symbol", "workspace/willRenameFiles")


@dataclass(frozen=True)
class DocumentSet:
    """What a session is about. The session sends these to the server, and leaves them open."""

    files: Sequence[SourceFile] = ()
    """As read from disk, when the journal's cursor was `read_at` or later."""
    read_at: int | None = 0
    """None when that journal has since been replaced."""
    overlays: Sequence[SourceFile] = ()
    """Content that is not on disk. The next session that does not name it takes it away."""

    @property
    def is_small(self) -> bool:
        """Its session is soon over, and leaves the server's other work as it was."""
        return len(self.files) < 2 and not self.overlays


class ServerSession:
    def __init__(
        self,
        server: Server,
        sync: DocumentSync,
        document_set: DocumentSet,
        patience: float,
        on_progress: Callable[[], None],
        release: Callable[[], None],
        is_awaited: Callable[[], bool],
    ) -> None:
        self.server = server
        self._is_awaited = is_awaited
        """Whether a small session is waiting for this one's end."""
        self.is_in_demand = False
        """Whether one has had to wait lately, so that more are likely."""
        self.asked = False
        """Whether anything had to be asked of the server."""
        self.used = {file.path for file in (*document_set.files, *document_set.overlays)}
        self._sync = sync
        self._included: list[SourceFile] = []
        self._document_set = document_set
        self._doubtful: set[str] = set()
        self._stale: list[SourceFile] = []
        self._patience = patience
        self._on_progress = on_progress
        self._release = release
        self.is_exclusive = True

    def begin(self) -> None:
        """Bring the server in step with the disk, and apply the overlays."""
        server, sync, document_set = self.server, self._sync, self._document_set
        sync.catch_up(self.used)
        is_dated = document_set.files and document_set.read_at is not None
        late = sync.journal.since(document_set.read_at or 0) if is_dated else None
        self._doubtful = {file.path for file in document_set.overlays} | {
            file.path
            for file in document_set.files
            if late is None or file.path in late or file.path not in sync.journal.files
        }
        sure = (file for file in document_set.files if file.path not in self._doubtful)
        sync.documents.saved = {(file.path, file.digest) for file in sure}
        for file in document_set.overlays:
            was_closed = file.path not in sync.documents
            self.open(file)
            if (
                was_closed
                and file.path in sync.documents
                and not isinstance(server, CommandServer)
                and barrier_named(server.launch.record.barrier).by_request
            ):
                # pyright checks a file's importers again after a change, but not after an opening.
                sync.documents.note_change()
                sync.documents.send(file, even_unchanged=True)
        self._stale = [file for file in document_set.files if file.path in sync.unsynced]

    def share(self) -> None:
        """Let the next session begin while this one goes on. Early only on a private server."""
        if self.is_exclusive:
            self.is_exclusive = False
            self._release()

    def open(self, file: SourceFile) -> None:
        """Give the server a file of the set, or one that was read during this session."""
        self._track(file)
        if not self._has_cells(file):
            self._sync.documents.send(file)

    def forget_replies(self) -> None:
        """For a server that has learned more, though no file has changed. Verdicts stay."""
        for key in [key for key in self._answers if str(key[0]).startswith(_REPEATABLE)]:
            del self._answers[key]

    def close(self, paths: Sequence[str]) -> None:
        """Spare the server's memory these files, but for those that the session is about."""
        kept = {file.path for file in (*self._document_set.files, *self._document_set.overlays)}
        for path in set(paths) - kept:
            self._sync.documents.close(path)

    @property
    def included(self) -> tuple[SourceFile, ...]:
        return tuple(self._included)

    def include(self, file: SourceFile) -> None:
        """Have this file open for the following requests, unless their replies are known."""
        if not self.server.launch.record.only_reads(file.path):
            self._included.append(file)

    async def diagnose(
        self, files: Sequence[SourceFile], *, may_stop: bool = False
    ) -> list[list[Raw] | Failure]:
        """Each file's findings, proved complete by the server's barrier.

        With `may_stop` they are checked in turn, and the rest left out once a question waits.
        """
        server = self.server
        if isinstance(server, CommandServer):
            return await self._run_command(server, files)
        # An editor expects the saved file's findings to stay while it is being edited.
        if (
            self._document_set.overlays
            and server.launch.record.reads_disk
            and not server.has_editor
        ):
            unsaved = Failure("unconfirmed", f"{server.id} checks only files that are saved.")
            return [unsaved] * len(files)
        barrier = barrier_named(server.launch.record.barrier)

        on_trial = server.launch.record.on_trial

        async def exchange(file: SourceFile) -> list[Raw]:
            way = notebook if self._has_cells(file) else barrier.exchange
            ask = partial(way, server, self._sync, file)
            if server.launch.record.keeps_findings and way is not notebook:
                rest = files[files.index(file) :]
                found = await without_leftovers(self._sync.documents, rest, ask)
            else:
                found = await ask()
            self._on_progress()
            if server.notifications.complaint:
                raise server.fault(f"cannot check: {server.notifications.complaint}")
            _require_ready(server, found)
            return found

        async def one(file: SourceFile, *, confirm: bool = False) -> list[Raw] | Failure:
            key = (file.path, file.digest)
            if key in self._answers:
                return list(self._answers[key])
            self.asked = True
            self._track(file)
            try:
                if not confirm:
                    found = await exchange(file)
                elif self.is_exclusive:
                    found = await confirm_clean(server, self._sync, file, exchange)
                else:
                    raise unproven(server, "it cannot be tried while the file is being edited")
            except Failure as failure:
                if server.failure:
                    raise
                return failure
            if confirm or not (on_trial and is_clean(found)):
                self._remember(key, found)
            return found

        self._refresh(beside=files if len(files) == 1 else ())
        if barrier.by_request:
            # All first, because each opening makes a server drop the requests under way.
            for file in files:
                if (file.path, file.digest) not in self._answers:
                    self.open(file)
        # Some servers check only the last of the files opened before they are fully awake.
        alone = len(files) if barrier.one_at_a_time else int(not len(self._sync.documents))
        # While an overlay is being reopened, the files that include it would see the disk.
        overlays = () if barrier.by_request else self._document_set.overlays
        alone = max([alone, *(n for n, file in enumerate(files, 1) if file in overlays)])
        verdicts = []
        for file in files if may_stop else files[:alone]:
            verdicts.append(await one(file))
            if may_stop and self._is_awaited():
                break
        files = files[: len(verdicts)] if may_stop else files
        verdicts += await all_of([one(file) for file in files[len(verdicts) :]])
        # Last and in turn, or the fault would show in the files that import this one.
        return [
            await one(file, confirm=True) if on_trial and is_clean(verdict) else verdict
            for file, verdict in zip(files, verdicts, strict=True)
        ]

    async def _run_command(
        self, server: CommandServer, files: Sequence[SourceFile]
    ) -> list[list[Raw] | Failure]:
        known = self._answers
        answers = {f.path: known[f.path, f.digest] for f in files if (f.path, f.digest) in known}
        if new := [file for file in files if file.path not in answers]:
            self.asked = True
            overlays, cursor = self._document_set.overlays, self._sync.cursor
            async for file, answer in server.check(new, overlays, cursor):
                self._on_progress()
                if server.launch.record.on_trial and is_clean(answer):
                    answer = unproven(server, "a command cannot be tried on an unsaved copy")
                answers[file.path] = answer
                if not isinstance(answer, Failure):
                    self._remember((file.path, file.digest), answer)
        return [answers[file.path] for file in files]

    async def ask(self, method: str, params: Raw, file: SourceFile | None = None) -> Any:
        """A reply, with `file` open and named as the `textDocument`. Do not change the reply."""
        self._refresh()
        if file is not None:
            params = {**params, "textDocument": self._sync.documents.identify(file.path)}
        beside = tuple(each.path for each in self._included)
        key = (method, json.dumps(params), file.digest if file else None, beside)
        if key in self._answers:
            return self._answers[key]
        for needed in (*self._included, *([file] if file else ())):
            self.open(needed)
        self.asked = True
        reply = await self.ask_past_loading(method, params)
        self._on_progress()
        if method.startswith(_REPEATABLE):
            self._remember(key, reply)
        return reply

    async def ask_past_loading(self, method: str, params: Raw) -> Any:
        """A server that is still loading the project says "nothing" for "not yet"."""
        was_indexing = self.is_indexing
        reply = await self.server.ask(method, params)
        if not reply and (was_indexing or self.is_indexing) and method.startswith(_REPEATABLE):
            await self.require_index()
            reply = await self.server.ask(method, params)
        return reply

    async def await_index(self) -> bool:
        """Wait until the server knows the whole project. False if it is still at work."""
        notifications, due = self.server.notifications, self._sync.scan_due
        if due is not None and self.server.launch.record.ready_log:
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    notifications.until(lambda: notifications.scans >= due), _RESCAN_SECONDS
                )
            self._sync.scan_due = None
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience / 2):
                await notifications.until(lambda: not self.is_indexing)
        self._on_progress()
        return not self.is_indexing

    async def require_index(self) -> None:
        if not await self.await_index():
            raise Failure("incomplete", self.still_indexing)

    @property
    def still_indexing(self) -> str:
        return f"{self.server.id} is still indexing. Ask again in a moment."

    @property
    def is_indexing(self) -> bool:
        notifications = self.server.notifications
        titles = notifications.working.values()
        # pyright's untitled progress counts the open files that are yet to be checked. It checks
        # only when asked, so that may never end. The end of its scan is in its log.
        is_working = any(titles) if self.server.launch.record.ready_log else bool(titles)
        return is_working or notifications.status.get("quiescent") is False

    @property
    def _answers(self) -> dict[Any, Any]:
        """Nothing is kept or reused while the server holds content that may not be on disk."""
        return {} if self._doubtful else self.server.notifications.answers

    def _has_cells(self, file: SourceFile) -> bool:
        return is_notebook(file.path) and NOTEBOOK in self.server.launch.record.also_checks

    def _remember(self, key: Any, answer: Any) -> None:
        if len(self._answers) >= _MAX_ANSWERS:
            del self._answers[next(iter(self._answers))]
        if not self.is_indexing:
            self._answers[key] = answer

    def _track(self, file: SourceFile) -> None:
        self.used.add(file.path)
        if file.path in self._doubtful or file.path not in self._sync.journal.files:
            self._sync.unsynced.add(file.path)
        else:
            self._sync.unsynced.discard(file.path)

    def _refresh(self, beside: Sequence[SourceFile] = ()) -> None:
        """Replace the set's outdated documents, but for one that its barrier will send."""
        for file in self._stale:
            if file not in beside:
                self.open(file)
        self._stale = [file for file in self._stale if file in beside]


def _require_ready(server: Server, found: Sequence[Raw]) -> None:
    """While a dependency is missing, what a server finds is not the checker's verdict."""
    for pattern, step in server.launch.record.unready.items():
        for raw in found:
            if pattern.search(f"{raw.get('code')}: {raw.get('message')}"):
                said = str(raw.get("message")).partition("\n")[0].rstrip(".")
                raise Failure("incomplete", f"{server.id} says: {said[:300]}. {step}")
