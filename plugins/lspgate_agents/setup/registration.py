"""Finding, adding and removing lspgate's entries. Each change is returned as a line to show."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from lspgate.api import Failure
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.adapters.base import Adapter, Json
from lspgate_agents.adapters.events import Phase
from lspgate_agents.setup.documents import Document

SECONDS: Mapping[Phase, int] = {"start": 30, "before": 30, "after": 30, "stop": 90, "end": 3}
"""How long an agent lets each hook run. Codex allows no more than 3 at the end."""

_SERVER = "lspgate"


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def is_registered(adapter: Adapter, workspace: str, env: Mapping[str, str]) -> bool:
    """Whether a hook of lspgate's runs before and after this agent's tools."""
    phases = set()
    for file in adapter.hook_files(Path(workspace), home_of(env), env):
        with suppress(Failure):
            for event, entries in Document(file).table("hooks").items():
                if isinstance(entries, list) and _without_ours(entries) != entries:
                    phases.add(adapter.phase(event))
    return phases >= {"before", "after"}


def set_hooks(document: Document, adapter: Adapter, command: str | None) -> list[str]:
    """Leave one entry for each of the agent's events, or with no command none at all."""
    for key, value in adapter.hook_file_header.items():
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
    if not hooks:
        del document.root["hooks"]
    if document.root == adapter.hook_file_header:
        document.root.clear()
    if not changed:
        return []
    line = f"hooks {', '.join(changed)}"
    return [f"+ {line}: {command}" if command else f"- {line}"]


def set_server(
    document: Document, adapter: Adapter, entry: Json | None, read_only: bool
) -> list[str]:
    """Only a new entry gets `--edit`. One that exists keeps its choice of tools, and keys that
    the person added, such as `env`.
    """
    servers, lines = document.table(adapter.servers_key), []
    present = servers.get(_SERVER)
    if entry is None:
        if _SERVER in servers:
            del servers[_SERVER]
            lines = [f"- MCP server {_SERVER}"]
    elif not isinstance(present, Mapping):
        entry = {**entry, "args": entry["args"] + ([] if read_only else ["--edit"])}
        document.add(adapter.servers_key, _SERVER, entry)
        lines = [_describe(entry)]
    else:
        writing = () if read_only else ("--edit", "--repairs")
        kept = [flag for flag in writing if flag in str(present.get("args"))]
        launch = {"command": entry["command"], "args": [*entry["args"], *kept]}
        if any(present.get(key) != value for key, value in launch.items()):
            servers[_SERVER].update(launch)
            lines = [_describe(launch)]
    if not servers:
        del document.root[adapter.servers_key]
    return lines


def _describe(entry: Json) -> str:
    return f"+ MCP server {_SERVER}: {shlex.join([entry['command'], *entry['args']])}"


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
    return asks and any(Path(word).name == "lspgate" for word in words)
