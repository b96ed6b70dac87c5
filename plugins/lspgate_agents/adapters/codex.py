"""Codex CLI. It discards a whole reply that has a key which it does not know."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lspgate_agents.adapters.base import Adapter, Json, text
from lspgate_agents.adapters.events import ToolKind
from lspgate_agents.adapters.patch import only_patches, patched_files


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    edit_tools = ("apply_patch",)
    shell_tools = ("Bash",)
    read_tools = (
        *("read_file", "list_dir", "grep_files", "view_image", "web_search", "tool_search"),
        *("update_plan", "request_user_input", "get_goal", "create_goal", "update_goal"),
        *("spawn_agent", "send_input", "wait_agent", "resume_agent", "close_agent"),
        *("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
        "list_agent_models",
    )
    servers_key = "mcp_servers"
    next_step = "Start Codex anew, trust the project, and trust the new hooks in /hooks."

    def classify(self, name: str, given: Json) -> tuple[ToolKind, list[str], str | None]:
        if name in self.edit_tools:
            return "edit", patched_files(text(given, "command") or ""), None
        kind, paths, command = super().classify(name, given)
        return (
            ("edit", paths, None) if command and only_patches(command) else (kind, paths, command)
        )

    def project_files(self, workspace: Path) -> tuple[Path, Path]:
        return workspace / ".codex/hooks.json", workspace / ".codex/config.toml"

    def user_files(self, home: Path, env: Mapping[str, str]) -> tuple[Path, Path]:
        folder = Path(env.get("CODEX_HOME") or home / ".codex")
        return folder / "hooks.json", folder / "config.toml"

    def server_entry(self, argv: Sequence[str], workspace: Path | None) -> Json:
        # Its own limits, 10 s and 60 s, are short for a cold daemon and a cold server.
        limits = {"startup_timeout_sec": 30, "tool_timeout_sec": 120}
        return super().server_entry(argv, workspace) | limits
