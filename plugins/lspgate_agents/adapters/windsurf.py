"""Windsurf. Its model hears only the standard error of a hook that exits with 2."""

from pathlib import Path

from lspgate_agents.adapters.base import Adapter, fit
from lspgate_agents.adapters.events import Event, Phase, Reply
from lspgate_agents.adapters.layout import Json


class Windsurf(Adapter):
    name = "windsurf"
    title = "Windsurf"
    events = {
        "pre_write_code": "before",
        "pre_run_command": "before",
        "pre_mcp_tool_use": "before",
        "post_write_code": "after",
        "post_run_command": "after",
        "post_mcp_tool_use": "after",
        "post_read_code": "after",
    }
    edit_tools, shell_tools, read_tools = ["write_code"], ["run_command"], ["read_code"]
    event_key = "agent_action_name"
    keys = {"session_id": ["trajectory_id"], "cwd": ["tool_info.cwd"]}

    programs, signs = ["windsurf"], [".windsurf", ".windsurfrules", "~/.codeium/windsurf"]
    in_project, in_home = (".windsurf/hooks.json", None), ("hooks.json", "mcp_config.json")
    home_folder = ".codeium/windsurf"
    # Only a reply makes the 2, so that a crash denies nothing.
    hook_wrapper = """said=$( {} ); [ -z "$said" ] || { printf '%s\\n' "$said" >&2; exit 2; }"""
    windows_wrapper = (
        "[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); "
        "$said = try { {} } catch { }; "
        "if ($said) { [Console]::Error.WriteLine($said -join [char]10); exit 2 }; exit 0"
    )
    next_step = "Open the project in Windsurf anew."

    def translate(self, payload: Json) -> Json:
        info = payload["tool_info"] if isinstance(payload.get("tool_info"), dict) else {}
        name = str(payload.get(self.event_key)).partition("_")[2]
        given = {**info, "command": info.get("command_line")}
        if name == "mcp_tool_use":
            name = f"mcp__{info.get('mcp_server_name')}__{info.get('mcp_tool_name')}"
            given = info.get("mcp_tool_arguments") or {}
        # It starts a hook in the project's folder.
        tool = {"tool_name": name, "tool_input": given, "workspace_roots": ["."]}
        return super().translate(payload) | tool

    def output(self, event: Event, reply: Reply) -> str:
        return fit(reply.to_model) if reply.refuse or event.phase == "after" else ""

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return {"command": command}

    def server_flags(self, workspace: Path | None) -> list[str]:
        return ["--follow-hooks"]
