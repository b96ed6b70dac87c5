"""uvicorn inside the daemon, for as long as the `serve` command stays."""

import asyncio
import ipaddress
import os
import re
import socket
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress

import uvicorn

from lspgate.api import Caller, Failure, Host, Terminal
from lspgate.http.params import Serve
from lspgate.http.routes import Routes

_ADDRESS = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:\[\]]+)):(?P<port>[0-9]{1,5})")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The signals are the daemon's."""
        yield


async def serve(host: Host, caller: Caller, params: Serve, terminal: Terminal) -> int:
    account = host.authenticate(caller.token)
    if account.role != "admin":
        raise Failure(
            "not-authorized", f"serve needs an admin, and {account.name} is a {account.role}."
        )
    routes = Routes(host, caller, params.allow_origin)
    config = _configure(routes, caller, params)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(params.http))
        for app in await host.notify("lspgate_mcp_app", caller_of=routes.caller_of):
            routes.mcp = await stack.enter_async_context(app)
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await _announce(terminal, listener, params)
            with suppress(ConnectionError):
                await terminal.stdin.read()
        finally:
            server.should_exit = True
            await serving
    return 0


def _configure(routes: Routes, caller: Caller, params: Serve) -> uvicorn.Config:
    cert, key = (
        path and os.path.join(caller.directory or os.sep, path)
        for path in (params.cert, params.key)
    )
    if key and not cert:
        raise Failure("bad-request", "--key needs --cert.")
    config = uvicorn.Config(
        routes,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
        ssl_certfile=cert,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise Failure(
            "bad-request",
            f"The certificate or its key cannot be used: {error.strerror}. "
            "Give --cert and --key unencrypted PEM files.",
        ) from error
    return config


def _listen(address: str) -> socket.socket:
    parts = _ADDRESS.fullmatch(address)
    if parts is None or int(parts["port"]) > 65535:
        raise Failure("bad-request", f"--http takes HOST:PORT, such as 127.0.0.1:8750: {address}")
    family = socket.AF_INET6 if parts["v6"] else socket.AF_INET
    try:
        return socket.create_server(
            (parts["v6"] or parts["name"], int(parts["port"])), family=family
        )
    except (OSError, TypeError) as error:  # The second is for a name that is no host name.
        raise Failure(
            "unavailable", f"Cannot listen on {address}: {error}. Choose another address."
        ) from error


async def _announce(terminal: Terminal, listener: socket.socket, params: Serve) -> None:
    ip, port = listener.getsockname()[:2]
    url = f"{'https' if params.cert else 'http'}://{params.http.rpartition(':')[0]}:{port}"
    if not params.cert and not ipaddress.ip_address(ip).is_loopback:
        await terminal.err(b"Tokens and code travel unencrypted. Add --cert, or a TLS proxy.\n")
    await terminal.out(f"Listening on {url}\n".encode())
