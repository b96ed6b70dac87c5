"""The classes of the JDK and of jars as files, in place of the `jdt:` URIs that jdtls gives."""

from __future__ import annotations

import hashlib
import os
import re
import threading
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from .jdtls import Jdtls
from .wire import Message, path_of

_SCHEME = "jdt://"
_DECOMPILED = "// Source code is decompiled"
_LINK = re.compile(r"\[([^\]]*)\]\(jdt://[^)]*\)")
SEARCHES = ("workspace/symbol", "textDocument/references", "textDocument/implementation")
"""They ask about the project. A library could have thousands of answers, each to be decompiled."""


class Libraries:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._uris: dict[Path, str] = {}

    def holds(self, path: Path) -> bool:
        return self._folder in path.parents

    def inward(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.inward(item) for key, item in value.items()}
        is_file = isinstance(value, str) and value.startswith("file:")
        return self._uris.get(path_of(value), value) if is_file else value

    def outward(self, jdtls: Jdtls, method: str, result: Any) -> Any:
        files: dict[str, str] = {}

        def translate(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: translate(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(translate, value))
            if isinstance(value, str) and value.startswith(_SCHEME):
                files[value] = files.get(value) or self._write(jdtls, value)
                return files[value]
            return _LINK.sub(r"\1", value) if isinstance(value, str) and _SCHEME in value else value

        if method in SEARCHES and result:
            result = [r for r in result if not r.get("location", r)["uri"].startswith(_SCHEME)]
        return translate(result)

    def at_names(self, places: list[Message], name: str) -> list[Message]:
        """In decompiled code jdtls points at a whole declaration, or only at the file."""
        found = []
        for place in places:
            path, span = path_of(place["uri"]), place["range"]
            text = path.read_text("utf-8") if self.holds(path) else ""
            hits = _declarations(text, name) if text.startswith(_DECOMPILED) else []
            own = [hit for hit in hits if span["start"]["line"] <= hit[0] <= span["end"]["line"]]
            for line, column in own[:1] or hits:
                ends = ({"line": line, "character": at} for at in (column, column + len(name)))
                found.append({"uri": place["uri"], "range": dict(zip(("start", "end"), ends))})
            found += [] if hits else [place]
        return found

    def _write(self, jdtls: Jdtls, uri: str) -> str:
        """From the library's sources, or else decompiled."""
        data = (jdtls.ask("java/classFileContents", {"uri": uri}) or "").encode(errors="replace")
        library, *_, name = (
            re.sub(r"[^\w.$-]", "_", p) for p in unquote(urlsplit(uri).path).split("/")[1:]
        )
        digest = hashlib.sha256(data).hexdigest()[:8]
        path = self._folder / f"{library}-{digest}" / Path(name).with_suffix(".java")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            new = path.with_name(f"{os.getpid()}-{threading.get_ident()}")
            new.write_bytes(data)
            new.replace(path)
        self._uris[path] = uri
        return path.as_uri()


def _declarations(text: str, name: str) -> list[tuple[int, int]]:
    """The line and column of the class of that name, or else of each such member."""
    for before, after in (
        (r".*\b(?:class|interface|enum|record) ", r"\b"),
        (r" +(?!return |throw |new |assert | )[^=(:]*[\w>\]] ", r"\(.*[{;]$"),
        (r" {3}(?! )(?:[^=(]* )?", r"(?:[,;(]| =)"),
    ):
        lines = (re.match(f"({before}){re.escape(name)}{after}", at) for at in text.split("\n"))
        hits = [(number, found.end(1)) for number, found in enumerate(lines) if found]
        if hits:
            return hits
    return []
