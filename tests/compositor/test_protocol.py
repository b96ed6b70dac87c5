"""The connection itself: its phases, bad messages, and the two transports."""

import asyncio

import pytest

from support.editor import Editor, Refused, codes, editing, piped
from support.languages import TY
from support.project import until
from support.scripted import scripted
from support.toolchain import LSPGATE

HOVER = "textDocument/hover"


async def test_requests_before_initialize_and_after_shutdown_get_the_protocols_errors(project):
    async with editing(project, initialize=False) as editor:
        assert (await editor.refusal(HOVER, {})).code == -32002
        assert (await editor.refusal("shutdown")).code == -32002
        assert (await editor.refusal("initialize", {"capabilities": 3})).code == -32602
        await editor.initialize()
        assert (await editor.refusal("initialize", {"capabilities": {}})).code == -32600
        assert await editor.ask("shutdown") is None
        assert (await editor.refusal(HOVER, {})).code == -32600
        editor.notify("exit")
        assert await editor.session == 0


async def test_exit_without_shutdown_gives_1_and_ends_the_servers(project):
    server = scripted(project)
    project.write({"a.my": "fine\n"})
    async with editing(project) as editor:
        editor.open("a.my")
        await editor.diagnostics("a.my")
        assert server.alive
        editor.notify("exit")
        assert await editor.session == 1
    assert not server.alive and not project.kernel.conversations.all()


@pytest.mark.parametrize(
    ("method", "params"),
    [
        (HOVER, None),
        (HOVER, []),
        (HOVER, {"textDocument": {"uri": 7}, "position": {"line": 0, "character": 0}}),
        (HOVER, {"textDocument": {"uri": "file:///a.my"}}),
        (HOVER, {"textDocument": {"uri": "file:///a"}, "position": {"line": -1, "character": 0}}),
        (HOVER, {"textDocument": {"uri": "file:///%00"}, "position": {"line": 0, "character": 0}}),
        ("completionItem/resolve", {"label": "x", "data": {"lspgate": 99}}),
        ("workspace/symbol", {"query": None}),
        ("workspace/executeCommand", {"command": "lspgate.run"}),
        ("workspace/executeCommand", {"command": "nobody.has.this"}),
        ("workspace/textDocumentContent", {}),
        ("textDocument/diagnostic", {"textDocument": {"uri": "untitled:1"}}),
    ],
)
async def test_bad_parameters_give_32602(project, method, params):
    async with editing(project) as editor:
        assert (await editor.refusal(method, params)).code == -32602


async def test_bad_messages_are_answered_and_the_connection_goes_on(project):
    async with editing(project) as editor:
        for body in (b"{not json", b"[1]", b"\xff\xfe", b"[" * 100_000):
            editor.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        editor.send(id=[1], method=HOVER)
        editor.send(id="x", method=5)
        editor.send(id="nobody asked", result=None)
        editor.notify("$/cancelRequest", {"id": {}})
        editor.notify("textDocument/didOpen", {"textDocument": {"uri": editor.uri("a.py")}})
        editor.notify("textDocument/didChange", editor.about("never opened.py"))
        assert (await editor.refusal("$/unknown")).code == -32601
        errors = [message["error"]["code"] for message in editor.heard if "error" in message]
        assert errors == [-32700] * 4 + [-32600] * 2 + [-32601]
        assert len(editor.told("window/logMessage")) == 2


async def test_a_cancelled_request_is_cancelled_in_its_server_too(project):
    server = scripted(project, hold=[HOVER])
    project.write({"a.my": "fine\n"})
    async with editing(project) as editor:
        asking = editor.at(HOVER, "a.my", "fine")
        held = await server.until(HOVER)
        editor.notify("$/cancelRequest", {"id": editor.said[-1]["id"]})
        with pytest.raises(Refused) as refused:
            await asking
        assert refused.value.code == -32800
        assert (await server.until("$/cancelRequest"))["params"] == {"id": held["id"]}


async def test_the_command_carries_frames_only_and_survives_a_broken_stream(project):
    project.write({"a.py": TY.bad})
    async with piped(project) as editor, piped(project) as broken:
        await editor.initialize()
        daemon = project.json("daemon", "status")["pid"]
        broken.write(b"GET / HTTP/1.1\r\n\r\n")
        assert await broken.process.wait() == 1
        await broken.until(lambda: broken.ended)
        assert [message["error"]["code"] for message in broken.heard] == [-32700]
        editor.open("a.py")
        assert codes(await editor.diagnostics("a.py")) == ["invalid-assignment"]
        await editor.ask("shutdown")
        editor.notify("exit")
        assert await editor.process.wait() == 0
        await editor.until(lambda: editor.ended)
    status = project.json("daemon", "status")
    assert status["pid"] == daemon and status["servers"] == []


async def test_tcp_needs_a_token_and_ends_with_its_command(project):
    project.write({"a.py": TY.bad})
    token = project.json("account", "add", "ed", "--role", "user", "--root", ".")["token"]
    for address in ("0.0.0.0:0", "example.invalid:1", "127.0.0.1:port", "99999"):
        refused = project.cli("lsp", "listen", address)
        assert refused.returncode == 64 and "loopback" in refused.stderr
    assert project.cli("--token", token, "lsp", "listen", "0").returncode == 3
    listener = await asyncio.create_subprocess_exec(
        *(LSPGATE, "lsp", "listen", "0"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        cwd=project.home,
        env=project.daemon_env(),
    )
    try:
        port = int((await listener.stdout.readline()).rpartition(b":")[2])
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        editor = Editor(project.root, reader, writer.write)
        for options in (None, {}, {"token": None}, {"token": ""}, {"token": "lspg_wrong"}):
            params = {"capabilities": {}, "initializationOptions": options}
            assert (await editor.refusal("initialize", params)).reason == "not-authorized"
        assert (await editor.refusal(HOVER, editor.about("a.py", "value"))).code == -32002
        await editor.initialize(initializationOptions={"token": token})
        editor.open("a.py")
        assert codes(await editor.diagnostics("a.py")) == ["invalid-assignment"]
    finally:
        listener.terminate()
        await listener.wait()
    await editor.until(lambda: editor.ended)
    writer.close()
    await until(lambda: not project.json("--token", token, "daemon", "status")["servers"])
