"""Every request's way: route → origin → token → role → body → action."""

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lspgate.api import Caller, Failure, Host, Result

_MAX_BODY_BYTES = 2**16
_BODY_SECONDS = 30
_LOCAL_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")
_LISTED = ("id", "command", "languages", "installed", "installable", "running")
_STATUS = {
    None: 200,
    "bad-request": 400,
    "toolchain-only": 400,
    "unreadable": 400,
    "not-authorized": 403,
    "gate": 403,
    "no-route": 404,
    "not-in-catalog": 404,
    "wrong-method": 405,
    "too-slow": 408,
    "too-large": 413,
    "install-failed": 502,
    "unavailable": 503,
}


@dataclass(frozen=True)
class _Route:
    handler: Callable[[Request, Caller], Awaitable[ASGIApp]]
    admin: bool = False


class Routes:
    """An ASGI app. A path is looked up whole, so any suffix is a 404."""

    def __init__(self, host: Host, starter: Caller, origins: Sequence[str]) -> None:
        self._host = host
        self._timeout = starter.timeout
        # Servers need the starter's PATH, but that virtualenv is no account's business.
        own = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "LSPGATE_TOKEN")
        self._env = {key: value for key, value in starter.env.items() if key not in own}
        self._origins = {origin.lower().rstrip("/") for origin in origins}
        self.mcp: ASGIApp | None = None
        self._table = {
            "/brain/lsp": {"GET": _Route(self._list)},
            "/brain/lsp/install": {"POST": _Route(partial(self._change, "server.install"), True)},
            "/brain/lsp/uninstall": {
                "POST": _Route(partial(self._change, "server.uninstall"), True)
            },
            "/mcp": {"POST": _Route(self._speak_mcp), "DELETE": _Route(self._end_conversation)},
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The listener cancels what is still running when it stops.
        with suppress(ClientDisconnect, asyncio.CancelledError):
            try:
                answer = await self._dispatch(Request(scope, receive))
            except Failure as failure:
                answer = _respond(failure.to_result())
            await answer(scope, receive, send)

    def caller_of(self, scope: Mapping[str, Any]) -> Caller:
        headers = Headers(raw=list(scope["headers"]))
        scheme, _, token = headers.get("authorization", "").partition(" ")

        def given(name: str) -> str | None:
            return os.fsdecode(headers.get(f"lspgate-{name}", "").encode("latin-1")) or None

        return Caller(
            # Never None, which would be the daemon's owner.
            token=token.strip() if scheme.lower() == "bearer" else "",
            workspace=given("workspace"),
            on=given("on") or "host",
            conversation=given("conversation"),
            timeout=self._timeout,
            env=self._env,
        )

    async def _dispatch(self, request: Request) -> ASGIApp:
        methods = self._table.get(request.scope["path"])
        if methods is None:
            raise Failure("no-route", f"The routes are: {', '.join(self._table)}.")
        self._check_origin(request.headers.get("origin"))
        caller = self.caller_of(request.scope)
        try:
            account = self._host.authenticate(caller.token)
        except Failure as failure:
            if failure.reason != "not-authorized":
                raise
            return _unauthenticated(caller)
        if request.method not in methods:
            allowed = ", ".join(methods)
            wrong = Failure("wrong-method", f"This route takes {allowed}.")
            return _respond(wrong.to_result(), {"Allow": allowed})
        route = methods[request.method]
        if route.admin and account.role != "admin":
            raise Failure(
                "not-authorized", f"This needs an admin, and {account.name} is a {account.role}."
            )
        return await route.handler(request, caller)

    def _check_origin(self, origin: str | None) -> None:
        """Not compared with `Host`, which a page controls by rebinding its own name."""
        if origin is None or _LOCAL_ORIGIN.fullmatch(origin) or origin.lower() in self._origins:
            return
        raise Failure(
            "not-authorized", "This origin is not allowed. Name it with `serve --allow-origin`."
        )

    async def _list(self, _: Request, caller: Caller) -> ASGIApp:
        result = await self._host.call(caller, "server.list", {})
        if result.failed:
            return _respond(result)
        rows = [{key: row[key] for key in _LISTED} for row in result.data["servers"]]
        return _json(200, {"servers": rows})

    async def _change(self, action: str, request: Request, caller: Caller) -> ASGIApp:
        command = await _read_command(request)
        return _respond(await self._host.call(caller, action, {"ids": [command]}))

    async def _speak_mcp(self, _: Request, __: Caller) -> ASGIApp:
        if self.mcp is None:
            raise Failure("no-route", "No installed plugin serves MCP.")
        return self.mcp

    async def _end_conversation(self, _: Request, caller: Caller) -> ASGIApp:
        if caller.conversation is None:
            raise Failure("bad-request", "Name what to end in the header Lspgate-Conversation.")
        ended = await self._host.call(caller, "conversation.end", {"id": caller.conversation})
        return _respond(ended)


async def _read_command(request: Request) -> str:
    too_large = Failure("too-large", f"A body may hold {_MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > _MAX_BODY_BYTES:
        raise too_large
    body = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise Failure("too-slow", f"The body did not arrive within {_BODY_SECONDS} s.") from None
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        command = json.loads(body)["command"]
        if isinstance(command, str) and command.strip():
            return command
    raise Failure(
        "bad-request", 'The body must be JSON like {"command": "pyright"}, with an id or a program.'
    )


def _unauthenticated(caller: Caller) -> Response:
    cause = "This token is unknown or revoked." if caller.token else "A token is needed."
    way = "Send `Authorization: Bearer TOKEN`, with one from `lspgate account add`."
    body = Failure("not-authorized", f"{cause} {way}").to_result().to_json()
    return _json(401, body, {"WWW-Authenticate": 'Bearer realm="lspgate"'})


def _respond(result: Result, headers: Mapping[str, str] | None = None) -> Response:
    return _json(_STATUS.get(result.reason, 500), result.to_json(), headers)


def _json(status: int, body: object, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(body) + "\n", status, headers, "application/json")
