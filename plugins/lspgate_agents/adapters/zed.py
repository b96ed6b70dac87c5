"""Zed's own agent has no hooks."""

from pathlib import Path

from lspgate_agents.adapters.base import Adapter


class Zed(Adapter):
    name = "zed"
    title = "Zed"
    events = {}

    signs = [".zed", "~/.config/zed"]
    in_project, in_home = (None, ".zed/settings.json"), (None, "zed/settings.json")
    home_folder, home_variable = ".config", "XDG_CONFIG_HOME"
    allows = ["comments", "trailing commas"]
    servers_key = "context_servers"
    next_step = "Trust the project in Zed. Its edits are checked only when it calls LspDiagnostics."

    def server_flags(self, workspace: Path | None) -> list[str]:
        return ["--workspace", str(workspace)] if workspace else []
