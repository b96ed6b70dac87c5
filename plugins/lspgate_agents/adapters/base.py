"""The dialect that Claude Code introduced. Each adapter states where its agent departs from it."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lspgate_agents.adapters.events import Event, Phase, Reply, Tool, ToolKind
from lspgate_agents.adapters.patch import files_patched_by

Json = dict[str, Any]

# Under Claude Code's 10,000 characters, and under Codex's 2,500 tokens of four bytes.
_MAX_TEXT_BYTES = 8000
_TAIL_BYTES = 2500
# lspgate's own tools, as each agent prefixes them. The pipeline gates them when they run.
_OWN_TOOL = re.compile(r"(?:mcp_+lspgate_+|MCP:)Lsp[A-Za-z]+")
# The name is all that tells what another MCP server's tool does.
_WRITING_VERB = re.compile(
    r"(?<![a-z])(?i:write|edit|create|delete|remove|move|rename|replace|insert|patch|apply)(?![a-z])"
)
_PATH_KEYS = ("file_path", "notebook_path", "path")


class Adapter(ABC):
    name: str
    title: str
    events: Mapping[str, Phase] = {
        "SessionStart": "start",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "Stop": "stop",
        "SubagentStop": "stop",
        "SessionEnd": "end",
    }
    edit_tools: Sequence[str]
    shell_tools: Sequence[str]
    read_tools: Sequence[str]
    """Tools that change no source file themselves. A subagent's tools meet the hooks one by one."""
    project_variable = ""
    next_step: str
    """What the person has to do after `lspgate setup`."""

    # Payloads

    def has_sent(self, payload: Json, registered_for: str) -> bool:
        """Whether it sent this to a hook in another agent's settings, which some agents run too."""
        return False

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        name = text(payload, "hook_event_name") or ""
        phase = self.phase(name)
        project = env.get(self.project_variable)
        return Event(
            name,
            phase,
            conversation=text(payload, "session_id"),
            directory=text(payload, "cwd"),
            projects=[project] if project else [],
            model=text(payload, "model"),
            tool=self.tool(payload) if phase in ("before", "after") else None,
            loops=int(bool(payload.get("stop_hook_active"))),
            agent=text(payload, "agent_id"),
        )

    def phase(self, name: str) -> Phase | None:
        return self.events.get(name)

    def tool(self, payload: Json) -> Tool:
        name, given = text(payload, "tool_name") or "", payload.get("tool_input")
        given = given if isinstance(given, dict) else {}
        kind, paths, command = self.classify(name, given)
        # Not a hash of the whole input: the person may amend an edit between the two hooks.
        likeness = hashlib.sha256(json.dumps([name, paths, command]).encode()).hexdigest()
        if kind == "other":
            writes = bool(_WRITING_VERB.search(name.rpartition("__")[2]))
        else:
            writes = kind != "read" or name.endswith(("LspEdit", "LspRepairApply"))
        id = text(payload, "tool_use_id") or likeness
        return Tool(id, name, kind, writes, paths, command, self.has_failed(payload))

    def has_failed(self, payload: Json) -> bool:
        return (text(payload, "hook_event_name") or "").endswith("ToolUseFailure")

    def classify(self, name: str, given: Json) -> tuple[ToolKind, list[str], str | None]:
        """A tool's kind, the files that it names, and its shell command."""
        if name in self.shell_tools:
            command = text(given, "command") or ""
            return "shell", files_patched_by(command), command
        paths = [path for key in _PATH_KEYS if (path := text(given, key))]
        if name in self.edit_tools:
            return "edit", paths, None
        reads = name in self.read_tools or _OWN_TOOL.fullmatch(name)
        return "read" if reads else "other", paths, None

    # Replies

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

    # Settings

    @abstractmethod
    def project_files(self, workspace: Path) -> tuple[Path, Path]:
        """The file for hooks and the file for MCP servers."""

    @abstractmethod
    def user_files(self, home: Path, env: Mapping[str, str]) -> tuple[Path, Path]:
        """The same for all of a user's projects."""

    def hook_files(self, workspace: Path, home: Path, env: Mapping[str, str]) -> list[Path]:
        """Every file whose hooks run in this workspace."""
        return [self.project_files(workspace)[0], self.user_files(home, env)[0]]

    hook_file_header: Mapping[str, Any] = {}
    servers_key = "mcpServers"

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    def server_entry(self, argv: Sequence[str], workspace: Path | None) -> Json:
        return {"command": argv[0], "args": list(argv[1:])}


def text(fields: Json, key: str) -> str | None:
    value = fields.get(key)
    return value if isinstance(value, str) and value else None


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
