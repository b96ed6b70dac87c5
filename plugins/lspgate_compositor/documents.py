"""The documents that one client has open, and their text as it stands in the editor."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lspgate.api import Call, Failure, SourceFile
from lspgate.api.places import too_large
from lspgate_compositor.shapes import Edit, Position
from lspgate_compositor.uris import Uris, map_named
from lspgate_paths import PathRules

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


@dataclass(eq=False)
class Document:
    uri: str
    version: int
    text: str
    path: str | None = None
    """Known once it has passed the path guard."""


def edited(text: str, edits: Sequence[Edit]) -> str:
    for edit in edits:
        if edit.range is None:
            text = edit.text
        else:
            start, end = sorted((_offset(text, edit.range.start), _offset(text, edit.range.end)))
            text = text[:start] + edit.text + text[end:]
    return text


def _offset(text: str, position: Position) -> int:
    """A position past the end of its line or of the text means that end."""
    line = next(itertools.islice(_LINE.finditer(text), position.line, None), None)
    if line is None:
        return len(text)
    units = line[1].encode("utf-16-le", "surrogatepass")[: 2 * position.character]
    return line.start() + len(units.decode("utf-16-le", "surrogatepass"))


class Documents:
    """Notifications take effect at once and in order. The path guard follows, in `sync`."""

    def __init__(self, uris: Uris, rules: PathRules) -> None:
        self.uris = uris
        self._rules = rules
        self._open: dict[str, Document] = {}
        self._unsynced: set[Document] = set()
        self.buffers: dict[str, SourceFile] = {}
        """What servers may see, by admitted path."""

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._open.values()))

    def get(self, uri: str) -> Document | None:
        return self._open.get(self.uris.path(uri))

    def open(self, uri: str, version: int, text: str) -> Document:
        document = self._open.setdefault(self.uris.path(uri), Document(uri, version, text))
        self.change(document, version, text)
        return document

    def change(self, document: Document, version: int, text: str) -> None:
        document.version, document.text = version, text
        self._unsynced.add(document)

    def close(self, document: Document) -> None:
        del self._open[self.uris.path(document.uri)]
        self._unsynced.discard(document)
        self.buffers.pop(document.path or "", None)
        # The same file may also be open through a link.
        self._unsynced.update(other for other in self if other.path == document.path)

    async def admit(self, call: Call, uri: str) -> str:
        """An open document keeps the path that its buffer has, while that lies in a root.

        For `read` alone. Whoever goes to the disk for an open document asks the guard itself.
        """
        named = self.uris.path(uri)
        known = self._open[named].path if named in self._open else None
        return known if known and call.place.boundary(known) else await call.place.admit(named)

    async def sync(self, call: Call) -> None:
        """Bring `buffers` up to date. It never holds what the guard or the size limit refuses."""
        for document in list(self._unsynced):
            try:
                path = document.path or await call.place.admit(self.uris.path(document.uri))
            except Failure:
                continue  # Whoever asks about this document hears why.
            if document in self._unsynced:
                self._unsynced.remove(document)
                document.path = path
                self.buffers[path] = SourceFile(path, document.text.encode(errors="replace"))
                if len(self.buffers[path].data) > call.config.limits.max_file_bytes:
                    del self.buffers[path]

    async def read(self, call: Call, path: str) -> SourceFile:
        """An admitted file as the editor sees it: its buffer, or else the disk."""
        await self.sync(call)
        if path in self.buffers:
            return self.buffers[path]
        if document := self.at(path):
            size = len(document.text.encode(errors="replace"))
            raise too_large(call.show(path), size, call.config.limits.max_file_bytes)
        return await call.read(path)

    def at(self, path: str) -> Document | None:
        return self._open.get(path) or next((one for one in self if one.path == path), None)

    def for_editor(self, message: Any) -> Any:
        """A server's message with the editor's URIs and, in an edit, its version numbers."""
        known: dict[str, str] = {}

        def translate(uri: str) -> str:
            if uri not in known:
                path = self._rules.from_uri(uri)
                document = self.at(path) if path else None
                known[uri] = document.uri if document else self.uris.uri(path) if path else uri
            return known[uri]

        message = map_named(message, translate)
        versions = {document.uri: document.version for document in self}
        for part in message if isinstance(message, list) else [message]:
            edit = part.get("edit") or part if isinstance(part, dict) else {}
            for change in edit.get("documentChanges") or ():
                if named := change.get("textDocument"):
                    named["version"] = versions.get(named["uri"])
        return message
