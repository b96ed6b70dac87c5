"""The ASGI app that the HTTP listener mounts at /mcp."""

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from lspgate.api import Action, Params, Result, hookimpl


class WhoAmI:
    @hookimpl
    def lspgate_actions(self):
        async def answer(call, _):
            return Result(text=call.conversation.id)

        return [Action("WhoAmI", "Name the conversation.", Params, answer, tool=True)]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_each_request_brings_its_own_caller(project, mode):
    project.plugins.append(WhoAmI())

    def caller_of(scope):
        return project.caller(conversation=dict(scope["headers"])[b"who"].decode())

    [manager] = await project.kernel.notify("lspgate_mcp_app", caller_of=caller_of)
    async with manager as app:
        for who in ("first", "second"):
            http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers={"who": who})
            transport = streamable_http_client("http://localhost/mcp", http_client=http)
            async with http, Client(transport, mode=mode) as client:
                assert (await client.call_tool("WhoAmI")).content[0].text == who
