"""Hooks that are late, missing or interleaved, and a daemon or server that fails between them."""

import asyncio
import errno
import json
import os
import signal
import subprocess

import pytest

from changes.scenes import (
    APP,
    BROKEN,
    CALL,
    SED,
    assert_caught,
    assert_gate,
    assert_passes,
    assert_refused,
    assert_told,
    assert_unknown,
    begin,
    commit,
    errors,
    finish,
    paused,
    warmed,
)
from lspgate.api import Failure
from lspgate.system.locks import locked_async
from support.agents import Player
from support.editing import Editor
from support.project import PATIENCE, until
from support.toolchain import LSPGATE


@pytest.mark.parametrize("step", [SED, {"lib.py": BROKEN}], ids=["shell", "edit tool"])
async def test_a_restart_between_the_two_hooks(project, step):
    commit(project)
    agent = Player(project)
    tool = await begin(agent, step)
    await project.close()
    project.write({"lib.py": BROKEN})
    heard = await finish(agent, tool)
    assert_told(heard, CALL)
    assert "another agent" not in heard.text
    await assert_refused(agent, CALL)
    await assert_gate(project, CALL)


async def test_a_daemon_that_is_killed_between_the_two_hooks(project):
    commit(project)
    project.write({"app.py": f"{APP}nope\n"})  # Git cannot give this baseline.
    agent = Player(project, cli=True)
    tool = await begin(agent, SED)
    os.kill(project.json("daemon", "status")["pid"], signal.SIGKILL)
    project.write({"lib.py": BROKEN})
    assert_told(await finish(agent, tool), CALL)
    await assert_refused(agent, CALL)


async def test_a_pending_verdict_outlives_a_restart(project):
    commit(project)
    agent = await warmed(project)
    with paused(project):
        assert "pending" in (await Editor(project, agent.id).write({"lib.py": BROKEN}, 0.05)).text
        await project.close()
    await assert_refused(agent, CALL)


async def test_a_pending_verdict_comes_with_the_next_hook_and_only_once(project):
    commit(project)
    agent = await warmed(project)
    with paused(project):
        assert "pending" in (await Editor(project, agent.id).write({"lib.py": BROKEN}, 0.05)).text
    assert_told(await agent.write({"a.py": "x = 1\n"}), CALL)
    assert not await agent.write({"a.py": "x = 2\n"})


async def test_a_check_that_failed_is_tried_again_at_the_stop(project):
    commit(project)
    project.configure("", answer_seconds=0.2)
    await project.call("check", project.caller(timeout=PATIENCE), paths=["."])
    with paused(project):
        heard = await Player(project, timeout=None).write({"lib.py": BROKEN})
    assert "could not check" in heard.text, heard
    project.configure("")
    await assert_refused(Player(project), CALL)


async def test_a_formatter_rewrites_the_file_while_it_is_checked(project):
    commit(project)
    agent = await warmed(project)
    with paused(project):
        assert "pending" in (await Editor(project, agent.id).write({"a.py": "x=nope\n"}, 0.05)).text
        project.write({"a.py": "x = nope\n"})
    await assert_refused(agent, "a.py:1")


@pytest.mark.parametrize("strict", [False, True])
async def test_a_stop_with_an_unchecked_file_is_unknown(project, strict):
    commit(project, {"lspgate.toml": f"[law]\nstrict = {str(strict).lower()}\n"})
    agent = Player(project)
    assert "not installed" in (await agent.write({"main.go": "package main\n"})).text
    if strict:
        assert (await agent.stop()).denied
    heard = await agent.stop(loops=int(strict))
    assert not heard.denied and "unknown" in heard.notice and "main.go" in heard.notice, heard
    if not strict:
        assert "main.go" in (await agent.read("app.py")).text


@pytest.mark.parametrize("name", ["claude", "codex"])
async def test_a_last_call_that_never_reports_back_is_judged_at_the_stop(project, name):
    commit(project)
    agent = Player(project, name)
    await begin(agent, SED)
    project.write({"lib.py": BROKEN})
    await assert_refused(agent, CALL)


async def test_a_command_that_outlasts_a_later_call_does_not_pass_in_silence(project):
    commit(project)
    agent = Player(project, "codex")
    await begin(agent, f"sleep 2; {SED}")
    assert not await agent.shell("true")
    project.write({"lib.py": BROKEN})
    await assert_unknown(agent)


async def test_a_declined_call_that_changed_nothing_leaves_the_stop_clear(project):
    commit(project)
    agent = Player(project)
    await begin(agent, SED)
    await assert_passes(agent)


async def test_an_after_hook_alone_is_told_and_makes_the_stop_unknown(project):
    commit(project)
    agent = Player(project)
    assert not await agent.shell("true")
    project.write({"lib.py": BROKEN})
    assert f"{CALL}:1: error:" in (await finish(agent, agent.shell_use(SED))).text
    await assert_unknown(agent)


async def test_another_agents_declined_command_shares_nothing(project):
    commit(project)
    one, two = Player(project), Player(project, id="c2")
    await begin(two, "make")
    assert not await two.shell("true")
    await assert_caught(one, SED, CALL)
    assert not (await two.stop()).denied


async def test_another_agents_write_that_awaits_approval_takes_nothing(project):
    commit(project)
    one, two = Player(project), Player(project, id="c2")
    await begin(two, {"lib.py": "x = 1\n"})
    await assert_caught(one, SED, CALL)
    assert not (await two.stop()).denied


