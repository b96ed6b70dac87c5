"""`lspgate lsp` on each kind of standard stream that an editor or a script may give it."""

import asyncio
import os
import signal
import socket
import subprocess

import pytest

from support.editor import Editor, piped
from support.project import PATIENCE, until
from support.scripted import scripted
from support.toolchain import LSPGATE

HOVER = "textDocument/hover"


def start(project, stdin, stdout):
    streams = {"stdin": stdin, "stdout": stdout, "stderr": subprocess.PIPE}
    return subprocess.Popen([LSPGATE, "lsp"], **streams, cwd=project.root, env=project.daemon_env())


async def conversation(project):
    """A whole session's bytes, with a reply that no pipe can hold at once."""
    frames = []
    editor = Editor(project.root, asyncio.StreamReader(), frames.append)
    editor.ask("initialize", {"capabilities": {}})
    editor.send(id="x" * 2**20, method="shutdown")
    editor.notify("exit")
    return b"".join(frames)


@pytest.mark.parametrize("kind", ["pipe", "file"])
async def test_all_replies_are_out_before_the_command_ends(project, tmp_path, kind):
    said = await conversation(project)
    (tmp_path / "said").write_bytes(said)
    with (tmp_path / "said").open() as file:
        process = start(project, file if kind == "file" else subprocess.PIPE, subprocess.PIPE)
    out, err = process.communicate(said if kind == "pipe" else None, PATIENCE)
    assert (process.returncode, err) == (0, b"")
    assert out.endswith(b"x" * 2**20 + b'", "result": null}')


@pytest.mark.parametrize("count", [1, 2])
async def test_sockets_serve_and_are_left_blocking(project, count):
    pairs = [socket.socketpair() for _ in range(count)]
    (_, stdin), (hearing, stdout) = pairs[0], pairs[-1]
    process = start(project, stdin, stdout)
    if count == 2:
        hearing.shutdown(socket.SHUT_WR)
    streams = [await asyncio.open_connection(sock=ours) for ours, _ in pairs]
    editor = Editor(project.root, streams[-1][0], streams[0][1].write)
    await editor.initialize()
    await editor.ask("shutdown")
    editor.notify("exit")
    assert await asyncio.to_thread(process.communicate) == (None, b"")
    assert process.returncode == 0
    assert os.get_blocking(stdin.fileno()) and os.get_blocking(stdout.fileno())
    for end in (stdin, stdout, *(writer for _, writer in streams)):
        end.close()


async def test_messages_bypass_the_command_and_the_session_ends_with_it(project):
    server = scripted(project)
    project.write({"a.my": "fine\n"})
    async with piped(project) as editor:
        await editor.initialize()
        editor.process.send_signal(signal.SIGSTOP)
        try:
            assert await asyncio.wait_for(editor.at(HOVER, "a.my", "fine"), PATIENCE)
        finally:
            editor.process.kill()
        await editor.until(lambda: editor.ended)
        await until(lambda: not server.alive)


async def test_the_session_ends_when_nobody_reads_it(project):
    process = start(project, subprocess.PIPE, subprocess.PIPE)
    process.stdout.close()
    editor = Editor(project.root, asyncio.StreamReader(), process.stdin.raw.write)
    editor.ask("initialize", {"capabilities": {}})
    assert process.wait(PATIENCE) == 1
    assert process.communicate()[1] == b""


async def test_a_stopped_daemon_is_named_and_closes_the_output(project):
    process = start(project, subprocess.PIPE, subprocess.PIPE)
    editor = Editor(project.root, asyncio.StreamReader(), process.stdin.raw.write)
    editor.ask("initialize", {"capabilities": {}})
    assert process.stdout.readline().startswith(b"Content-Length")
    project.cli("daemon", "stop")
    assert process.wait(PATIENCE) == 2
    assert b"The daemon stopped" in process.communicate(timeout=PATIENCE)[1]
