"""Copilot CLI and VS Code. Each runs the other's hooks and Claude Code's, so a reply suits both."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lspgate.system.paths import ON_WINDOWS
from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.events import Event, Phase, Reply
from lspgate_agents.adapters.layout import Files, Json


class Copilot(Adapter):
    name = "copilot"
    title = "Copilot CLI"
    events = {**Adapter.events, "PostToolUseFailure": "after"}
    edit_tools = (
        *("Edit", "Write", "apply_patch", "create_file", "insert_edit_into_file"),
        *("replace_string_in_file", "multi_replace_string_in_file", "edit_notebook_file"),
    )
    shell_tools = ("Bash", "PowerShell", "powershell", "run_in_terminal")
    read_tools = (
        *("Read", "Grep", "Glob", "WebFetch", "WebSearch", "AskUserQuestion", "TodoWrite", "Agent"),
        *("skill", "sql", "session_store_sql", "report_intent", "fetch_copilot_cli_documentation"),
        *("list_bash", "stop_bash", "read_agent", "list_agents", "write_agent"),
        *("read_file", "view_image", "list_dir", "file_search", "grep_search", "semantic_search"),
        *("get_errors", "get_changed_files", "search_workspace_symbols", "fetch_webpage"),
        *("manage_todo_list", "memory", "tool_search", "vscode_askQuestions", "runSubagent"),
        *("search_subagent", "explore_subagent", "execution_subagent"),
    )
    keys = {"session_id": ["parent_agent_id", "session_id"]}

    programs, signs = ["copilot"], ["~/.copilot/config.json"]
    in_project = ".github/hooks/lspgate.json", ".github/mcp.json"
    in_home = "hooks/lspgate.json", "mcp-config.json"
    home_folder, home_variable = ".copilot", "COPILOT_HOME"
    hook_file_header = {"version": 1}
    # The CLI denies every tool whose hook fails, so a broken installation would stop all work.
    hook_wrapper = (
        """( {} ) || echo '{"additionalContext": "lspgate failed, and checked nothing."}'"""
    )
    windows_wrapper = (
        'try { {} ; if ($LASTEXITCODE) { \'{"additionalContext": '
        '"lspgate failed, and checked nothing."}\' } } catch { }; exit 0'
    )
    next_step = "Start Copilot CLI anew, and trust the folder if it asks."

    def has_sent(self, payload: Json, env: Mapping[str, str], registered_for: str) -> bool:
        is_marked = "timestamp" in payload or "COPILOT_CLI" in env
        is_not_claudes = is_marked and "permission_mode" not in payload
        return registered_for == "vscode" or (registered_for == "claude" and is_not_claudes)

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        event = super().event(payload, env)
        # A subagent sends both stops. The second, `SubagentStop`, is the one to refuse.
        return replace(event, abandoned=event.name == "Stop" and "parent_agent_id" in payload)

    def render(self, event: Event, reply: Reply) -> Json:
        """The CLI reads the top level, and VS Code reads `hookSpecificOutput`."""
        said = super().render(event, reply)
        inner = said.get("hookSpecificOutput", {})
        if "decision" in said:
            return said | {"hookSpecificOutput": {"hookEventName": event.name, **said}}
        return said | {key: value for key, value in inner.items() if key != "hookEventName"}

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return {"type": "command", "command": command, "timeout": seconds}


class VSCode(Copilot):
    name = "vscode"
    title = "VS Code"
    events = {name: phase for name, phase in Adapter.events.items() if phase != "end"}

    programs = []
    signs = [".vscode/mcp.json", "~/.vscode*/extensions/github.copilot-chat-*"]
    in_project = ".github/hooks/lspgate-vscode.json", ".vscode/mcp.json"
    windows_wrapper = "{}"  # Some of its versions use cmd.exe.
    allows = ["comments", "trailing commas"]
    servers_key, server_fields = "servers", {"type": "stdio"}
    next_step = "Reload VS Code's window, and trust the MCP server if it asks."

    def user_files(self, home: Path, env: Mapping[str, str]) -> Files:
        folder = home / "Library/Application Support"
        folder = folder if folder.is_dir() else Path(env.get("XDG_CONFIG_HOME") or home / ".config")
        folder = Path(env.get("APPDATA") or home / "AppData/Roaming") if ON_WINDOWS else folder
        return home / ".copilot/hooks/lspgate-vscode.json", folder / "Code/User/mcp.json"

    def server_flags(self, workspace: Path | None) -> list[str]:
        return ["--workspace", str(workspace or "${workspaceFolder}")]
