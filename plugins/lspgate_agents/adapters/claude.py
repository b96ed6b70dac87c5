"""Claude Code."""

from collections.abc import Mapping
from pathlib import Path

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.layout import Files


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    # A command that fails may have written files first.
    events = {**Adapter.events, "PostToolUseFailure": "after"}
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    shell_tools = ("Bash", "PowerShell", "Monitor")
    read_tools = (
        *("Read", "NotebookRead", "Glob", "Grep", "LS", "LSP", "WebFetch", "WebSearch"),
        *("Agent", "Task", "SendMessage", "Skill", "ToolSearch", "StructuredOutput"),
        *("Workflow", "ListAgents", "ReportFindings", "ScheduleWakeup"),
        *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput"),
        *("TaskStop", "BashOutput", "KillShell", "AskUserQuestion", "EnterPlanMode"),
        *("ExitPlanMode", "ListMcpResourcesTool", "ReadMcpResourceTool"),
    )
    project_variable = "CLAUDE_PROJECT_DIR"
    call_id_key = "claudecode/toolUseId"

    programs, signs = ["claude"], [".claude", "CLAUDE.md", "~/.claude"]
    in_project = ".claude/settings.local.json", ".mcp.json"
    plugin = "lspgate@lspgate"
    next_step = "Start Claude Code anew, and approve the MCP server if it asks."

    def user_files(self, home: Path, env: Mapping[str, str]) -> Files:
        if moved := env.get("CLAUDE_CONFIG_DIR"):
            return Path(moved, "settings.json"), Path(moved, ".claude.json")
        return home / ".claude/settings.json", home / ".claude.json"

    def hook_files(self, workspace: Path, home: Path, env: Mapping[str, str]) -> list[Path]:
        return [*super().hook_files(workspace, home, env), workspace / ".claude/settings.json"]
