"""Cursor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lspgate_agents.adapters.base import Adapter, Json, fit, text
from lspgate_agents.adapters.events import Event, Phase, Reply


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
    next_step = "Open the project in Cursor anew, and enable the MCP server in its settings."
    hook_file_header = {"version": 1}

    def has_sent(self, payload: Json, registered_for: str) -> bool:
        return registered_for == "claude" and "cursor_version" in payload

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        event = super().event(payload, env)
        roots, loops = payload.get("workspace_roots"), payload.get("loop_count")
        roots = [root for root in roots if isinstance(root, str)] if isinstance(roots, list) else []
        return replace(
            event,
            conversation=text(payload, "conversation_id") or event.conversation,
            projects=roots or event.projects,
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

    def project_files(self, workspace: Path) -> tuple[Path, Path]:
        return workspace / ".cursor/hooks.json", workspace / ".cursor/mcp.json"

    def user_files(self, home: Path, env: Mapping[str, str]) -> tuple[Path, Path]:
        return self.project_files(home)

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return {"command": command, "timeout": seconds}

    def server_entry(self, argv: Sequence[str], workspace: Path | None) -> Json:
        # Cursor does not start a server in the project's folder.
        argv = [*argv, "--workspace", str(workspace or "${workspaceFolder}")]
        return {"type": "stdio", **super().server_entry(argv, workspace)}
