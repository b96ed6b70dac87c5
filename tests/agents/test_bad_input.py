"""A hook that cannot check says so and lets the agent go on, unless the law is strict."""

import asyncio
import json
import os
import signal
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lspgate_agents.hooks.exchange import MAX_PAYLOAD_BYTES, read_exchange
from support.agents import AGENTS, EVENTS, Player, hear
from support.toolchain import LSPGATE

each_agent = pytest.mark.parametrize("name", AGENTS)
STRICT = "[law]\nstrict = true\n"


def unchecked(heard):
    return not heard.denied and "could not check" in heard.text + heard.notice


def break_daemon(project):
    """Where its state folder should be, there is a file."""
    (project.state / "state").write_text("")


@each_agent
async def test_a_malformed_payload(project, name):
    for data in (b"", b"{", b"[]", b"null", b'{"cwd": "/"}', b"\xff\xfe{\0", b"[" * 100_000):
        heard = hear(name, None, *await Player(project, name).raw(data))
        assert unchecked(heard) and "payload" in heard.notice


@each_agent
async def test_a_payload_that_is_cut_off_is_still_answered_in_kind(project, name):
    agent = Player(project, name)
    data = json.dumps(agent.payload("after", **agent.shell_use("ls"))).encode()[:-9]
    assert "not JSON" in hear(name, "after", *await agent.raw(data)).text


@each_agent
async def test_an_unknown_event(project, name):
    heard = await Player(project, name).send("end", hook_event_name="Teatime")
    assert unchecked(heard) and "Teatime" in heard.notice


@each_agent
async def test_byte_order_marks_and_line_ends_change_nothing(project, name):
    agent = Player(project, name)
    text = json.dumps(agent.payload("before", **agent.use("mcp__lspgate__LspHover")), indent=1)
    data = ("\ufeff\ufeff" + text.replace("\n", "\r\n")).encode()
    assert not hear(name, "before", *await agent.raw(data))
    assert [one.id for one in project.kernel.conversations.all()] == [agent.id]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["\0", "\ud800", "/"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["file_path", "command", "dir_path"]), inner)
    ),
    max_leaves=4,
)
KEYS = (
    "session_id conversation_id cwd workspace_roots model tool_input tool_use_id loop_count status"
)
TOOLS = st.sampled_from(["Write", "Bash", "apply_patch", "run_shell_command", "replace"]) | VALUES


@each_agent
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(fields=st.dictionaries(st.sampled_from(KEYS.split()), VALUES), tool=TOOLS)
def test_fields_of_any_type_give_an_event_in_a_real_folder(tmp_path, name, fields, tool):
    payload = {"hook_event_name": EVENTS[name]["before"], "tool_name": tool, **fields}
    exchange = read_exchange(name, json.dumps(payload).encode(), {}, str(tmp_path), None)
    assert os.path.isdir(exchange.workspace) and os.path.isdir(exchange.directory)
    assert all(isinstance(path, str) for path in exchange.event.tool.paths)


@pytest.mark.parametrize("path", ["/outside/a.py", "a\0.py", "\ud800.py", "a" * 5000])
async def test_a_path_outside_the_roots_is_mentioned_once(project, path):
    agent = Player(project)
    first = await agent.run(agent.use("Write", file_path=path))
    assert not first.denied and "outside the allowed roots" in first.text
    assert not await agent.run(agent.use("Write", file_path=path))


@each_agent
async def test_a_broken_configuration(project, name):
    project.write({"lspgate.toml": "colour = 1"})
    agent = Player(project, name)
    for heard in (await agent.start(), await agent.shell("true"), await agent.stop()):
        assert unchecked(heard) and "unknown key `colour`" in heard.text + heard.notice
    assert not await agent.read("a.py")


@each_agent
async def test_strict_mode_denies_what_it_cannot_judge(project, name):
    project.write({"lspgate.toml": f"colour = 1\n{STRICT}"})
    agent = Player(project, name)
    heard = await agent.write({"a.py": ""})
    assert heard.denied and "`colour`" in heard.text and "lspgate off" in heard.text
    assert not (await agent.read("a.py")).denied
    assert not (await agent.run(agent.shell_use("lspgate doctor"))).denied
    assert (await agent.run(agent.shell_use("lspgate doctor; make"))).denied
    assert [(await agent.stop(loops)).denied for loops in (0, 1)] == [True, False]


async def test_a_place_that_does_not_exist_and_a_wrong_token(project):
    assert unchecked(await Player(project, on="moon").shell("true"))
    assert unchecked(await Player(project, token="wrong").shell("true"))


@each_agent
async def test_a_daemon_that_cannot_start(project, name):
    break_daemon(project)
    agent = Player(project, name, cli=True)
    heard = await agent.send("after", **agent.shell_use("true"))
    assert unchecked(heard) and "could not be started" in heard.text


async def test_with_no_daemon_strict_mode_still_denies_and_off_still_holds(project):
    agent = Player(project, "gemini", cli=True)
    project.configure(STRICT)
    break_daemon(project)
    assert (await agent.shell("true")).denied
    switch = {"version": 1, "records": {str(project.root): True}}
    (project.state / "hooks-off.json").write_text(json.dumps(switch))
    assert not await agent.send("before", **agent.shell_use("true"))


async def test_a_daemon_that_is_frozen_and_then_killed(project):
    agent = Player(project, "cursor", cli=True, timeout=None)
    pid = project.json("daemon", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        heard = await agent.send("before", **agent.shell_use("true"))
    finally:
        os.kill(pid, signal.SIGKILL)
    assert unchecked(heard) and "lspgate daemon stop" in heard.notice
    assert not await Player(project, "cursor", cli=True).send("before", **agent.use("Read"))


@pytest.mark.limit("A hook's payload")
async def test_a_bad_command_line_a_huge_payload_and_a_deleted_folder(project):
    agent = Player(project, "gemini", cli=True)
    payload = json.dumps(agent.payload("before", **agent.shell_use("true")))
    for argv in (["hook"], ["hook", "clod"]):
        done = project.cli(*argv, input=payload)
        assert (done.returncode, done.stdout) == (1, "") and "lspgate hook --help" in done.stderr
    for flag in ("--bogus", "--timeout=soon"):
        done = project.cli("hook", "gemini", flag, input=payload)
        assert unchecked(hear("gemini", "before", done.stdout, done.stderr, done.returncode))
    assert "aider,claude,cline," in project.cli("hook", "--help").stdout

    huge = agent.use("write_file", file_path="a.py", content="x" * (MAX_PAYLOAD_BYTES + 2**20))
    assert "over the limit of 64 MiB" in (await agent.send("after", **huge)).text

    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$0" hook gemini'
    payload = json.dumps(agent.payload("before", **agent.use("read_file")))
    done = await asyncio.to_thread(
        subprocess.run,
        ["sh", "-c", script, LSPGATE],
        cwd=project.root,
        env=project.daemon_env(),
        input=payload,
        capture_output=True,
        text=True,
    )
    assert not hear("gemini", "before", done.stdout, done.stderr, done.returncode)
