"""The thin client: finding and starting the daemon, and `lspgate.connect`."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lspgate
from lspgate.client import wire
from support.project import until
from support.toolchain import LSPGATE


def daemons_of(state):
    found = psutil.process_iter(["cmdline"])
    lines = ((process.pid, process.info["cmdline"] or []) for process in found)
    return [pid for pid, line in lines if "lspgate.daemon" in line and str(state) in line]


async def test_racing_callers_start_one_daemon_below_a_deep_state_folder(project):
    state = project.state.joinpath(*["a long name with spaces"] * 8)
    project.env["LSPGATE_STATE"] = str(state)
    callers = [
        subprocess.Popen(
            [LSPGATE, "--json", "daemon", "status"],
            cwd=project.root,
            env=project.daemon_env(),
            stdout=subprocess.PIPE,
        )
        for _ in range(10)
    ]
    answers = [json.loads(caller.communicate()[0]) for caller in callers]
    [pid] = {answer["pid"] for answer in answers}
    assert daemons_of(state) == [pid]
    assert os.stat(answers[0]["socket"]).st_mode & 0o077 == 0

    assert project.cli("daemon", "stop").stdout == "Stopped the daemon.\n"
    assert daemons_of(state) == []
    assert project.json("daemon", "stop")["text"] == "No daemon was running."


async def test_a_daemon_that_was_killed_or_lost_its_socket_is_replaced(project):
    first = project.json("daemon", "status")
    os.kill(first["pid"], signal.SIGKILL)
    second = project.json("daemon", "status")
    os.unlink(second["socket"])
    third = project.json("daemon", "status")
    assert len({first["pid"], second["pid"], third["pid"]}) == 3
    assert daemons_of(project.state) == [third["pid"]]


async def test_a_daemon_that_cannot_start_gives_its_cause(project):
    (project.state / "state").write_text("")
    done = project.cli("--json", "check")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["status"], answer["reason"]) == (2, "unknown", "unavailable")
    assert "File exists" in answer["text"] and done.stderr == ""


async def test_the_version_needs_no_daemon(project):
    assert project.cli("--version").stdout == f"lspgate {lspgate.__version__}\n"
    assert daemons_of(project.state) == []


async def test_the_client_imports_only_the_standard_library_and_a_hook_very_little(project):
    def imported(*argv, stdin=""):
        options = {"env": project.daemon_env(), "cwd": project.root, "text": True, "input": stdin}
        command = [sys.executable, "-X", "importtime", *argv]
        lines = subprocess.run(command, capture_output=True, check=True, **options).stderr
        return {line.rpartition("|")[2].strip().split(".")[0] for line in lines.splitlines()}

    usual = imported("-c", "pass") | {"lspgate"}
    client = ("-c", "from lspgate.client.main import main; main()")
    cold = imported(*client, "mcp") - usual
    assert "subprocess" in cold and cold <= sys.stdlib_module_names
    payload = '{"hook_event_name": "PreToolUse", "tool_name": "Read"}'
    warm = imported(*client, "hook", "claude", stdin=payload) - usual
    assert "_socket" in warm and warm <= {"_json", "_socket", "select", "zlib", "math"}
    # `copy` and `pickle` look for Jython's `org`.
    assert imported("-c", "from lspgate import connect") - usual <= sys.stdlib_module_names | {
        "org"
    }


@settings(max_examples=40)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text() | st.just("caf\udce9"),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=6,
    )
)
def test_the_greeting_is_one_line_of_json(value):
    line = wire.to_json(value)
    assert json.loads(line) == value and line.isascii() and "\n" not in line


@pytest.fixture
def connect(project, monkeypatch):
    for name, value in project.daemon_env().items():
        monkeypatch.setenv(name, value)
    return lambda **flags: lspgate.connect(project.root, **flags)


async def test_connect_answers_calls_and_settles_its_own_conversation(project, connect):
    def conversations():
        return [one["id"] for one in project.json("conversation", "list")["conversations"]]

    project.write({"a.py": "x: int = 'one'\n", "b.py": "y = 1\n"})
    async with connect() as agent:
        bad, good, wrong = await asyncio.gather(
            agent.call("LspDiagnostics", file_path="a.py"),
            agent.call("LspDiagnostics", file_path=Path("b.py")),
            agent.call("LspDiagnostics", path="a.py"),
        )
        assert len(conversations()) == 1
    assert (bad.status, bad["diagnostics"][0].line, good.status) == ("problems", 1, "clean")
    assert wrong.reason == "bad-request" and "`path`" in wrong.text
    assert conversations() == []

    async with connect(conversation="c1") as agent:
        pid = (await agent.call("daemon.status")).pid
        os.kill(pid, signal.SIGKILL)
        await until(lambda: not daemons_of(project.state))
        assert (await agent.call("LspDiagnostics", file_path="b.py")).status == "clean"
    assert conversations() == ["c1"]


async def test_connect_answers_unknown_with_no_daemon_to_be_had(project, connect):
    (project.state / "state").write_text("")
    async with connect() as agent:
        answer = await agent.call("LspDiagnostics", file_path="a.py")
    assert (answer.status, answer.reason, answer.diagnostics) == ("unknown", "unavailable", [])
