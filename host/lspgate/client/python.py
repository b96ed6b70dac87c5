"""`lspgate.connect`: the action table from Python."""

import asyncio
import json
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from lspgate.client import wire
from lspgate.client.launch import Address, Unavailable
from lspgate.client.link import LOST, Link, greeting
from lspgate.system.sockets import as_streams

StrPath = str | os.PathLike[str]


class Answer(dict[str, Any]):
    """A result as `--json` prints it. Its keys can also be read as attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None


class Agent:
    """One scope. Calls may run at once, and cancelling one reaches the language server."""

    def __init__(self, address: Address, hello: dict[str, object]) -> None:
        self._address = address
        self._hello = hello

    async def call(self, name: str, /, **params: Any) -> Answer:
        """Run a tool or any other action. A failure is an answer, not an exception."""
        plain = json.loads(json.dumps(params, default=os.fspath))
        try:
            return await self._ask({**self._hello, "call": name, "params": plain})
        except Unavailable as error:
            text = f"unknown (unavailable): {error}"
        return Answer(
            status="unknown",
            reason="unavailable",
            text=text,
            diagnostics=[],
            locations=[],
            symbols=[],
        )

    async def _ask(self, hello: dict[str, object]) -> Answer:
        link = await asyncio.to_thread(Link, self._address, hello)
        reader, writer = await as_streams(link.socket)
        try:
            header = await reader.readexactly(wire.HEADER_BYTES)
            payload = await reader.readexactly(wire.payload_length(header))
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            raise Unavailable(LOST) from error
        finally:
            writer.close()
        answer: Answer = json.loads(payload, object_hook=Answer)
        return answer


@asynccontextmanager
async def connect(
    workspace: StrPath | None = None,
    on: str | None = None,
    conversation: str | None = None,
    *,
    token: str | None = None,
    state: StrPath | None = None,
    timeout: float | None = None,
) -> AsyncIterator[Agent]:
    """Reach the daemon, starting it if need be. The arguments are the command's global flags.

    Relative paths start at the workspace, unless the current directory lies inside it. Without a
    `conversation` the block is its own, and ends with the block.
    """
    named = conversation or os.environ.get("LSPGATE_CONVERSATION")
    name = named or f"python-{secrets.token_hex(6)}"
    hello = greeting(
        workspace=None if workspace is None else os.path.abspath(workspace),
        on=on,
        conversation=name,
        token=token,
        timeout=timeout,
    )
    address = Address(os.fspath(state) if state else os.environ.get("LSPGATE_STATE"))
    agent = Agent(address, hello)
    try:
        yield agent
    finally:
        if not named and os.path.exists(address.socket):
            await agent.call("conversation.end", id=name)
