"""The editor's URIs and the place's. The editor's workspace folder stands for the place's root."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from lspgate.api import Call, Failure
from lspgate.system.paths import HOST, real_path

_URI_KEYS = frozenset({"uri", "targetUri", "oldUri", "newUri", "target"})
_OPAQUE_KEYS = frozenset({"data", "arguments"})
"""These go back to the server that made them, so they keep its spelling."""


class Uris:
    def __init__(self, call: Call, opened: str | None) -> None:
        """`opened` is the editor's own name for the workspace or a folder in it."""
        self._rules = call.place.rules
        self._root = call.place.root
        self.path = lru_cache(maxsize=1024)(self._path)
        # An editor that came through a link knows its files by that path.
        self._folders = [call.workspace]
        if opened and HOST.contains(call.workspace, real := real_path(opened)):
            spelled = HOST.join(opened, os.path.relpath(call.workspace, real))
            if real_path(spelled) == call.workspace:
                self._folders.insert(0, spelled)

    def _path(self, uri: str) -> str:
        """The path in the place, not yet admitted. Outside the workspace nothing is translated."""
        local = HOST.from_uri(uri)
        for folder in self._folders:
            if local and HOST.contains(folder, local) and "\0" not in local:
                return self._rules.join(self._root, HOST.relative(local, folder))
        path = self._rules.from_uri(uri)
        if path is None or "\0" in path:
            raise Failure("bad-request", f"{uri[:200]} does not name a file. Use a file: URI.")
        return path

    def uri(self, path: str) -> str:
        """The editor's URI for a path in the place."""
        if not self._rules.contains(self._root, path):
            return self._rules.to_uri(path)
        return HOST.to_uri(HOST.join(self._folders[0], self._rules.relative(path, self._root)))


def is_file(uri: object) -> bool:
    return isinstance(uri, str) and uri[:6].lower() == "file:/"


def map_named(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a message in which each file URI that LSP names as one is changed."""
    if isinstance(value, list):
        return [map_named(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        change(key) if is_file(key) else key: (
            change(item)
            if key in _URI_KEYS and is_file(item)
            else item
            if key in _OPAQUE_KEYS
            else map_named(item, change)
        )
        for key, item in value.items()
    }


def map_all(value: Any, change: Callable[[str], str]) -> Any:
    """The same for a message of unknown shape, in which a URI may stand anywhere."""
    if isinstance(value, list):
        return [map_all(item, change) for item in value]
    if isinstance(value, dict):
        return {map_all(key, change): map_all(item, change) for key, item in value.items()}
    return change(value) if is_file(value) else value


def find_all(value: Any) -> Iterator[str]:
    """Every file URI in a message."""
    if is_file(value):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from find_all(item)
