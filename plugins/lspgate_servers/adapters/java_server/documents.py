"""What the client has said of the files, and bringing jdtls in step with it before a question."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from .build import Build, stamp
from .jdtls import DELETED, Jdtls
from .model import has_other_classes, sources_in
from .wire import Message, path_of


class Documents:
    def __init__(self) -> None:
        self.texts: dict[Path, str] = {}
        self.changes: dict[Path, int] = {}
        self._stamps: dict[Path, int | None] = {}
        self._unnoticed: dict[Path, str] = {}
        """Files that changed and kept their time. jdtls sees that only in an open document."""
        self._is_new = True
        self._indexed: set[Path] = set()
        """Files that declare a class of another name, which jdtls finds only through its index."""

    def hear(self, method: str, params: Message) -> None:
        if method == "workspace/didChangeWatchedFiles":
            self.changes.update({path_of(e["uri"]): e["type"] for e in params["changes"]})
        elif method == "textDocument/didOpen":
            self.texts[path_of(params["textDocument"]["uri"])] = params["textDocument"]["text"]
        elif method == "textDocument/didChange":
            self.texts[path_of(params["textDocument"]["uri"])] = params["contentChanges"][-1][
                "text"
            ]
        elif method == "textDocument/didClose":
            self.texts.pop(path_of(params["textDocument"]["uri"]), None)

    def word_at(self, params: Message) -> str:
        lines = re.split(r"\r\n?|\n", self.texts.get(path_of(params["textDocument"]["uri"]), ""))
        number, column = params["position"]["line"], params["position"]["character"]
        words = re.finditer(r"[\w$]+", lines[number] if number < len(lines) else "")
        return next((word[0] for word in words if word.start() <= column <= word.end()), "")

    def begin(self, build: Build) -> None:
        """Before a new jdtls reads the disk."""
        folders = [folder for each in build.sets for folder in each.folders]
        self._stamps = {path: stamp(path) for folder in folders for path in sources_in(folder)}
        self._indexed = set(filter(has_other_classes, self._stamps))
        self._unnoticed, self._is_new = {}, True

    def catch_up(self, jdtls: Jdtls, but: Path | None = None) -> None:
        changes = {path: kind for path, kind in self.changes.items() if path.suffix == ".java"}
        self.changes = {}
        for path in changes:
            old, self._stamps[path] = self._stamps.get(path), stamp(path)
            self._unnoticed.pop(path, None)
            if old is not None and old == self._stamps[path]:
                with suppress(OSError):
                    self._unnoticed[path] = path.read_bytes().decode("utf-8-sig", "replace")
        wanted = {**self._unnoticed, **self.texts}
        # It closes a deleted document by itself, and overlooks the rest of an open one's events.
        for path in [p for p in jdtls.texts if p not in wanted or changes.get(p) == DELETED]:
            jdtls.hold(path, None)
        if changes or self._is_new:
            jdtls.announce(changes)
            self._indexed.update(filter(has_other_classes, changes))
            if self._indexed if self._is_new else self._indexed.intersection(changes):
                jdtls.await_index()
        self._is_new = False
        for path, text in wanted.items():
            if path != but and jdtls.texts.get(path) != text:
                jdtls.hold(path, text)
                jdtls.settle()
