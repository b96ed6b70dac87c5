"""Cline, the extension and the CLI. A denial ends its run, and it has no stop to refuse."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lspgate.system.paths import ON_WINDOWS
from lspgate_agents.adapters.base import Adapter, fit
from lspgate_agents.adapters.events import Event, Phase, Reply
from lspgate_agents.adapters.layout import MARK, Json

_IN_THE_CLI = {"agent_start": "TaskStart", "tool_call": "PreToolUse", "tool_result": "PostToolUse"}


class Cline(Adapter):
    name = "cline"
    title = "Cline"
    events = {"TaskStart": "start", "PreToolUse": "before", "PostToolUse": "after"}
    edit_tools = ("editor", "apply_patch", "write_to_file", "replace_in_file")
    shell_tools = ("run_commands", "execute_command")
    read_tools = (
        *("read_files", "search_codebase", "fetch_web_content", "skills", "ask_question"),
        *("read_file", "list_files", "search_files", "list_code_definition_names", "spawn_agent"),
        *("ask_followup_question", "attempt_completion", "plan_mode_respond", "web_fetch"),
    )
    event_key = "hookName"
    keys = {
        "session_id": ["taskId"],
        "agent_id": [],  # The CLI gives one to its main agent too.
        "workspace_roots": ["workspaceRoots"],
        "tool_name": ["preToolUse.toolName", "postToolUse.toolName"],
        "tool_input": ["preToolUse.parameters", "postToolUse.parameters"],
    }
    greets_at = "after"

    programs = ["cline"]
    signs = [".clinerules", "~/.cline", "~/.vscode*/extensions/saoudrizwan.claude-dev-*"]
    in_project = ".clinerules/hooks", None
    in_home = "Documents/Cline/Hooks", ".cline/data/settings/cline_mcp_settings.json"
    next_step = "Enable hooks in Cline's settings."

    def phase(self, name: str) -> Phase | None:
        return super().phase(_IN_THE_CLI.get(name, name))

    def translate(self, payload: Json) -> Json:
        """Each parameter comes as text."""
        payload = super().translate(payload)
        given = payload["tool_input"] if isinstance(payload["tool_input"], dict) else {}
        if payload["tool_name"] == "use_mcp_tool":
            name = f"mcp__{given.get('server_name')}__{given.get('tool_name')}"
            return payload | {"tool_name": name, "tool_input": _decoded(given.get("arguments", {}))}
        if commands := _decoded(given.get("commands")):
            lines = commands if isinstance(commands, list) else [commands]
            return payload | {"tool_input": {"command": "\n".join(map(str, lines))}}
        return payload

    def render(self, event: Event, reply: Reply) -> Json:
        key = "errorMessage" if reply.refuse else "contextModification"
        return {"cancel": reply.refuse} | ({key: fit(reply.to_model)} if reply.to_model else {})

    def scripts(self, path: Path, command: str) -> Mapping[Path, str]:
        if ON_WINDOWS:
            return {path / f"{event}.ps1": f"# {MARK}\n{command}\n" for event in self.events}
        return {path / event: f"#!/bin/sh\n# {MARK}\n{command}\n" for event in self.events}

    def server_flags(self, workspace: Path | None) -> list[str]:
        return ["--follow-hooks"]


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return value
