"""What every route has in common, and MCP."""

import asyncio
import socket

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from lspgate.api import Failure
from support.project import until
from support.scripted import PULL, scripted

ROUTES = {"/brain/lsp": None, "/brain/lsp/install": {}, "/brain/lsp/uninstall": {}, "/mcp": {}}
A_MY = {"file_path": "a.my"}


def text_of(reply):
    assert reply.code == 200, reply.text
    return reply.json["result"]["content"][0]["text"]


async def test_every_route_needs_a_live_token(project, curl, tokens):
    await project.call("account.revoke", name="admin")
    for path, body in ROUTES.items():
        for token in (None, "", "lspg_wrong", tokens["admin"]):
            assert (await curl(path, token, body)).code == 401
        assert (await curl(path, None, body, Authorization=f"Basic {tokens['user']}")).code == 401
    assert "www-authenticate: bearer" in (await curl("/mcp", None, {}, "-i")).text.lower()


async def test_paths_match_whole(curl, tokens):
    for path, body in ROUTES.items():
        for suffix in ("/", "/more", "x", "%0A", "/.."):
            assert (await curl(path + suffix, tokens["admin"], body)).code == 404
        assert (await curl(path, tokens["admin"], {} if body is None else None)).code == 405
    assert (await curl("/", tokens["admin"])).code == 404


async def test_only_an_admin_changes_servers(curl, tokens):
    for role in ("reader", "user"):
        for verb in ("install", "uninstall"):
            for body in ({"command": "ruff"}, b"not even JSON"):
                assert (await curl(f"/brain/lsp/{verb}", tokens[role], body)).code == 403


async def test_a_foreign_origin_is_refused(project, serving, tokens):
    scripted(project)
    project.write({"a.my": "BAD\n"})
    async with serving("--allow-origin", "https://App.example/") as curl:
        for origin in (curl.url, "http://localhost:6274", "https://app.example"):
            assert (
                await curl.tool(tokens["user"], "LspDiagnostics", A_MY, Origin=origin)
            ).code == 200
        for origin in ("http://other.example", "null", "http://localhost.example"):
            rebound = {"Origin": origin, "Host": origin.removeprefix("http://")}
            assert (await curl.tool(tokens["user"], "LspDiagnostics", A_MY, **rebound)).code == 403
            assert (await curl("/brain/lsp", tokens["user"], **rebound)).code == 403


@pytest.mark.parametrize("how", [{}, {"Transfer_Encoding": "chunked"}])
@pytest.mark.limit("An HTTP body")
async def test_a_body_has_a_size_limit(curl, tokens, how):
    body = {"command": "x" * 2**16}
    assert (await curl("/brain/lsp/install", tokens["admin"], body, **how)).code == 413
    reply = await curl.tool(tokens["user"], "LspWorkspaceSymbol", {"query": "x" * 2**22}, **how)
    assert reply.code == 413


async def test_a_body_without_a_command(curl, tokens):
    bodies = [b"", b"{", b"[" * 60_000, b"\xff", [], "ruff", {}, {"command": " "}, {"command": [1]}]
    for body in bodies:
        reply = await curl("/brain/lsp/install", tokens["admin"], body)
        assert reply.code == 400 and '"command"' in reply.json["text"]


async def test_the_headers_give_the_scope(project, curl, tokens):
    scripted(project)
    project.write({"a.my": "fine\n", "my café/a.my": "BAD\n"})

    async def ask(**headers):
        return text_of(await curl.tool(tokens["reader"], "LspDiagnostics", A_MY, **headers))

    assert (await ask()).startswith("clean")
    inner = {"Lspgate_Workspace": project.root / "my café", "Lspgate_Conversation": "c1"}
    assert (await ask(**inner)).startswith("a.my:1:1: error")
    assert "outside the roots" in await ask(Lspgate_Workspace=project.home)
    assert "may not work on sandbox" in await ask(Lspgate_On="sandbox")
    for token, ended in ((tokens["user"], False), (tokens["reader"], True)):
        reply = await curl("/mcp", token, None, "-X", "DELETE", Lspgate_Conversation="c1")
        assert (reply.code, reply.json["ended"]) == (200, ended)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdks_client_until_its_account_is_revoked(project, curl, tokens, mode):
    project.write({"a.py": 'x: int = "one"\n'})
    headers = {"Authorization": f"Bearer {tokens['user']}"}
    http = httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120)
    transport = streamable_http_client(f"{curl.url}/mcp", http_client=http)
    async with http, Client(transport, mode=mode) as client:
        assert len((await client.list_tools()).tools) == 6
        answer = await client.call_tool("LspDiagnostics", {"file_path": "a.py"})
        assert "a.py:1:10: error" in answer.content[0].text
    await project.call("account.revoke", name="user")
    assert (await curl.tool(tokens["user"], "LspDiagnostics", {"file_path": "a.py"})).code == 401


async def test_a_client_that_hangs_up_cancels_its_request(project, curl, tokens):
    server = scripted(project, hold=[PULL])
    project.write({"a.my": "BAD\n"})
    headers = {"Authorization": f"Bearer {tokens['user']}"}
    http = httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120)
    async with http, Client(streamable_http_client(f"{curl.url}/mcp", http_client=http)) as client:
        asking = asyncio.create_task(client.call_tool("LspDiagnostics", A_MY))
        await server.until(PULL)
        asking.cancel()
        await until(lambda: server.received("$/cancelRequest"), 20)


async def test_https(project, serving, tokens):
    project.shell(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"),
    )
    async with serving("--cert", "cert.pem", "--key", "key.pem") as curl:
        trusting = ("--cacert", str(project.root / "cert.pem"))
        assert curl.url.startswith("https://")
        assert (await curl("/mcp", tokens["user"], None, *trusting)).code == 405


async def test_what_keeps_serve_from_starting(project, serving, tokens):
    async def refusal(*argv, **caller):
        with pytest.raises(Failure) as raised:
            async with serving(*argv, **caller):
                pass
        return raised.value.message

    for address in ("8750", "127.0.0.1", "127.0.0.1:99999", ":80", "::1:80"):
        assert "HOST:PORT" in await refusal("--http", address)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in await refusal("--http", f"127.0.0.1:{taken.getsockname()[1]}")
    assert "No such file" in await refusal("--cert", "missing.pem")
    assert "needs an admin" in await refusal(token=tokens["user"])
