"""`lspgate mcp`, driven by two independent clients and by hand."""

import asyncio
import json
import os
import signal
import subprocess
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters
from mcp.server.stdio import stdio_server
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from lspgate_agents.mcp import http
from lspgate_agents.mcp.protocol import Connection
from lspgate_agents.mcp.tools import Tools
from support.project import PATIENCE, until
from support.toolchain import LSPGATE, program

FILES = {
    "cart.py": "def total(prices: list[int]) -> int:\n    return sum(prices)\n",
    "main.py": "from cart import total\n\ncount: str = total([1])\n",
}
AT_TOTAL = {"file_path": "main.py", "symbol": "total"}
CALLS = {
    "LspDiagnostics": ({"file_path": "main.py"}, "main.py:3:"),
    "LspGoToDefinition": (AT_TOTAL, "cart.py:1:5"),
    "LspFindReferences": (AT_TOTAL, "main.py:3:14"),
    "LspHover": (AT_TOTAL, "list[int]"),
    "LspDocumentSymbol": ({"file_path": "cart.py"}, "total"),
    "LspWorkspaceSymbol": ({"query": "total"}, "cart.py:1:5"),
}


def client(project, *flags, **options):
    env = project.daemon_env()
    server = StdioServerParameters(command=LSPGATE, args=["mcp", *flags], env=env, cwd=project.root)
    return Client(server, **options)


def conversations(project):
    return [one["id"] for one in project.json("conversation", "list")["conversations"]]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdk_drives_all_six_tools_across_a_restart(project, mode):
    project.write(FILES)
    async with client(project, mode=mode) as mcp:
        assert {tool.name for tool in (await mcp.list_tools()).tools} == set(CALLS)
        project.cli("daemon", "stop")
        for name, (arguments, expected) in CALLS.items():
            result = await mcp.call_tool(name, arguments)
            [block] = result.content
            assert expected in block.text and not result.is_error, name
        for name, arguments, cause in [
            ("LspDiagnostics", {"file_path": "gone.py"}, "unreadable"),
            ("LspDiagnostics", {"file_path": "../a.py"}, "not-authorized"),
            ("LspHover", {"path": "main.py"}, "unknown parameter `path`"),
            ("account.add", {"name": "me", "role": "admin"}, "There is no tool"),
        ]:
            result = await mcp.call_tool(name, arguments)
            assert result.is_error and cause in result.content[0].text
        assert len(conversations(project)) == 1
    await until(lambda: conversations(project) == [])


