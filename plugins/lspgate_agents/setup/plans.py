"""One agent's files as `setup` leaves them, worked out in full before any is saved."""

import hashlib
import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from lspgate.api import Call, Failure, Store
from lspgate.system.programs import find
from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.layout import Files
from lspgate_agents.setup.files import File
from lspgate_agents.setup.registration import Launch, edit


@dataclass(frozen=True)
class Write:
    file: File
    text: str | None
    """None deletes the file."""
    original: dict[str, str] | None = None
    """Its record in `Originals`: empty for none, and None to leave that as it is."""


class Originals:
    """Taking lspgate's entries out gives back a file's bytes, but cannot tell that an empty file,
    table or list was there before. Such a file's first text is kept here.
    """

    def __init__(self, call: Call) -> None:
        self._store = Store(call.host.folders.state / "agent-settings.json")

    def restored(self, path: Path, stripped: str | None) -> str | None:
        kept = self._store.read().get(str(path))
        return str(kept["text"]) if kept and kept["stripped"] == _digest(stripped) else stripped

    def update(self, writes: list[Write]) -> None:
        known = self._store.read()
        for write in writes:
            name = str(write.file.path)
            if write.original is not None and write.original != known.get(name, {}):
                with self._store.edit() as kept:
                    kept.pop(name, None)
                    kept.update({name: write.original} if write.original else {})


def plan(call: Call, adapter: Adapter, files: Files, launch: Launch | None) -> list[Write]:
    changed = edit(adapter, files, launch)
    for file in changed:
        file.check_writable()
    if launch is None:
        return [Write(f, Originals(call).restored(f.path, f.render()), {}) for f in changed]
    texts = {file.path: file.render() or "" for file in changed}
    upgraded = {file.path for file in edit(adapter, files, None)}
    stripped = {file.path: file.render() for file in edit(adapter, files, None, texts)}
    writes = []
    for file in changed:
        left = stripped[file.path]
        is_lost = file.existed and left != file.text
        original = {"stripped": _digest(left), "text": file.text} if is_lost else {}
        writes.append(Write(file, texts[file.path], None if file.path in upgraded else original))
    return writes


def launch_of(call: Call, on: str, user: bool, read_only: bool = False) -> Launch:
    """With the global flags that the agent's calls must share. Never the token."""
    folders = call.host.folders
    flags = ["--state", str(folders.config)] if folders.cache.parent == folders.config else []
    flags += ["--on", on] if on != "host" else []
    return Launch(_program(call), flags, None if user else Path(call.workspace), read_only)


def _program(call: Call) -> str:
    """By its whole path, since an agent is seldom started with lspgate's folder on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [sysconfig.get_path("scripts", scheme) for scheme in schemes]
    found = find(
        "lspgate", [*folders, *filter(None, call.caller.env.get("PATH", "").split(os.pathsep))]
    )
    if found is None:
        raise Failure("unavailable", "The `lspgate` command was not found. Put it on PATH.")
    return found


def _digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()
