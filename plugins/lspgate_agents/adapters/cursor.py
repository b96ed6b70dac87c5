"""Cursor."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lspgate_agents.adapters.base import Adapter, fit
from lspgate_agents.adapters.events import Event, Phase, Reply
from lspgate_agents.adapters.layout import Json


class Cursor(Adapter):
    name = "cursor"
    title = "Cursor"
    events = {
        "sessionStart": "start",
        "preToolUse": "before",
        "postToolUse": "after",
        "postToolUseFailure": "after",
        "stop": "stop",
        "sessionEnd": "end",
    }
    edit_tools = ("Write", "Delete", "Edit", "StrReplace", "EditNotebook")
    shell_tools = ("Shell", "Bash")
    read_tools = (
        *("Read", "Grep", "Glob", "List", "LS", "SemanticSearch", "ReadLints"),
        *("WebFetch", "WebSearch", "Task", "TodoWrite", "AskQuestion"),
    )
    project_variable = "CURSOR_PROJECT_DIR"
    keys = {"session_id": ["conversation_id", "session_id"]}
    prefers_own_hooks = True

    programs, signs = ["cursor", "cursor-agent"], [".cursor", ".cursorrules", "~/.cursor"]
    in_project = ".cursor/hooks.json", ".cursor/mcp.json"
    allows = ["comments"]
    hook_file_header = {"version": 1}
    server_fields = {"type": "stdio"}
    next_step = "Open the project in Cursor anew, and enable the MCP server in its settings."

    def has_sent(self, payload: Json, env: Mapping[str, str], registered_for: str) -> bool:
        return registered_for == "claude" and "cursor_version" in payload

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        event, loops = super().event(payload, env), payload.get("loop_count")
        return replace(
            event,
            # On Windows they come as the paths of URIs.
            projects=[re.sub(r"^/(?=[A-Za-z]:/)", "", root) for root in event.projects],
            loops=loops if isinstance(loops, int) else event.loops,
            abandoned=payload.get("status") in ("aborted", "error"),
        )

    def phase(self, name: str) -> Phase | None:
        return super().phase(name[:1].lower() + name[1:])

    def render(self, event: Event, reply: Reply) -> Json:
        words = fit(reply.to_model)
        # A payload that names no event may be asking for permission.
        if event.phase == "before" or not event.name:
            if reply.refuse:
                return {"permission": "deny", "agent_message": words, "user_message": words}
            said = {"user_message": fit(reply.to_person)} if reply.to_person else {}
            return {"permission": "allow", **said}
        if event.phase == "stop":
            return {"followup_message": words} if reply.refuse else {}
        return {"additional_context": words} if words and event.phase in ("start", "after") else {}

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return {"command": command, "timeout": seconds}

    def server_flags(self, workspace: Path | None) -> list[str]:
        return ["--workspace", str(workspace or "${workspaceFolder}")]
