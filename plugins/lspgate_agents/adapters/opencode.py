"""OpenCode. Its hooks are a plugin, `opencode.js`, which speaks Claude Code's dialect."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.layout import Files, Json


class OpenCode(Adapter):
    name = "opencode"
    title = "OpenCode"
    events = {**Adapter.events, "PostToolUseFailure": "after"}
    edit_tools = ("edit", "write", "multiedit", "patch", "apply_patch")
    shell_tools = ("bash",)
    read_tools = (
        *("read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch"),
        *("task", "skill", "question", "todowrite", "todoread", "plan_enter", "plan_exit"),
    )
    folder_key = "workdir"

    programs, signs = ["opencode"], [".opencode", "opencode.json*", "~/.config/opencode"]
    in_project = ".opencode/plugins/lspgate.js", "opencode.json"
    in_home = "opencode/plugins/lspgate.js", "opencode/opencode.json"
    home_folder, home_variable = ".config", "XDG_CONFIG_HOME"
    allows = ["comments", "trailing commas"]
    # It would add this itself, and the file would then outlast `--remove`.
    server_file_header = {"$schema": "https://opencode.ai/config.json"}
    servers_key, server_fields = "mcp", {"type": "local", "timeout": 120_000}
    runs_cmd = True
    next_step = "Start OpenCode anew."

    def project_files(self, workspace: Path) -> Files:
        return _as_kept(*super().project_files(workspace))

    def user_files(self, home: Path, env: Mapping[str, str]) -> Files:
        return _as_kept(*super().user_files(home, env))

    def scripts(self, path: Path, command: str) -> Mapping[Path, str]:
        source = Path(__file__).with_suffix(".js").read_text("utf-8")
        return {path: source.replace('"{command}"', json.dumps(command))}

    def launch(self, argv: Sequence[str]) -> Json:
        return {"command": list(argv)}


def _as_kept(plugin: Path | None, settings: Path | None) -> Files:
    assert settings is not None
    other = settings.with_suffix(".jsonc")
    return plugin, other if other.exists() and not settings.exists() else settings
