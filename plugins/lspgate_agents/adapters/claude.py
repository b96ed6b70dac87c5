"""Claude Code."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lspgate_agents.adapters.base import Adapter, Json, text
from lspgate_agents.adapters.events import Event

# Any other kind of task, a workflow for one, may run agents that the list does not name.
_PLAIN_TASKS = ("subagent", "shell", "monitor", "MCP task")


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
    next_step = "Start Claude Code anew, and approve the MCP server if it asks."

    def event(self, payload: Json, env: Mapping[str, str]) -> Event:
        event, tasks = super().event(payload, env), payload.get("background_tasks")
        # A subagent's stop has the list too, but without its siblings in the foreground.
        if event.name != "Stop" or not isinstance(tasks, list):
            return event
        if not all(isinstance(task, dict) and task.get("type") in _PLAIN_TASKS for task in tasks):
            return event
        ids = (text(task, "id") for task in tasks if task["type"] == "subagent")
        return replace(event, running=list(filter(None, ids)))

    def project_files(self, workspace: Path) -> tuple[Path, Path]:
        return workspace / ".claude/settings.local.json", workspace / ".mcp.json"

    def user_files(self, home: Path, env: Mapping[str, str]) -> tuple[Path, Path]:
        if moved := env.get("CLAUDE_CONFIG_DIR"):
            return Path(moved, "settings.json"), Path(moved, ".claude.json")
        return home / ".claude/settings.json", home / ".claude.json"

    def hook_files(self, workspace: Path, home: Path, env: Mapping[str, str]) -> list[Path]:
        return [*super().hook_files(workspace, home, env), workspace / ".claude/settings.json"]
