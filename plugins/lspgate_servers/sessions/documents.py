"""The documents that one server has open, least recently used first."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass

from lspgate.api import SourceFile
from lspgate_servers.catalog.endings import usual_name
from lspgate_servers.sessions.server import Server


@dataclass
class _Document:
    digest: str
    version: int


class Documents:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._open: dict[str, _Document] = {}
        # One count for all documents, so that no version is used twice, even after a close.
        self._versions = itertools.count(1)
        self.unconfirmed: set[str] = set()
        """Files for which a push may be on its way that answers nothing we wait for."""
        self.closed: set[str] = set()
        """Files that it may remember by a text that it was sent."""
        self.saved: set[tuple[str, str]] = set()
        """The session's files that are on disk as they stand, each by its path and digest."""
        self.is_checked = False
        """Whether any was checked since the last change."""
        self.with_findings: dict[str, SourceFile] = {}
        """The open ones that have had some."""
        self._sent_again: set[str] | None = None
        """Those that were since then. None until the first change."""

    def __contains__(self, path: str) -> bool:
        return path in self._open

    def __len__(self) -> int:
        return len(self._open)

    def identify(self, path: str) -> dict[str, str]:
        return {"uri": self._server.rules.to_uri(path)}

    def holds(self, file: SourceFile) -> bool:
        return file.path in self._open and self._open[file.path].digest == file.digest

    def note_change(self) -> None:
        """The server now sees other content in some file, open or not."""
        self.is_checked, self._sent_again = False, set()

    def is_parsed_anew(self, path: str) -> bool:
        """Since the last change. Opening a file does not do that."""
        return self._sent_again is None or path in self._sent_again

    def send(self, file: SourceFile, *, even_unchanged: bool = False) -> int:
        """Make this the document's content, and return its version."""
        unchanged = self.holds(file) and not even_unchanged
        if not unchanged and self._server.launch.record.needs_reopening:
            self.close(file.path)
        old = self._open.pop(file.path, None)
        if old and unchanged:
            self._open[file.path] = old
            return old.version
        new = self._open[file.path] = _Document(file.digest, next(self._versions))
        self.unconfirmed.add(file.path)
        document = {**self.identify(file.path), "version": new.version}
        if old:
            if old.digest != new.digest:
                self.note_change()
            if self._sent_again is not None:
                self._sent_again.add(file.path)
            change = {"textDocument": document, "contentChanges": [{"text": file.text}]}
            self._server.notify("textDocument/didChange", change)
        else:
            record, name = self._server.launch.record, self._server.rules.name(file.path)
            language = record.language_id(
                name if record.serves(name) else usual_name(name, file.data)
            )
            document |= {"languageId": language, "text": file.text}
            self._server.notify("textDocument/didOpen", {"textDocument": document})
        if (file.path, file.digest) in self.saved:
            self._tell_of_saving(file, is_changed=bool(old and old.digest != new.digest))
        return new.version

    def _tell_of_saving(self, file: SourceFile, is_changed: bool) -> None:
        sync = self._server.capabilities.get("textDocumentSync")
        barrier = self._server.launch.record.barrier
        save = sync.get("save") if isinstance(sync, dict) else None
        # It would start a run, or bring a push, that these barriers could not tell from their own.
        if save in (None, False) or barrier in ("flycheck", "next-push"):
            return
        if is_changed or barrier in ("auto", "none"):  # A server of unknown habits may wait for it.
            text = {"text": file.text} if isinstance(save, dict) and save.get("includeText") else {}
            subject = {"textDocument": self.identify(file.path)}
            self._server.notify("textDocument/didSave", {**subject, **text})

    def close(self, path: str) -> None:
        if self._open.pop(path, None):
            self.unconfirmed.add(path)
            self.closed.add(path)
            self.with_findings.pop(path, None)
            self._server.notify("textDocument/didClose", {"textDocument": self.identify(path)})

    def trim(self, limit: int, keep: Collection[str]) -> None:
        if (excess := len(self._open) - limit) > 0:
            for path in [path for path in self._open if path not in keep][:excess]:
                self.close(path)
