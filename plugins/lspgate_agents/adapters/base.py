"""The dialect that Claude Code introduced. Each adapter states where its agent departs from it."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from lspgate.api.nested import value_at
from lspgate_agents.adapters.events import Event, Phase, Reply, Tool, ToolKind
from lspgate_agents.adapters.layout import Json, Layout
from lspgate_agents.adapters.patch import files_patched_by, patched_files

# Under Claude Code's 10,000 characters, and under Codex's 2,500 tokens of four bytes.
_MAX_TEXT_BYTES = 8000
_TAIL_BYTES = 2500
# lspgate's own tools, as each agent prefixes them. The pipeline gates them when they run.
_OWN_TOOL = re.compile(r"(?:(?:mcp_+(?:plugin_lspgate_)?)?lspgate[-_]+|MCP:)(Lsp[A-Za-z]+)")
# The name is all that tells what another MCP server's tool does.
_WRITING_VERB = re.compile(
    r"(?<![a-z])(?i:write|edit|create|delete|remove|move|rename|replace|insert|patch|apply)(?![a-z])"
)
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")
_PATCH_KEYS = ("command", "input", "patch", "patchText")
# Any other kind of task, a workflow for one, may run agents that the list does not name.
_PLAIN_TASKS = ("subagent", "shell", "monitor", "MCP task")


class Adapter(Layout):
    edit_tools: Sequence[str] = ()
    shell_tools: Sequence[str] = ()
    read_tools: Sequence[str] = ()
    """Tools that change no source file themselves. A subagent's tools meet the hooks one by one."""
    event_key = "hook_event_name"
    keys: Mapping[str, Sequence[str]] = {}
    """For a key of Claude Code's, this agent's own. The first of these dotted paths is taken."""
    folder_key = ""
    """The shell tool's parameter for the folder in which it runs."""
    project_variable = ""
    call_id_key = ""
    """The key of an MCP call's `_meta` that repeats its hook's `tool_use_id`."""
    greets_at: Phase = "start"
    """`after` where the model does not hear the start hook."""
    counts_stops = True
    """False where `stop_hook_active` is always set."""
    prefers_own_hooks = False
    """Once it has its own, those that it runs from another agent's settings stay silent."""

    # Payloads

    def has_sent(self, payload: Json, env: Mapping[str, str], registered_for: str) -> bool:
        """Whether it sent this to a hook in another agent's settings, which some agents run too."""
        return False

    def translate(self, payload: Json) -> Json:
        """The payload under Claude Code's keys."""
        own = {
            key: next(filter(None, (value_at(payload, path) for path in paths)), None)
            for key, paths in self.keys.items()
        }
        return payload | own

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        payload, name = self.translate(payload), text(payload, self.event_key) or ""
        phase, directory = self.phase(name), text(payload, "cwd")
        tool = self.tool(payload) if phase in ("before", "after") else None
        if tool and tool.kind == "shell" and (folder := text(_input(payload), self.folder_key)):
            directory = os.path.join(directory or "", folder)
        roots = [root for root in _listed(payload, "workspace_roots") if isinstance(root, str)]
        project = env.get(self.project_variable)
        return Event(
            name,
            phase,
            conversation=text(payload, "session_id"),
            directory=directory,
            projects=roots or ([project] if project else []),
            model=text(payload, "model"),
            tool=tool,
            loops=int(bool(payload.get("stop_hook_active"))),
            agent=text(payload, "agent_id"),
            # A subagent's stop has the list too, but without its siblings in the foreground.
            running=_running(payload.get("background_tasks")) if name == "Stop" else None,
        )

    def phase(self, name: str) -> Phase | None:
        return self.events.get(name)

    def tool(self, payload: Json) -> Tool:
        name, given = text(payload, "tool_name") or "", _input(payload)
        kind, paths, command = self.classify(name, given)
        # Not a hash of the whole input: the person may amend an edit between the two hooks.
        likeness = hashlib.sha256(json.dumps([name, paths, command]).encode()).hexdigest()
        if kind == "other":
            writes = bool(_WRITING_VERB.search(name.rpartition("__")[2]))
        else:
            writes = kind != "read" or name.endswith(("LspEdit", "LspRepairApply"))
        id = text(payload, "tool_use_id") or likeness
        own = (found[1], given) if (found := _OWN_TOOL.fullmatch(name)) else None
        return Tool(id, name, kind, writes, paths, command, self.has_failed(payload), own)

    def has_failed(self, payload: Json) -> bool:
        return (text(payload, "hook_event_name") or "").endswith("ToolUseFailure")

    def classify(self, name: str, given: Json) -> tuple[ToolKind, list[str], str | None]:
        """A tool's kind, the files that it names, and its shell command."""
        if name in self.shell_tools:
            command = text(given, "command") or ""
            return "shell", files_patched_by(command), command
        parts = [given, *(one for one in _listed(given, "replacements") if isinstance(one, dict))]
        paths = [path for part in parts for key in _PATH_KEYS if (path := text(part, key))]
        if name in self.edit_tools:
            patch = "\n".join(text(given, key) or "" for key in _PATCH_KEYS)
            return "edit", list(dict.fromkeys(paths)) or patched_files(patch), None
        reads = name in self.read_tools or _OWN_TOOL.fullmatch(name)
        return "read" if reads else "other", paths, None

    # Replies

    def output(self, event: Event, reply: Reply) -> str:
        said = self.render(event, reply)
        return json.dumps(said) if said else ""

    def render(self, event: Event, reply: Reply) -> Json:
        said: Json = {"systemMessage": fit(reply.to_person)} if reply.to_person else {}
        if reply.refuse:
            return said | self.refusal(event, fit(reply.to_model))
        if reply.to_model and event.phase in ("start", "after"):
            context = {"hookEventName": event.name, "additionalContext": fit(reply.to_model)}
            return said | {"hookSpecificOutput": context}
        return said

    def refusal(self, event: Event, reason: str) -> Json:
        if event.phase == "stop":
            return {"decision": "block", "reason": reason}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}


def text(fields: Json, key: str) -> str | None:
    value = fields.get(key)
    return value if isinstance(value, str) and value else None


def _input(payload: Json) -> Json:
    """A tool that takes free text, such as a patch, has no parameters."""
    given = payload.get("tool_input")
    return given if isinstance(given, dict) else {"input": given}


def _listed(fields: Json, key: str) -> list[Any]:
    value = fields.get(key)
    return value if isinstance(value, list) else []


def _running(tasks: Any) -> list[str] | None:
    if not isinstance(tasks, list):
        return None
    if not all(isinstance(task, dict) and task.get("type") in _PLAIN_TASKS for task in tasks):
        return None
    return [id for task in tasks if task["type"] == "subagent" and (id := text(task, "id"))]


def fit(words: str) -> str:
    """Within every agent's cap, and without the lone surrogates that strict parsers reject."""
    data = words.encode(errors="replace")
    if len(data) <= _MAX_TEXT_BYTES:
        return data.decode()
    # The end says what is pending, what was left out and what to do, so the middle goes.
    head = data[: _MAX_TEXT_BYTES - _TAIL_BYTES - 100].decode(errors="ignore")
    tail = data[-_TAIL_BYTES:].decode(errors="ignore")
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    left_out = len(words) - len(head) - len(tail)
    return f"{head}\n… {left_out:,} characters left out; `lspgate check` lists all.\n{tail}"
