import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest


@dataclass
class Reply:
    code: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)


@dataclass
class Curl:
    url: str

    async def __call__(self, path, token=None, body=None, *options, **headers):
        """`Lspgate_On="x"` is the header `Lspgate-On: x`."""
        if token is not None:
            headers["Authorization"] = f"Bearer {token}"
        argv = ["curl", "-sS", "--noproxy", "*", "--path-as-is", "-w", "\n%{http_code}", *options]
        for name, value in headers.items():
            argv += ["-H", f"{name.replace('_', '-')}: {value}"]
        if body is not None:
            argv += ["--data-binary", "@-"]
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
        curl = await asyncio.create_subprocess_exec(*argv, self.url + path, **pipes)
        text, _, code = (await curl.communicate(body or b""))[0].decode().rpartition("\n")
        return Reply(int(code), text)

    async def tool(self, token, name, arguments, *options, **headers):
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers |= {
            "Content_Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        return await self("/mcp", token, message, *options, **headers)


class Terminal:
    def __init__(self):
        self.stdin = asyncio.StreamReader()
        self.said = asyncio.get_running_loop().create_future()

    async def out(self, data):
        self.said.set_result(data.decode())


@pytest.fixture
def curl_for():
    return lambda announcement: Curl(announcement.removeprefix("Listening on ").strip())


@pytest.fixture
def serving(project, curl_for):
    """`serve` on the test's inner host."""

    @asynccontextmanager
    async def serve(*argv, **caller):
        parsed = project.kernel.command_line.parse(["serve", "--http", "127.0.0.1:0", *argv])
        entry, terminal = parsed.entry, Terminal()
        params = entry.params(**parsed.params)
        task = asyncio.create_task(entry.handler(project.caller(**caller), params, terminal))
        await asyncio.wait([task, terminal.said], return_when=asyncio.FIRST_COMPLETED)
        try:
            yield curl_for(terminal.said.result()) if terminal.said.done() else await task
        finally:
            terminal.stdin.feed_eof()
            await task

    return serve


@pytest.fixture
async def curl(serving):
    async with serving() as made:
        yield made


@pytest.fixture
async def tokens(project):
    """One account of each role, by role, with the workspace as its root."""
    added = [
        await project.call("account.add", name=role, role=role, root=["."], place=["computer:box"])
        for role in ("reader", "user", "admin")
    ]
    return {result.data["role"]: result.data["token"] for result in added}
