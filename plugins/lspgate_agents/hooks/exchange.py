"""One payload and its reply: all that can be known of them without a daemon."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lspgate.system.paths import HOST, real_path
from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.adapters.base import Adapter, fit
from lspgate_agents.adapters.events import Event, Reply
from lspgate_agents.checkouts import git_top, is_linked_worktree
from lspgate_paths import deepest_root

MAX_PAYLOAD_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Exchange:
    adapter: Adapter
    event: Event
    directory: str
    """Where the agent is, on the host."""
    workspace: str

    def opened_in(self, project: str | None) -> "Exchange":
        """For an agent whose payloads do not say where it was opened."""
        if project is None or self.event.projects or not os.path.isdir(project):
            return self
        return replace(self, workspace=_workspace(self.event, self.directory, [project]))

    def output(self, reply: Reply) -> tuple[bytes, bytes]:
        """Standard output and standard error. Every agent keeps the second in its log."""
        said = self.adapter.output(self.event, reply)
        return (
            said.encode() + b"\n" if said else b"",
            fit(reply.to_person).encode() + b"\n" if reply.to_person else b"",
        )


def read_exchange(
    agent: str, data: bytes, env: Mapping[str, str], start: str, workspace: str | None
) -> Exchange:
    """`start` is the hook's own directory, and `workspace` its flag. Any bytes will do."""
    adapter = ADAPTERS[agent]
    try:
        payload = _parse(data, adapter.event_key)
    except ValueError as error:
        found = re.search(rb'"%b"\s*:\s*"(\w{1,64})"' % adapter.event_key.encode(), data)
        name = found[1].decode() if found else ""
        event = Event(name, adapter.phase(name), fault=f"The payload {error}.")
    else:
        adapter = next((a for a in ADAPTERS.values() if a.has_sent(payload, env, agent)), adapter)
        event = adapter.event(payload, env)
    projects = _folders(event.projects, start)
    directory = [*_folders([event.directory or ""], start), *projects, start][0]
    return Exchange(adapter, event, directory, workspace or _workspace(event, directory, projects))


def _parse(data: bytes, event_key: str) -> dict[str, object]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"is over the limit of {MAX_PAYLOAD_BYTES // 2**20} MiB")
    try:
        payload = json.loads(data.decode(errors="replace").lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"on standard input is not JSON ({error})") from error
    if not isinstance(payload, dict) or not isinstance(payload.get(event_key), str):
        raise ValueError(f"is not a JSON object with a `{event_key}`")
    return payload


def _folders(names: Sequence[str], start: str) -> list[str]:
    paths = (os.path.join(start, name) for name in names if name)
    return [real_path(path) for path in paths if os.path.isdir(path)]


def _workspace(event: Event, directory: str, projects: Sequence[str]) -> str:
    """The git top level, as for any command. An agent does not leave its project by `cd`."""
    top, tool = git_top(directory), event.tool
    if top and is_linked_worktree(top):
        return top
    files = [HOST.join(directory, path) for path in tool.paths[:1]] if tool else []
    holders = [deepest_root(HOST, path, projects) for path in (*files, directory)]
    # Running a command in /tmp or at home does not make that a workspace.
    strayed = projects if tool and tool.kind == "shell" and not top else []
    project = next(filter(None, [*holders, *strayed]), None)
    return (git_top(project) or project) if project else (top or directory)
