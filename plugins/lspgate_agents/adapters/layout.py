"""Where an agent keeps its settings, and how lspgate's entries look there."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from lspgate.api import Failure
from lspgate.system.paths import ON_WINDOWS
from lspgate.system.shell import hook_command
from lspgate_agents.adapters.events import Phase

Json = dict[str, Any]
Files = tuple[Path | None, Path | None]
"""The file for hooks and the file for MCP servers. None where the agent has none."""
Leniency = Literal["comments", "trailing commas"]

MARK = "Written by `lspgate setup`."
"""In each script and line of lspgate's that is no JSON or TOML."""


class Layout:
    name: str
    title: str
    next_step: str
    """What the person has to do after `lspgate setup`. It may hold `{workspace}`."""
    events: Mapping[str, Phase] = {
        "SessionStart": "start",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "Stop": "stop",
        "SubagentStop": "stop",
        "SessionEnd": "end",
    }

    programs: Sequence[str] = ()
    signs: Sequence[str] = ()
    """Patterns in the project, or after `~/` at home. Either these or a program show it in use."""

    in_project: tuple[str | None, str | None]
    in_home: tuple[str | None, str | None] | None = None
    """Below `home_folder`, where they differ from those in a project."""
    home_folder = ""
    home_variable = ""
    """It moves `home_folder`."""
    allows: Sequence[Leniency] = ()
    """What the agent reads in its JSON files beyond JSON."""
    plugin = ""
    """lspgate's plugin for this agent, as its settings name it."""

    hook_file_header: Mapping[str, Any] = {}
    hook_arguments: Sequence[str] = ()
    """Those of `lspgate`, if not `hook NAME`."""
    hook_wrapper = "{}"
    windows_wrapper: str | None = "{}"
    """Any other than this is for an agent that always uses PowerShell. None where none works."""
    runs_cmd = False
    """On Windows its hooks' shell is cmd.exe."""
    server_file_header: Mapping[str, Any] = {}
    servers_key = "mcpServers"
    server_fields: Mapping[str, Any] = {}

    def project_files(self, workspace: Path) -> Files:
        return _below(workspace, self.in_project)

    def user_files(self, home: Path, env: Mapping[str, str]) -> Files:
        folder = Path(env.get(self.home_variable) or home / self.home_folder)
        return _below(folder, self.in_home or self.in_project)

    def hook_files(self, workspace: Path, home: Path, env: Mapping[str, str]) -> list[Path]:
        """Every file whose hooks run in this workspace."""
        files = self.project_files(workspace)[0], self.user_files(home, env)[0]
        return [file for file in files if file]

    def command(self, program: str, flags: Sequence[str]) -> str:
        arguments = self.hook_arguments or ("hook", self.name)
        wrapper = self.windows_wrapper if ON_WINDOWS else self.hook_wrapper
        if wrapper is None:
            raise Failure("conflict", f"{self.title}'s hook needs a POSIX shell. Use it in WSL.")
        try:
            line = hook_command(program, [*arguments, *flags], for_cmd=self.runs_cmd)
        except ValueError as error:
            raise Failure("conflict", f"{error}. Move it to another folder.") from None
        return wrapper.replace("{}", line)

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return {"hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    def scripts(self, path: Path, command: str) -> Mapping[Path, str]:
        """For an agent whose hooks are no entries in JSON: the texts that run this command."""
        return {}

    def server_flags(self, workspace: Path | None) -> list[str]:
        """For an agent that does not start the server in the project's folder."""
        return []

    def launch(self, argv: Sequence[str]) -> Json:
        return {"command": argv[0], "args": list(argv[1:])}


def _below(folder: Path, names: tuple[str | None, str | None]) -> Files:
    hooks, servers = (folder / name if name else None for name in names)
    return hooks, servers