async def test_another_agent_writes_the_same_file_between_the_two_hooks(project):
    commit(project)
    one, two = Player(project), Player(project, id="c2")
    remarked = {"app.py": f"{APP}nope\n# A remark.\n"}
    tool = await begin(one, remarked)
    assert_told(await two.write({"app.py": f"{APP}nope\n"}), "app.py:3")
    project.write(remarked)
    assert not await finish(one, tool)
    await assert_passes(one)
    await assert_refused(two, "app.py:3")


async def test_overlapping_commands_make_both_stops_unknown(project):
    commit(project)
    agents = [Player(project), Player(project, id="c2")]
    tools = [await begin(agent, "make") for agent in agents]
    project.write({"lib.py": BROKEN})
    for agent, tool in zip(agents, tools, strict=True):
        assert_told(await finish(agent, tool), CALL)
    for agent in agents:
        await assert_unknown(agent)


async def test_one_agents_parallel_commands_are_its_own(project):
    commit(project)
    agent = Player(project)
    tools = [await begin(agent, "make"), await begin(agent, SED)]
    project.write({"lib.py": BROKEN})
    assert errors("\n".join([(await finish(agent, tool)).text for tool in tools])) == [CALL]
    await assert_refused(agent, CALL)


async def test_a_first_edit_with_no_before_hook_to_a_file_that_another_agent_wrote(project):
    project.write({"a.py": ""})
    project.commit()
    await Editor(project, "earlier").write({"a.py": "x = 1\n"})
    agent = Editor(project)
    project.write({"a.py": "x: str = 1\n"})
    assert "a.py:1:" in (await agent.end({"paths": ["a.py"]})).text
    assert (await agent.stop()).data["unchecked"]


async def test_a_stop_whose_last_look_fails_is_unknown(project, monkeypatch):
    async def fail(*_):
        raise Failure("bad-state", "The disk is full.")

    agent = Editor(project)
    await agent.write({"a.py": "x: str = 1\n"})
    monkeypatch.setattr("lspgate_changes.review.Review._confirm", fail)
    assert "The disk is full." in (await agent.stop()).text


async def test_recorded_errors_block_only_while_the_stop_can_confirm_them(project, monkeypatch):
    async def fail(*_):
        raise Failure("bad-state", "The disk is full.")

    commit(project)
    sound = (project.root / "lib.py").read_text()
    agent = await warmed(project)
    assert errors((await agent.write({"lib.py": BROKEN})).text) == [CALL]
    with monkeypatch.context() as patch:
        patch.setattr("lspgate_changes.workspace.Workspace._update", fail)
        await agent.write({"lib.py": sound})
        heard = await agent.stop()
        assert not heard.denied and "unknown, not clear" in heard.notice
        assert "The disk is full." in heard.notice and not errors(heard.notice)
    project.write({"lib.py": BROKEN})
    await assert_refused(agent, CALL)


async def test_two_writes_of_one_file_that_never_report_back_leave_both_in_doubt(project):
    commit(project)
    agents = [Player(project), Player(project, id="c2")]
    for agent in agents:
        await begin(agent, {"lib.py": BROKEN})
    project.write({"lib.py": BROKEN})
    for agent in agents:
        await assert_unknown(agent)


@pytest.mark.parametrize("step", [SED, {"lib.py": BROKEN}], ids=["shell", "write"])
@pytest.mark.parametrize("cli", [False, True], ids=["timed-out", "killed"])
async def test_a_before_hook_that_is_served_after_its_tool_has_run(project, step, cli):
    commit(project)
    await Player(project, id="other", cli=cli).shell("true")
    agent, visits = Player(project, cli=cli), project.state / "state/changes-visits.json"
    path = str(project.root / "lib.py")
    tool = agent.shell_use(step) if step is SED else agent.use("Write", file_path=path)
    [lock] = project.state.glob("state/changes/*/lock")
    async with locked_async(lock):
        if cli:
            argv, options = [LSPGATE, "hook", "claude"], {"env": project.daemon_env()}
            hook = subprocess.Popen(argv, stdin=subprocess.PIPE, **options)
            with hook.stdin:
                hook.stdin.write(json.dumps(agent.payload("before", **tool)).encode())
        else:
            hook = asyncio.create_task(agent.send("before", **tool))
        await until(lambda: f"/{agent.id}/" in visits.read_text())
        if cli:
            hook.kill()
            hook.wait()
        else:
            hook.cancel()
            await asyncio.wait([hook])
        project.write({"lib.py": BROKEN})
    assert_told(await finish(agent, tool), CALL)
    await assert_unknown(agent)


async def test_a_workspace_that_could_not_be_noted_is_noted_at_the_next_hook(project):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    commit(project)
    agent = Player(project)
    assert not await Player(project, id="other").shell("true")
    with pytest.MonkeyPatch.context() as full:
        full.setattr("lspgate.api.store.write_atomically", no_room)
        tool = agent.use("Write", file_path=str(project.root / "lib.py"))
        assert "changes-visits.json" in (await agent.send("before", **tool)).notice
    project.write({"lib.py": BROKEN})
    assert_told(await finish(agent, tool), CALL)
    await project.close()
    await assert_unknown(agent)