async def test_the_inspector_drives_all_six_tools(project):
    project.write(FILES)
    for name, (arguments, expected) in CALLS.items():
        pairs = [f"{key}={value}" for key, value in arguments.items()]
        call = ["--method", "tools/call", "--tool-name", name, "--tool-arg", *pairs]
        server = [LSPGATE, "mcp", f"--workspace={project.root}"]
        # It looks for its own package.json from the current folder.
        inspector = os.path.realpath(program("mcp-inspector", "base"))
        done = subprocess.run(
            [inspector, "--cli", *server, *call],
            cwd=os.path.dirname(inspector),
            env=project.daemon_env(),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        assert expected in result["content"][0]["text"] and not result.get("isError"), name


ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
REQUESTS = [
    ("server/discover", {}),
    ("ping", {}),
    ("tools/list", {}),
    ("resources/list", {}),
    ("tools/call", {"name": "LspHover", "arguments": {"path": "é"}}),
    ("tools/call", {"name": "none"}),
    ("tools/call", {"name": 3}),
    ("tools/call", {"name": "LspHover", "arguments": []}),
]


@pytest.mark.parametrize("version", [*KNOWN_PROTOCOL_VERSIONS, "2099-01-01"])
async def test_our_replies_are_those_of_the_sdk(project, version):
    if version in MODERN_PROTOCOL_VERSIONS:
        later = {**ENVELOPE, "io.modelcontextprotocol/protocolVersion": "2099-01-01"}
        requests = [(method, {**params, "_meta": ENVELOPE}) for method, params in REQUESTS]
        requests.append(("tools/list", {"_meta": later}))
    else:
        about = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        requests = [("initialize", {"protocolVersion": version, **about}), *REQUESTS]
    tools = Tools(project.kernel)

    def call_tool(name, arguments, _):
        return tools.call(name, arguments, lambda: (project.caller(), ""))

    async def ours(lines):
        await Connection(lines, tools, call_tool).serve()

    async def sdk(lines):
        server = http.build_server(tools, lambda _: project.caller())
        async with stdio_server(lines, lines) as streams:
            await server.run(*streams, server.create_initialization_options())

    replies = []
    for serve in (ours, sdk):
        await serve(lines := Lines(requests))
        replies.append([one.get("result", None) or one.get("error", {}) for one in lines.replies])
        for reply in replies[-1]:
            if reply.get("code") == -32602:  # We say which parameter it is.
                del reply["message"], reply["data"]
    assert replies[0] == replies[1] and len(replies[0]) == len(requests)


async def test_a_cancelled_call_ends_and_gets_no_reply(project):
    began, ended = asyncio.Event(), asyncio.Event()

    async def endless(*_):
        began.set()
        try:
            await asyncio.Future()
        finally:
            ended.set()

    async def sent():
        yield b'{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "x"}}'
        await began.wait()
        yield b'{"method": "notifications/cancelled", "params": {"requestId": 7}}'
        await asyncio.wait_for(ended.wait(), PATIENCE)

    replies = []
    terminal = SimpleNamespace(stdin=sent(), out=replies.append)
    await Connection(terminal, Tools(project.kernel), endless).serve()
    assert ended.is_set() and not replies


class Lines:
    """Sends each request once the last is answered. It is a terminal, and the SDK's two files."""

    def __init__(self, requests):
        self.replies, self._requests, self._answered = [], requests, asyncio.Queue()
        self.stdin = (line.encode() async for line in self)

    async def __aiter__(self):
        for id, (method, params) in enumerate(self._requests):
            yield json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
            self.replies.append(await self._answered.get())

    async def out(self, line):
        self._answered.put_nowait(json.loads(line))

    write = out

    async def flush(self):
        pass


class Relay:
    """`lspgate mcp` after the handshake, for what no well-made client would do."""

    def __init__(self, project):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = subprocess.Popen(
            [LSPGATE, "mcp"], cwd=project.root, env=project.daemon_env(), **pipes
        )
        about = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.send(id=0, method="initialize", params={"protocolVersion": "2025-06-18", **about})
        assert self.receive()["result"]["serverInfo"]["name"] == "lspgate"
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\r\n")

    def check(self, id):
        params = {"name": "LspDiagnostics", "arguments": {"file_path": "main.py"}}
        self.send(id=id, method="tools/call", params=params)

    def receive(self, id=0):
        while (message := json.loads(self.process.stdout.readline())).get("id") != id:
            assert "error" in message
        return message


@pytest.fixture
def relay(project):
    project.write(FILES)
    made = Relay(project)
    with made.process:
        yield made
        made.process.kill()


async def test_a_call_in_flight_fails_clearly_and_the_next_one_works(project, relay):
    pid = project.json("daemon", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    relay.check("lost")
    project.cli("--version")  # Time for the relay to pass it on; it holds either way.
    os.kill(pid, signal.SIGKILL)
    assert "Ask again" in relay.receive("lost")["error"]["message"]
    relay.check(2)
    assert "main.py:3:" in relay.receive(2)["result"]["content"][0]["text"]

    relay.process.kill()
    await until(lambda: conversations(project) == [])


@pytest.mark.limit("An MCP message")
async def test_junk_spoils_nothing_and_the_last_request_is_answered(project, relay):
    relay.process.stdin.write(b"junk\n\n[]\n\xff\xfe\n" + b"[" * 100_000 + b"\n")
    relay.send(id="odd", method="tools/call", params=7)
    relay.send(id="huge", method="tools/call", params={"name": "x" * 17 * 2**20})
    assert "limit" in relay.receive("huge")["error"]["message"]
    relay.check(1)
    relay.process.stdin.close()
    assert "main.py:3:" in relay.receive(1)["result"]["content"][0]["text"]
    assert relay.process.wait(PATIENCE) == 0
    assert conversations(project) == []


async def test_repairs_add_two_tools(project):
    async with client(project, "--repairs") as mcp:
        tools = {tool.name: tool for tool in (await mcp.list_tools()).tools}
    assert set(tools) - set(CALLS) == {"LspRepairPlan", "LspRepairApply"}
    assert not tools["LspRepairApply"].annotations.read_only_hint


async def test_edit_adds_the_seventh_tool_and_all_take_at_most_6_kb(project):
    project.write({"cart.py": "def total():\n    return 1\n"})
    async with client(project, "--edit") as mcp:
        tools = {tool.name: tool for tool in (await mcp.list_tools()).tools}
        asked = {"kind": "rename", "symbol": "total", "new_name": "price"}
        assert not (await mcp.call_tool("LspEdit", asked)).is_error
    assert (project.root / "cart.py").read_text() == "def price():\n    return 1\n"
    assert set(tools) - set(CALLS) == {"LspEdit"}
    assert tools["LspEdit"].annotations.read_only_hint is False
    sent = [t.model_dump_json(by_alias=True, exclude_none=True) for t in tools.values()]
    assert sum(map(len, sent)) <= 6000
