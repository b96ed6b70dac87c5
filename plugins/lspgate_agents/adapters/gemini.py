"""Gemini CLI."""

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.events import Event, Phase
from lspgate_agents.adapters.layout import Json


class Gemini(Adapter):
    name = "gemini"
    title = "Gemini CLI"
    events = {
        "SessionStart": "start",
        "BeforeTool": "before",
        "AfterTool": "after",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    edit_tools = ("replace", "write_file")
    shell_tools = ("run_shell_command",)
    read_tools = (
        *("read_file", "read_many_files", "list_directory", "glob", "grep_search"),
        *("search_file_content", "web_fetch", "google_web_search", "get_internal_docs"),
        *("write_todos", "save_memory", "update_topic", "ask_user", "activate_skill"),
        *("enter_plan_mode", "exit_plan_mode", "invoke_agent", "complete_task"),
        *("list_background_processes", "read_background_output"),
        *("list_mcp_resources", "read_mcp_resource"),
    )
    project_variable = "GEMINI_PROJECT_DIR"
    folder_key = "dir_path"

    programs, signs = ["gemini"], [".gemini", "GEMINI.md", "~/.gemini/settings.json"]
    in_project = ".gemini/settings.json", ".gemini/settings.json"
    home_variable = "GEMINI_CLI_HOME"
    allows = ["comments"]
    # It keeps each variable with TOKEN in its name from a server that does not ask for it.
    server_fields = {"env": {"LSPGATE_TOKEN": "$LSPGATE_TOKEN"}}
    # It reads the settings of the folder that it starts in, and of none above.
    next_step = "Start Gemini CLI anew in {workspace}, and trust the folder if it asks."

    def has_failed(self, payload: Json) -> bool:
        response = payload.get("tool_response")
        return isinstance(response, dict) and bool(response.get("error"))

    def refusal(self, event: Event, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def hook_entry(self, phase: Phase, command: str, seconds: int) -> Json:
        hook = {"name": "lspgate", "type": "command", "command": command, "timeout": seconds * 1000}
        return {"hooks": [hook]}
