"""Keeping one server's picture of the files in step with the disk."""

import asyncio
import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from lspgate.api import Call, Change, Failure, Journal, SourceFile
from lspgate_lsp.catalog.records import extension
from lspgate_lsp.servers.documents import Documents
from lspgate_lsp.servers.server import Server

_WATCHED_DEPTH = 5
_SITE_PACKAGES = "import json, site; print(json.dumps([*site.getsitepackages(), site.USER_SITE]))"


class Mirror:
    def __init__(self, server: Server, journal: Journal, call: Call) -> None:
        self._server = server
        self.journal = journal
        self.cursor = journal.cursor
        self.documents = Documents(server)
        self.astray: set[str] = set()
        """Open documents that may differ from the disk without the journal saying so."""
        self.scan_due: int | None = None
        """The count of scans that will include the latest created file."""
        self.owed: dict[str, int] = {}
        """For each file whose push is still to come, the count of pushes when it was sent."""
        self._outdated = False
        self._needs_reload = False
        self._gone: set[str] = set()
        self._libraries: dict[Journal, int] = {}
        self._finding_libraries = asyncio.create_task(self._find_libraries(call))
        journal.holders.add(self)

    async def is_outdated(self, call: Call) -> bool:
        """Whether something changed that only a fresh process is sure to see."""
        self._outdated = self._outdated or await self._needs_restart(call)
        return self._outdated

    async def _needs_restart(self, call: Call) -> bool:
        if not self._finding_libraries.done():
            await asyncio.wait([self._finding_libraries])
        for library, cursor in self._libraries.items():
            if await call.journal(library.root) is not library or library.packages_cursor > cursor:
                return True
        if await call.journal(self.journal.root) is not self.journal:
            return True
        changes = self.journal.since(self.cursor)
        if changes is None or self.journal.packages_cursor > self.cursor:
            return True
        if self._has_come_back(changes):
            return True
        patterns = self._server.launch.record.restart_on
        names = {self._server.rules.name(path) for path in changes}
        return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)

    def _has_come_back(self, changes: Mapping[str, Change]) -> bool:
        """A server that goes by times may miss a module's return for good, if it is quick."""
        server, record = self._server, self._server.launch.record
        if not changes or not record.trusts_mtime or server.has_editor:
            return False
        return any(
            kind is Change.CREATED and (path in self._gone or changes.get(path) is Change.CHANGED)
            for path, kind in (self.journal.since(self.cursor, fleeting=True) or {}).items()
            if extension(path) in record.extensions
        )

    def catch_up(self, coming: Collection[str]) -> None:
        """Announce what changed. The documents in `coming` are about to be sent anyway.

        Call it right after `is_outdated`, with no wait between.
        """
        server, changes = self._server, self.journal.since(self.cursor, fleeting=True) or {}
        self.cursor = self.journal.cursor
        self.astray.update(path for path in changes if path in self.documents)
        for path in list(self.astray):
            # tsserver ignores the creation of a file that is open.
            if path not in coming or changes.get(path) is Change.CREATED:
                self.documents.close(path)
                self.astray.remove(path)
        if not changes:
            return
        server.inbox.answers.clear()
        record = server.launch.record
        events = [
            {"uri": server.rules.to_uri(path), "type": kind} for path, kind in changes.items()
        ]
        server.notify("workspace/didChangeWatchedFiles", {"changes": events})
        for path, kind in changes.items():
            if extension(path) not in record.extensions:
                continue
            if kind is not Change.CHANGED:
                self.scan_due = server.inbox.scans + 1
            if kind is Change.DELETED and record.trusts_mtime:
                self._gone.add(path)
            if kind is Change.CREATED and path.count(server.rules.separator) < _WATCHED_DEPTH:
                self._needs_reload |= record.barrier == "tsserver"
            if record.trusts_mtime and kind is not Change.DELETED and path not in self.documents:
                # `cp -p` changes a file and not its time. After a close it is read in any case.
                self.documents.send(SourceFile(path, b""))
                self.documents.close(path)

    async def reload_if_needed(self) -> None:
        """tsserver does not watch for a missing module near the root, as in /workspace/src."""
        if self._needs_reload:
            command = {"command": "typescript.tsserverRequest", "arguments": ["reloadProjects", {}]}
            await self._server.ask("workspace/executeCommand", command)
            self._needs_reload = False

    def release(self) -> None:
        self._finding_libraries.cancel()
        for journal in (self.journal, *self._libraries):
            journal.holders.discard(self)

    async def _find_libraries(self, call: Call) -> None:
        """Packages can also be installed outside the tree: in a virtualenv, or system-wide."""
        place, values = call.place, self._server.launch.values
        with suppress(Failure, TimeoutError, ValueError):
            roots = []
            if "venv" in values:
                real = await place.real_path(values["venv"])
                roots = [] if place.rules.contains(self.journal.root, real) else [real]
            elif "python" in values and place.on_host:
                async with asyncio.timeout(5):
                    argv = [values["python"], "-I", "-c", _SITE_PACKAGES]
                    roots = json.loads((await place.run(argv, self._server.launch.root)).stdout)
            for root, kind in zip(roots, await place.kinds(roots), strict=True):
                if kind == "folder":
                    library = await place.journal(root)
                    library.holders.add(self)
                    self._libraries[library] = library.cursor
