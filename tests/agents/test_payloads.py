"""Subagents and failed tools, in the shapes that the agents' programs send."""

import pytest

from lspgate_agents.adapters import ADAPTERS

SHELL = {"id": "b1", "type": "shell", "status": "running", "command": "sleep 6"}
SUBAGENT = {"id": "a1", "type": "subagent", "status": "running", "agent_type": "general-purpose"}


def event(agent, name, **fields):
    return ADAPTERS[agent].event({"hook_event_name": name, "session_id": "s", **fields}, {})


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_subagents_hooks_name_it_in_its_parents_conversation(agent):
    assert event(agent, "PreToolUse").agent is None
    assert event(agent, "PreToolUse", agent_id="a1").agent == "a1"
    fields = {"agent_id": "a1", "stop_hook_active": True, "background_tasks": [SUBAGENT]}
    stop = event(agent, "SubagentStop", **fields)
    assert (stop.phase, stop.conversation, stop.agent, stop.loops) == ("stop", "s", "a1", 1)
    assert stop.running is None


@pytest.mark.parametrize(
    ("tasks", "running"),
    [
        ([SHELL, SUBAGENT], ["a1"]),
        ([], []),
        ([SUBAGENT, {"id": "w1", "type": "workflow"}], None),
        (["a1"], None),
        (None, None),
    ],
)
def test_claude_tells_which_subagents_still_run(tasks, running):
    assert event("claude", "Stop", background_tasks=tasks).running == running


@pytest.mark.parametrize(
    ("agent", "name", "response", "failed"),
    [
        ("claude", "PostToolUseFailure", None, True),
        ("claude", "PostToolUse", {"error": "an MCP tool's own field"}, False),
        ("cursor", "postToolUseFailure", None, True),
        ("gemini", "AfterTool", {"llmContent": "No.", "error": {"message": "No."}}, True),
        ("gemini", "AfterTool", {"llmContent": "Done."}, False),
        ("codex", "PostToolUse", "a\n", False),
    ],
)
def test_a_failed_tool(agent, name, response, failed):
    assert event(agent, name, tool_response=response).tool.failed is failed
