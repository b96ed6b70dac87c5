"""Keeping one server's picture of the files in step with the disk."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress

from lspgate.api import Call, Change, Failure, Journal, SourceFile
from lspgate_paths import folders_up, is_unicode
from lspgate_servers.catalog.endings import extension
from lspgate_servers.sessions.documents import Documents
from lspgate_servers.sessions.links import package_links, source_links
from lspgate_servers.sessions.outside import Outside
from lspgate_servers.sessions.server import Server

_WATCHED_DEPTH = 5


class DocumentSync:
    def __init__(self, server: Server, journal: Journal, call: Call) -> None:
        self._server = server
        self.journal = journal
        self.cursor = journal.cursor
        self.documents = Documents(server)
        self.unsynced: set[str] = set()
        """Open documents that may differ from the disk without the journal saying so."""
        self.scan_due: int | None = None
        """The count of scans that will include the latest created file."""
        self.owed: dict[str, int] = {}
        """For each file whose push is still to come, the count of pushes when it was sent."""
        self._outdated = False
        self._needs_reload = False
        self._read_all_at: int | None = None
        """For a server that reads late, a cursor by which it has read the files that it listed."""
        self._unheard: dict[str, Change] = {}
        """What tsserver must be told again. A close alone does not make it read the disk."""
        self.outside = Outside(call, server.launch, journal)
        self._source_links: dict[str, list[str]] = {}
        self._package_links: dict[str, list[str]] = {}
        self._finding_libraries = asyncio.create_task(self._find_libraries(call))
        journal.subscribers.add(self)

    async def is_outdated(self, call: Call) -> bool:
        """Whether something changed that only a fresh process is sure to see."""
        self._outdated = self._outdated or await self._needs_restart(call)
        return self._outdated

    async def _needs_restart(self, call: Call) -> bool:
        if not self._finding_libraries.done():
            await asyncio.wait([self._finding_libraries])
        if await self.outside.has_changed(call):
            return True
        if await call.journal(self.journal.root) is not self.journal:
            return True
        if self._server.launch.record.reads_late and self._read_all_at is None:
            has_answered = bool(self._server.notifications.answers)
            await call.renewed().journal(self.journal.root)
            self._read_all_at = self.journal.cursor if has_answered else None
        if self.journal.cursor == self.cursor:
            return False
        relinked = self.journal.links_cursor > self.cursor and (
            await source_links(call, self.journal) != self._source_links
        )
        changes = self.journal.since(self.cursor)
        if changes is None or relinked or self.journal.packages_cursor > self.cursor:
            return True
        if not self._server.notifications.restart_on.isdisjoint(
            map(self._server.rules.fold, changes)
        ):
            return True
        record = self._server.launch.record
        gone = {extension(path) for path, kind in changes.items() if kind is Change.DELETED}
        if record.keeps_resolutions and gone & {*record.extensions, *record.imports}:
            return True
        return any(map(self.outside.configures, changes))

    def catch_up(self, coming: Collection[str]) -> None:
        """Announce what changed. The documents in `coming` are about to be sent anyway.

        Call it right after `is_outdated`, with no wait between.
        """
        if self.journal.cursor == self.cursor and self.unsynced.issubset(coming):
            return
        server, changes = self._server, self.journal.since(self.cursor, fleeting=True) or {}
        changes = {path: kind for path, kind in changes.items() if is_unicode(path)}
        changes = self._behind(self._source_links, changes) | changes
        is_early = self._read_all_at is None or self.cursor < self._read_all_at
        self.cursor = self.journal.cursor
        self.unsynced.update(path for path in changes if path in self.documents)
        # tsserver ignores the creation of a file that is open.
        leaving = {p for p in self.unsynced if p not in coming or changes.get(p) is Change.CREATED}
        leaving |= self.unsynced if server.launch.record.indexes_late else set()
        closed = [path for path in leaving if path in self.documents]
        for path in closed:
            self.documents.close(path)
        self.unsynced -= leaving
        if closed or changes:
            self.documents.note_change()
        record = server.launch.record
        if record.barrier == "tsserver":
            self._unheard |= dict.fromkeys(closed, Change.CHANGED)
            self._unheard |= {p: kind for p, kind in changes.items() if p not in self.documents}
        if not changes:
            return
        server.notifications.answers.clear()
        if not record.indexes_late:
            self._announce(changes)
        if record.keeps_resolutions:  # A file that went and came again is no news to it.
            self._announce({p: Change.CHANGED for p in changes if changes[p] is Change.CREATED})
        sources = {p: kind for p, kind in changes.items() if extension(p) in record.extensions}
        for path, kind in sources.items():
            if kind is not Change.CHANGED and not record.indexes_late:
                self.scan_due = server.notifications.scans + 1
            if kind is Change.CREATED and path.count(server.rules.separator) < _WATCHED_DEPTH:
                self._needs_reload |= record.barrier == "tsserver"
        if record.trusts_mtime:
            self._reread(self._with_folders(sources))
        if record.watches_itself:
            self._reread([path for path in sources if path not in self.documents])
        if record.reads_late:  # Not every change, since each makes it list a package again.
            unread = (p for p, kind in sources.items() if is_early or kind is not Change.CHANGED)
            self._reread([path for path in unread if path not in self.documents])
        if record.keeps_opened_text:
            self.documents.closed |= sources.keys()
            if Change.CREATED in changes.values():
                # Deno looks for a missing JSON file again only after some document has changed.
                self.documents.trim(len(self.documents) - 1, keep=self.unsynced)

    def _announce(self, changes: Mapping[str, Change]) -> None:
        arrivals = {path: kind for path, kind in changes.items() if kind is not Change.CHANGED}
        named = {**changes, **self._behind(self._package_links, arrivals)}
        events = [{"uri": self._server.rules.to_uri(p), "type": kind} for p, kind in named.items()]
        self._server.notify("workspace/didChangeWatchedFiles", {"changes": events})

    def _behind(
        self, links: Mapping[str, list[str]], changes: Mapping[str, Change]
    ) -> dict[str, Change]:
        """The same changes under the names that these links give them."""
        return {
            link + path[len(target) :]: kind
            for path, kind in (changes.items() if links else ())
            for target in (path, *folders_up(self._server.rules, path, self.journal.root))
            for link in links.get(target, ())
        }

    def _with_folders(self, changes: Mapping[str, Change]) -> list[str]:
        """A folder too can change and keep its time."""
        closed = [path for path in changes if path not in self.documents]
        files = [path for path in closed if changes[path] is not Change.DELETED]
        rules, top = self._server.rules, self.journal.root
        folders = dict.fromkeys(f for path in closed for f in folders_up(rules, path, top))
        return [*files, *folders]

    def _reread(self, paths: Collection[str]) -> None:
        """After a close a file is read in any case."""
        for path in paths:
            self.documents.send(SourceFile(path, b""))
            self.documents.close(path)

    async def finish(self, call: Call) -> None:
        """Make up for what a server does not take from `catch_up`."""
        if self._server.launch.record.keeps_opened_text:
            await self._reopen_closed(call)
        if self._unheard:
            # It hears only of files that it has asked to watch, which it does some time after
            # a close or a first reading. Once it has answered, it has asked.
            await self._server.ask_tsserver("status", {})
            self._announce(self._unheard)
            self._unheard = {}
        if self._needs_reload:
            # It does not watch for a missing module near the root, as in /workspace/src.
            await self._server.ask_tsserver("reloadProjects", {})
            self._needs_reload = False

    async def _reopen_closed(self, call: Call) -> None:
        """Leave it with the saved text of each file that was closed or changed."""
        documents, start = self.documents, {"line": 0, "character": 0}
        paths = [path for path in documents.closed if path not in documents]
        for path in paths:
            with suppress(Failure):
                if path in self.journal.files:
                    documents.send(await call.read(path))
                    self.unsynced.add(path)  # In case that this is cut short.
                elif self._server.launch.record.indexes_late:
                    self._reread([path])
        for path in filter(documents.__contains__, paths):
            with suppress(Failure):  # Only a question makes it take in the text.
                subject = {"textDocument": documents.identify(path), "position": start}
                await self._server.ask("textDocument/hover", subject)
        for path in paths:
            documents.close(path)
        documents.closed.difference_update(paths)
        self.unsynced.difference_update(paths)

    def release(self) -> None:
        self._finding_libraries.cancel()
        self.journal.subscribers.discard(self)
        self.outside.release()

    async def _find_libraries(self, call: Call) -> None:
        with suppress(Failure):
            await self.outside.find()
            self._source_links = await source_links(call, self.journal)
            if self._server.launch.record.package:
                self._package_links = await package_links(call, self.journal)
