"""Servers that will not start, crash, garble their output or refuse to leave."""

import asyncio
import os
import shlex
import signal

import psutil
import pytest

from support.processes import running, unique_sleep
from support.project import until
from support.scripted import PULL, Scripted, check, frame, is_alive, lines, scripted


@pytest.fixture(autouse=True)
def one_bad_file(project):
    project.write({"a.my": "BAD\n"})


async def test_a_server_that_waits_for_answers_to_its_own_requests(project):
    server = scripted(project, {"settings": {"my": {"level": 3}}}, questions=True)
    assert lines(await check(project)) == [1]
    answers = {m["id"]: m["result"] for m in server.received() if "result" in m}
    assert answers == {id: [{"level": 3}] for id in ("first", 1, 2, 3)}


async def test_an_unknown_request_gets_an_error_and_not_silence(project):
    server = scripted(project, before={PULL: frame('{"id": "odd", "method": "my/own"}')})
    assert lines(await check(project)) == [1]
    [reply] = await until(lambda: [m for m in server.received() if m.get("id") == "odd"])
    assert reply["error"]["code"] == -32601


@pytest.mark.parametrize("hurried", [False, True])
@pytest.mark.limit("first_answer_seconds")
async def test_a_command_that_sleeps_for_ever(project, hurried):
    sleep = unique_sleep()
    limits = {} if hurried else {"first_answer_seconds": 0.3}
    scripted(project, {"command": ["sh", "-c", f"echo loading >&2; {sleep}"]}, limits)
    for _ in range(3):
        result = await check(project, timeout=0.3 if hurried else None)
        assert result.reason == "no-response" and "did not start within 0.3 s" in result.text
        await until(lambda: not running(sleep) and not project.servers(), 10)
    # Only a wait of the configured length counts against the server.
    last = await check(project, timeout=0.3)
    assert ("failed 3 times" in last.text) is not hurried


async def test_a_hurried_caller_does_not_end_the_start_that_another_waits_for(project):
    server = scripted(project, hold=["initialize"])
    hurried = asyncio.create_task(check(project, timeout=0.5))
    patient = asyncio.create_task(check(project))
    assert (await hurried).reason == "no-response"
    server.set(hold=[])
    assert lines(await patient) == [1] and len(server.launches) == 1


async def test_a_command_that_prints_a_reason_and_exits(project):
    scripted(project, {"command": ["sh", "-c", "echo no licence >&2; exit 7"]})
    result = await check(project)
    assert result.reason == "server-error"
    assert "exited with code 7" in result.text and "no licence" in result.text


async def test_a_command_that_is_not_executable(project):
    project.write({"tools/my-ls": "#!/bin/sh\n"})
    scripted(project, {"command": ["tools/my-ls"]})
    result = await check(project)
    assert result.reason == "server-error" and "Permission denied" in result.text


async def test_a_command_that_no_system_could_run(project):
    scripted(project, {"command": ["sh", "a\0b"]})
    result = await check(project)
    assert result.reason == "server-error" and "null byte" in result.text


@pytest.mark.parametrize(
    "script", [{"reject": {"initialize": -32601}}, {"replies": {"initialize": None}}]
)
async def test_a_failed_handshake(project, script):
    server = scripted(project, **script)
    assert (await check(project)).reason == "server-error"
    await until(lambda: not server.alive)


async def test_a_crash_during_the_first_check_is_repeated_unseen(project):
    server = scripted(project, crash=[PULL], crashes=1)
    assert lines(await check(project)) == [1] and len(server.launches) == 2


async def test_after_a_kill_the_documents_are_opened_again(project):
    server = scripted(project)
    assert lines(await check(project)) == [1]
    os.kill(server.launches[0], signal.SIGKILL)
    project.write({"a.my": "\nBAD\n"})
    assert lines(await check(project)) == [2]
    assert [m["pid"] for m in server.received("textDocument/didOpen")] == server.launches


async def test_a_server_that_always_crashes_is_restarted_a_bounded_number_of_times(project):
    server = scripted(project, crash=[PULL])
    for _ in range(6):
        result = await check(project)
        assert result.reason == "server-error" and "scripted crash" in result.text
    assert len(server.launches) == 3 and "lspgate server reload" in result.text


async def test_the_crash_budget_returns_when_its_window_has_passed(project, monkeypatch):
    server = scripted(project, crash=["initialize"])
    for _ in range(3):
        await check(project)
    server.set(crash=[])
    assert "failed 3 times" in (await check(project)).text
    monkeypatch.setattr("lspgate_servers.sessions.pool._CRASH_WINDOW_SECONDS", 0)
    assert lines(await check(project)) == [1]


async def test_a_crash_is_noticed_though_a_child_holds_the_pipes(project, caplog):
    sleep = unique_sleep()
    scripted(project, crash=[PULL], child=sleep.split())
    assert "exited with code 3" in (await check(project)).text
    await until(lambda: not running(sleep), 10)
    assert "Traceback" not in caplog.text


