"""Gemini CLI."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lspgate_agents.adapters.base import Adapter, Json, text
from lspgate_agents.adapters.events import Event, Phase


class Gemini(Adapter):
    name = "gemini"
    title = "Gemini CLI"
    events = {
        "SessionStart": "start",
        "BeforeTool": "before",
        "AfterTool": "after",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    edit_tools = ("replace", "write_file")
    shell_tools = ("run_shell_command",)
    read_tools = (
        *("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
        *("search_file_content", "web_fetch", "google_web_search", "get_internal_docs"),
        *("write_todos", "save_memory", "update_topic", "ask_user", "activate_skill"),
        *("enter_plan_mode", "exit_plan_mode", "invoke_agent", "complete_task"),
        *("list_background_processes", "read_background_output"),
        *("list_mcp_resources", "read_mcp_resource"),
    )
    project_variable = "GEMINI_PROJECT_DIR"
    next_step = "Start Gemini CLI anew, and trust the folder if it asks."

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        event = super().event(payload, env)
        if event.tool and event.tool.kind == "shell" and event.directory:
            given = payload.get("tool_input")
            if isinstance(given, dict) and (folder := text(given, "dir_path")):
                return replace(event, directory=os.path.join(event.directory, folder))
        return event

    def has_failed(self, payload: Json) -> bool:
        response = payload.get("tool_response")
        return isinstance(response, dict) and bool(response.get("error"))

    def refusal(self, event: Event, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def project_files(self, workspace: Path) -> tuple[Path, Path]:
        file = workspace / ".gemini/settings.json"
        return file, file

    def user_files(self, home: Path, env: Mapping[str, str]) -> tuple[Path, Path]:
        return self.project_files(Path(env.get("GEMINI_CLI_HOME") or home))

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        hook = {"name": "lspgate", "type": "command", "command": command, "timeout": seconds * 1000}
        return {"hooks": [hook]}
