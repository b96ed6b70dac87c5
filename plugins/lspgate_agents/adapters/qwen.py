"""Qwen Code."""

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.events import Phase
from lspgate_agents.adapters.layout import Json


class Qwen(Adapter):
    name = "qwen"
    title = "Qwen Code"
    # A subagent's tools come as its parent's, who therefore answers for them.
    events = {
        **{name: phase for name, phase in Adapter.events.items() if name != "SubagentStop"},
        "PostToolUseFailure": "after",
    }
    edit_tools = ("edit", "write_file")
    shell_tools = ("run_shell_command", "monitor")
    read_tools = (
        *("read_file", "grep_search", "glob", "list_directory", "lsp", "web_fetch", "web_search"),
        *("todo_write", "save_memory", "agent", "send_message", "task_stop", "skill"),
        *("tool_search", "exit_plan_mode", "ask_user_question", "structured_output"),
        *("cron_create", "cron_list", "cron_delete"),
    )
    project_variable = "QWEN_PROJECT_DIR"
    folder_key = "directory"
    greets_at = "after"
    counts_stops = False

    programs, signs = ["qwen"], [".qwen", "QWEN.md", "~/.qwen"]
    in_project, in_home = (".qwen/settings.json",) * 2, ("settings.json",) * 2
    home_folder, home_variable = ".qwen", "QWEN_HOME"
    allows = ["comments"]
    runs_cmd = True
    next_step = "Start Qwen Code anew in {workspace}, and trust the folder if it asks."

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        return super().hook_entry(phase, command, seconds * 1000)
