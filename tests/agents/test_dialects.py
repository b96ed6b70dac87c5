"""The agents beyond the first four, and agents that run several of lspgate's entries at once."""

import json
import subprocess

import pytest

from lspgate_agents.adapters import ADAPTERS
from lspgate_agents.setup.registration import SECONDS
from support.agents import Player
from support.project import PATIENCE
from support.toolchain import CHECKOUT


def claudes(event, tool, given):
    usual = {"session_id": "s", "timestamp": "2026-01-05T10:00:00Z"}
    return {"hook_event_name": event, "tool_name": tool, "tool_input": given, **usual}


def clines(event, tool, given):
    part = "preToolUse" if event in ("PreToolUse", "tool_call") else "postToolUse"
    return {"hookName": event, "taskId": "t", part: {"toolName": tool, "parameters": given}}


def windsurfs(event, **info):
    return {"agent_action_name": event, "trajectory_id": "t", "tool_info": info}


PATCH = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
MCP = {"server_name": "lspgate", "tool_name": "LspHover", "arguments": '{"line": 1}'}


@pytest.mark.parametrize(
    ("agent", "payload", "kind", "about"),
    [
        ("codex", claudes("PreToolUse", "multi_agent_v1wait_agent", {}), "read", []),
        ("codex", claudes("PreToolUse", "collaborationspawn_agent", {}), "read", []),
        ("copilot", claudes("PreToolUse", "Edit", PATCH), "edit", ["a.py"]),
        ("copilot", claudes("PreToolUse", "lspgate-LspHover", {}), "read", ("LspHover", {})),
        ("vscode", claudes("PreToolUse", "create_file", {"filePath": "a.py"}), "edit", ["a.py"]),
        (
            "vscode",
            claudes(
                "PreToolUse",
                "multi_replace_string_in_file",
                {"replacements": [{"filePath": "a.py"}, {"filePath": "b.py"}]},
            ),
            "edit",
            ["a.py", "b.py"],
        ),
        ("opencode", claudes("PreToolUse", "apply_patch", {"patchText": PATCH}), "edit", ["a.py"]),
        ("cline", clines("tool_call", "run_commands", {"commands": '["a", "b"]'}), "shell", "a\nb"),
        ("cline", clines("PreToolUse", "use_mcp_tool", MCP), "read", ("LspHover", {"line": 1})),
        ("windsurf", windsurfs("pre_run_command", command_line="ls"), "shell", "ls"),
        (
            "windsurf",
            windsurfs("pre_mcp_tool_use", mcp_server_name="lspgate", mcp_tool_name="LspHover"),
            "read",
            ("LspHover", {}),
        ),
    ],
)
def test_a_tool_is_known_for_what_it_is(agent, payload, kind, about):
    tool = ADAPTERS[agent].event(payload, {}).tool
    assert (tool.kind, tool.own or tool.command or tool.paths) == (kind, about)


async def test_cline_windsurf_and_aider_hear_through_what_setup_wrote(project):
    project.write({"debt.py": "old\n"})
    project.commit()
    for agent in ("cline", "windsurf", "aider"):
        await project.call("agent.setup", agent=agent)

    def run(command, payload=None):
        options = {"cwd": project.root, "env": project.daemon_env(), "capture_output": True}
        return subprocess.run(command, shell=True, input=json.dumps(payload), text=True, **options)

    def cline(event, path):
        payload = clines(event, "write_to_file", {"path": path})
        return json.loads(run(f".clinerules/hooks/{event}", payload).stdout)

    assert project.cli("check", "debt.py").returncode == 1  # Warm, since these hooks wait only 5 s.
    assert cline("PreToolUse", "a.py") == {"cancel": False}
    project.write({"a.py": "nope\n"})
    assert "a.py:1:1: error" in cline("PostToolUse", "a.py")["contextModification"]
    assert cline("PreToolUse", "lspgate.toml")["cancel"]

    def windsurf(event, path):
        [hook] = json.loads((project.root / ".windsurf/hooks.json").read_text())["hooks"][event]
        done = run(hook["command"], windsurfs(event, file_path=str(project.root / path)))
        return done.returncode, done.stderr

    assert windsurf("pre_write_code", "b.py") == (0, "")
    project.write({"b.py": "nope\n"})
    code, said = windsurf("post_write_code", "b.py")
    assert code == 2 and "b.py:1:1: error" in said and "a.py" not in said
    assert windsurf("pre_write_code", "lspgate.toml")[0] == 2

    # Aider commits, and then runs the command with the file's name after it.
    line = (project.root / ".aider.conf.yml").read_text().removeprefix("lint-cmd: ")
    project.git("add", "--all")
    project.git("commit", "--quiet", "-m", "Add", "-m", "Co-authored-by: aider (x) <a@aider.chat>")
    linted = run(f"{json.JSONDecoder().raw_decode(line)[0]} a.py")
    assert linted.returncode == 1 and "b.py:1:1" in linted.stdout and "debt" not in linted.stdout


