"""Finding, adding and removing lspgate's entries, without saving anything."""

import copy
import shlex
import shutil
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from lspgate.api import Failure
from lspgate.system.paths import home_of
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.events import Phase
from lspgate_agents.adapters.layout import Files
from lspgate_agents.setup.documents import Document, Table
from lspgate_agents.setup.files import File, mentions_lspgate
from lspgate_agents.setup.scripts import Script

SECONDS: Mapping[Phase, int] = {"start": 30, "before": 30, "after": 30, "stop": 90, "end": 3}
"""How long an agent lets each hook run. Codex allows no more than 3 at the end."""

_SERVER = "lspgate"


@dataclass(frozen=True)
class Launch:
    """How the entries start lspgate."""

    program: str
    flags: Sequence[str]
    workspace: Path | None
    """None in the user's own files."""
    read_only: bool = False


def paths_of(adapter: Adapter, files: Files) -> list[Path]:
    hooks, servers = files
    paths = [*(adapter.scripts(hooks, "") or [hooks]), servers] if hooks else [servers]
    return [path for path in dict.fromkeys(paths) if path]


def edit(
    adapter: Adapter, files: Files, launch: Launch | None, texts: Mapping[Path, str] = {}
) -> list[File]:
    """The files that change to hold these entries, or with no `launch` none. See `File.text`."""
    (hooks, servers), documents, scripts = files, dict[Path, Document](), list[File]()

    def document(path: Path) -> Document:
        if path not in documents:
            documents[path] = Document(path, adapter.allows, texts.get(path))
        return documents[path]

    command = adapter.command(launch.program, launch.flags) if launch else None
    for path, text in adapter.scripts(hooks, command or "").items() if hooks else ():
        scripts.append(script := Script(path, texts.get(path)))
        script.set(text, command)
    if hooks and not scripts:
        _set_hooks(document(hooks), adapter, command)
    if servers and launch:
        _set_server(document(servers), adapter, launch)
    elif servers:
        _remove_server(document(servers), adapter)
    return [file for file in (*scripts, *documents.values()) if file.changes]


def is_registered(adapter: Adapter, workspace: str, env: Mapping[str, str]) -> bool:
    """Whether a hook of lspgate's runs before and after this agent's tools."""
    phases = set()
    for file in adapter.hook_files(Path(workspace), home_of(env), env):
        with suppress(Failure):
            if (scripts := adapter.scripts(file, "")) and all(Script(s).ours for s in scripts):
                return True
            if not scripts and mentions_lspgate(file):
                for event, entries in Document(file, adapter.allows).table("hooks").items():
                    if isinstance(entries, list) and _without_ours(entries) != entries:
                        phases.add(adapter.phase(event))
    return phases >= {"before", "after"}


def has_plugin(adapter: Adapter, workspace: str, env: Mapping[str, str]) -> bool:
    files = adapter.hook_files(Path(workspace), home_of(env), env) if adapter.plugin else []
    return any(setting(adapter, file, "enabledPlugins", adapter.plugin) for file in files)


def has_server(adapter: Adapter, files: Sequence[Path | None], env: Mapping[str, str]) -> bool:
    """Whether one of these files has an entry for the tools, and its program is there."""
    found = (setting(adapter, f, adapter.servers_key, _SERVER, "command") for f in files if f)
    return any(shutil.which(name, path=env.get("PATH")) for name in found if isinstance(name, str))


def setting(adapter: Adapter, file: Path, *keys: str) -> Any:
    """None also where the file cannot be read."""
    with suppress(Failure, KeyError, TypeError):
        value: Any = Document(file, adapter.allows).root
        for key in keys:
            value = value[key]
        return value
    return None


def _set_hooks(document: Document, adapter: Adapter, command: str | None) -> None:
    """Leave one entry for each of the agent's events, or with no command none at all."""
    for key, value in adapter.hook_file_header.items() if command else ():
        document.root.setdefault(key, value)
    hooks, changed = document.table("hooks"), []
    for event in {**adapter.events, **hooks}:
        entries, phase = hooks.get(event, []), adapter.events.get(event)
        if not isinstance(entries, list):
            if phase:
                raise document.refusal(f"`hooks.{event}` is not a list")
            continue
        others = _without_ours(entries)
        wanted = [adapter.hook_entry(phase, command, SECONDS[phase])] if phase and command else []
        if [entry for entry in entries if entry not in others] != wanted:
            changed.append(event)
            hooks[event] = others + wanted
            if not hooks[event]:
                del hooks[event]
    _tidy(document.root, "hooks", adapter.hook_file_header)
    if changed:
        line = f"hooks {', '.join(changed)}"
        document.changes.append(f"+ {line}: {command}" if command else f"- {line}")


def _set_server(document: Document, adapter: Adapter, launch: Launch) -> None:
    """Only a new entry gets `--edit`. One that exists keeps its choice of tools, and all that the
    person added to it.
    """
    if not document.root:
        document.root.update(adapter.server_file_header)
    present: Any = document.table(adapter.servers_key).get(_SERVER)
    is_new = not isinstance(present, Mapping)
    had = "--edit" if is_new else str([present.get("command"), present.get("args")])
    writing = [flag for flag in ("--edit", "--repairs") if flag in had and not launch.read_only]
    argv = [launch.program, "mcp", *launch.flags, *adapter.server_flags(launch.workspace), *writing]
    entry = adapter.launch(argv)
    if is_new:
        _complete(entry, adapter.server_fields)
        document.add(adapter.servers_key, _SERVER, entry)
    else:
        stale = {key: value for key, value in entry.items() if present.get(key) != value}
        present.update(stale)
        if not (_complete(present, adapter.server_fields) or stale):
            return
    document.changes.append(f"+ MCP server {_SERVER}: {shlex.join(argv)}")


def _remove_server(document: Document, adapter: Adapter) -> None:
    if _SERVER in (servers := document.table(adapter.servers_key)):
        del servers[_SERVER]
        document.changes.append(f"- MCP server {_SERVER}")
    _tidy(document.root, adapter.servers_key, adapter.server_file_header)


def _complete(present: Table, fields: Mapping[str, Any]) -> bool:
    """Add the keys and list items that are missing. True if there were any."""
    added = False
    for key, value in fields.items():
        if key not in present:
            present[key], added = copy.deepcopy(value), True
        elif isinstance(value, dict) and isinstance(present[key], MutableMapping):
            added |= _complete(present[key], value)
        elif isinstance(value, list) and isinstance(present[key], list):
            for item in [item for item in value if item not in present[key]]:
                present[key].append(item)
                added = True
    return added


def _tidy(root: Table, key: str, header: Mapping[str, Any]) -> None:
    if not root[key]:
        del root[key]
    if root == header:
        root.clear()


def _without_ours(entries: list[Any]) -> list[Any]:
    """An entry is a hook, or a group of hooks that others may share with lspgate."""
    others = []
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {}
        if isinstance(group := fields.get("hooks"), list) and group:
            if rest := _without_ours(group):
                others.append({**fields, "hooks": rest})
        elif not _is_ours(str(fields.get("command"))):
            others.append(entry)
    return others


def _is_ours(command: str) -> bool:
    """Also as another installation wrote it, or a person by hand."""
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    asks = any(verb == "hook" and agent in ADAPTERS for verb, agent in pairwise(words))
    return asks and any(Path(word).name.lower() in ("lspgate", "lspgate.exe") for word in words)