@pytest.mark.limit("answer_seconds")
async def test_a_frozen_server_is_replaced(project):
    server = scripted(project)
    assert lines(await check(project)) == [1]
    project.configure(server.record(), first_answer_seconds=0.2, answer_seconds=0.3)
    os.kill(server.launches[0], signal.SIGSTOP)
    project.write({"a.my": "\nBAD\n"})
    assert [(await check(project)).reason for _ in range(2)] == ["no-response"] * 2
    assert lines(await check(project, timeout=60)) == [2]
    await until(lambda: server.alive == server.launches[1:], 10)


async def test_a_frame_that_is_split_inside_a_character(project):
    scripted(project, split=True)
    project.write({"a.my": "BAD 日本語 🙂\n"})
    assert [found.message for found in (await check(project)).diagnostics] == ["BAD 日本語 🙂"]


@pytest.mark.parametrize(
    ("junk", "told"),
    [
        ("Welcome to my-ls!\n", "Welcome to my-ls!"),
        (frame("{nope"), "not JSON"),
        (frame("[]"), "not a JSON object"),
        (frame('{"method": "textDocument/publishDiagnostics", "params": 1}'), "malformed"),
        ("Content-Length: 99999999999\r\n\r\n", "over the limit"),
    ],
)
@pytest.mark.limit("max_frame_bytes")
async def test_junk_on_stdout_is_a_clear_failure(project, junk, told):
    server = scripted(project, before={"initialize": junk})
    result = await check(project)
    assert result.reason == "server-error" and told in result.text
    await until(lambda: not server.alive and not project.servers())


async def test_a_flood_on_stderr_stalls_nothing(project):
    scripted(project, flood=20 * 2**20)
    assert lines(await check(project)) == [1]


async def test_a_server_that_ignores_every_request_to_leave(project):
    sleep = unique_sleep()
    child = ["sh", "-c", f"trap '' TERM; exec setsid {sleep}"]
    server = scripted(project, stubborn=True, child=child)
    assert lines(await check(project)) == [1]
    await until(lambda: running(sleep))
    await asyncio.wait_for(project.close(), 10)
    assert not server.alive and not running(sleep)


async def test_a_polite_server_is_asked_to_leave(project):
    server = scripted(project)
    await check(project)
    await project.close()
    assert [m["method"] for m in server.received()[-2:]] == ["shutdown", "exit"]


async def test_a_wrapper_without_exec_in_a_folder_with_a_space(project):
    server = Scripted(project, stubborn=True)
    wrapper = project.home / "my tools" / "my-ls"
    wrapper.parent.mkdir()
    wrapper.write_text(f"#!/bin/sh\n{shlex.join(server.command)}\necho done >&2\n")
    wrapper.chmod(0o755)
    project.env["PATH"] += f":{wrapper.parent}"
    project.configure(server.record(command=["my-ls"]))
    assert lines(await check(project)) == [1]
    assert project.servers()[0]["pid"] != server.launches[0]
    await project.close()
    assert not server.alive


async def test_an_unconfirmed_close_is_shown_and_repeated(project, monkeypatch):
    server = scripted(project, stubborn=True)
    await check(project)
    monkeypatch.setattr("lspgate_servers.sessions.server._GOODBYE_SECONDS", 0)
    monkeypatch.setattr("lspgate_servers.sessions.pool._CLOSE_RETRY_SECONDS", 0.1)
    with monkeypatch.context() as unkillable:
        unkillable.setattr("lspgate.system.processes.end_trees", lambda *_: False)
        await project.kernel.notify("lspgate_place_ended", name="host")
        assert [row["phase"] for row in project.servers()] == ["shut-down"] and server.alive
    await until(lambda: not project.servers())
    assert not server.alive


async def test_ten_calls_at_once_start_one_server(project):
    server = scripted(project)
    project.write({f"{n}.my": "\n" * n + "BAD\n" for n in range(10)})
    asking = [check(project, f"{n}.my", conversation=f"c{n}") for n in range(10)]
    assert [lines(result) for result in await asyncio.gather(*asking)] == [
        [n + 1] for n in range(10)
    ]
    assert len(server.launches) == 1 and project.servers()[0]["slots"] == 10


@pytest.mark.limit("idle_seconds")
async def test_forty_roots_leave_no_process_or_descriptor_behind(project):
    server, me = scripted(project, limits={"idle_seconds": 1, "max_servers": 4}), psutil.Process()

    async def visit(numbers):
        for n in numbers:
            project.write({f"p{n}/my.toml": "", f"p{n}/a.my": "BAD\n"})
            assert lines(await check(project, f"p{n}/a.my")) == [1]
            assert len(server.alive) <= 4
        await until(lambda: not project.servers())

    await visit(["warm-up"])
    descriptors, children = me.num_fds(), len(me.children())
    await visit(range(40))
    assert len(server.launches) == 41 and not any(map(is_alive, server.launches))
    await until(lambda: me.num_fds() <= descriptors and len(me.children()) <= children, 10)
