"""Codex CLI. It discards a whole reply that has a key which it does not know."""

import re
from collections.abc import Mapping
from pathlib import Path

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.events import ToolKind
from lspgate_agents.adapters.layout import Files, Json
from lspgate_agents.adapters.patch import only_patches
from lspgate_agents.checkouts import main_checkout

# It joins a tool's namespace to its name with nothing between.
_NAMESPACE = re.compile(r"^(multi_agent_v\d+|collaboration)")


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
        *("list_agent_models", "list_agents", "send_message", "followup_task", "interrupt_agent"),
    )

    programs, signs = ["codex"], [".codex", "~/.codex"]
    in_project, in_home = (".codex/hooks.json", ".codex/config.toml"), ("hooks.json", "config.toml")
    home_folder, home_variable = ".codex", "CODEX_HOME"
    servers_key = "mcp_servers"
    server_fields = {
        # Its own limits, 10 s and 60 s, are short for a cold daemon and a cold server.
        "startup_timeout_sec": 30,
        "tool_timeout_sec": 120,
        # A server gets only the variables that it names.
        "env_vars": [
            *("LSPGATE_TOKEN", "LSPGATE_ON", "VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"),
            *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
        ],
    }
    next_step = "Start Codex anew, trust the project, and trust the new hooks in /hooks."

    def classify(self, name: str, given: Json) -> tuple[ToolKind, list[str], str | None]:
        kind, paths, command = super().classify(_NAMESPACE.sub("", name), given)
        return (
            ("edit", paths, None) if command and only_patches(command) else (kind, paths, command)
        )

    def project_files(self, workspace: Path) -> Files:
        """In a linked worktree it runs the hooks of the main checkout."""
        hooks, _ = super().project_files(main_checkout(workspace))
        return hooks, super().project_files(workspace)[1]

    def hook_files(self, workspace: Path, home: Path, env: Mapping[str, str]) -> list[Path]:
        """And those only if the worktree has the folder too."""
        files = super().hook_files(workspace, home, env)
        return files if (workspace / ".codex").is_dir() else files[1:]