async def answers(project, payload, *entries):
    """What each entry replies to one event, in turn."""
    replies = []
    for agent, *flags in entries:
        out, _, _ = await Player(project, agent).raw(json.dumps(payload).encode(), *flags)
        replies.append(json.loads(out or "{}"))
    return replies


async def test_an_event_is_answered_once_however_many_entries_bring_it(project):
    start = Player(project).payload("start")
    both = ["claude"], ["claude", "--plugin"]
    told = await answers(project, start, *both, *both[::-1], both[1], both[1])
    assert [bool(reply) for reply in told] == [True, False, True, False, True, True]

    entries = ["claude"], ["copilot"], ["vscode"]
    tool = "Write", {"path": "a.py"}
    assert not any(await answers(project, claudes("PreToolUse", *tool), *entries))
    project.write({"a.py": "nope\n"})
    heard, *others = await answers(project, claudes("PostToolUse", *tool), *entries)
    assert heard["additionalContext"] == heard["hookSpecificOutput"]["additionalContext"]
    assert "a.py:1:1" in heard["additionalContext"] and not any(others)
    refusal, *others = await answers(project, claudes("Stop", None, None), *entries[::-1])
    assert refusal["decision"] == refusal["hookSpecificOutput"]["decision"] == "block"
    assert not any(others)


async def test_qwen_is_greeted_late_and_its_first_stop_is_refused(project):
    async def send(event, name=None, **fields):
        payload = claudes(event, "write_file", {"file_path": name}) | fields
        return str(*await answers(project, payload, ["qwen"]))

    greeted, refused = [], []
    for name in "abcde":
        await send("PreToolUse", f"{name}.py")
        project.write({f"{name}.py": "nope\n"})
        greeted.append("beat grep" in await send("PostToolUse", f"{name}.py"))
        refused.append("'block'" in await send("Stop", stop_hook_active=True))
    assert greeted == [True, False, False, False, False]
    assert refused == [True, True, True, False, True]


async def test_a_command_of_codex_that_never_reports_back_is_checked_at_the_stop(project):
    codex = Player(project, "codex")
    await codex.send("before", **codex.shell_use("sleep 2; echo nope > a.py"))
    project.write({"a.py": "nope\n"})
    heard = await codex.stop()
    assert heard.denied and "a.py:1:1" in heard.text


def test_the_plugin_has_the_hooks_of_setup_and_tells_of_a_missing_command():
    claude, command = ADAPTERS["claude"], "lspgate hook claude --plugin"
    hooks = json.loads((CHECKOUT / "claude-plugin/hooks/hooks.json").read_text())["hooks"]
    assert hooks.keys() == claude.events.keys()
    for event, [group] in hooks.items():
        [hook] = group["hooks"]
        assert (
            hook["command"].endswith(command) and hook["timeout"] == SECONDS[claude.events[event]]
        )
        options = {"env": {"PATH": "/nowhere"}, "text": True, "timeout": PATIENCE}
        said = subprocess.check_output(hook["command"], shell=True, **options)
        assert (
            "not on PATH" in json.loads(said)["systemMessage"]
            if event == "SessionStart"
            else not said
        )
