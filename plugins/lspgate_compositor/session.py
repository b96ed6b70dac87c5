"""One connection's life: its frames, its phases, and its conversation."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lspgate.api import VERSION, Caller, Conversation, Failure, Host
from lspgate.api.editors import Raw
from lspgate.api.frames import BodyError, FrameError, read_frame
from lspgate.api.nested import dig
from lspgate.api.rpc import ErrorCodes, Id
from lspgate.system.paths import HOST
from lspgate_compositor.access import Access
from lspgate_compositor.peer import Peer, parse
from lspgate_compositor.service import Service
from lspgate_compositor.shapes import Initialize, Options
from lspgate_compositor.uris import Uris

_STRANGER_SECONDS = 30
_FIRST_FRAME_BYTES = 2**20
_GOODBYE_SECONDS = 5
"""How long requests that came before `shutdown` may still take."""


class Session:
    def __init__(
        self,
        host: Host,
        caller: Caller,
        reader: asyncio.StreamReader,
        write: Callable[[bytes], None],
    ) -> None:
        """A caller whose token is empty must give one in `initialize`."""
        self._host = host
        self._reader = reader
        self._peer = Peer(write)
        # A conversation of its own, even if the caller names one: the servers end with it.
        self._caller = replace(caller, conversation=f"lsp-{secrets.token_hex(6)}")
        self._conversation: Conversation | None = None
        self._service: Service | None = None
        self._phase = "uninitialized"
        self._frame_limit = _FIRST_FRAME_BYTES
        self._shutdown: asyncio.Task[Any] | None = None

    async def run(self) -> int:
        """Serve until `exit` or the end of the stream. 0 if the client said `shutdown` first."""
        try:
            with suppress(ConnectionError, TimeoutError):
                await self._read()
            if self._shutdown:
                await asyncio.wait([self._shutdown])
            return 0 if self._shutdown else 1
        finally:
            self._peer.cancel_all()
            await asyncio.shield(self._end())

    async def _read(self) -> None:
        async with asyncio.timeout(_STRANGER_SECONDS if self._caller.token == "" else None) as wait:
            while True:
                try:
                    message = await read_frame(self._reader, self._frame_limit)
                except FrameError as error:
                    self._peer.reject(None, ErrorCodes.ParseError, f"lspgate was sent {error}.")
                    if isinstance(error, BodyError):
                        continue
                    return
                if message is None or message.get("method") == "exit":
                    return
                await self._dispatch(message)
                if self._service and wait.when():
                    wait.reschedule(None)

    async def _dispatch(self, message: Raw) -> None:
        method, id, params = message.get("method"), message.get("id"), message.get("params")
        has_id = isinstance(id, Id) and not isinstance(id, bool)
        if method is None and message.keys() & {"result", "error"}:
            if has_id:
                self._peer.hear_reply(message)
        elif not isinstance(method, str) or ("id" in message and not has_id):
            cause = "A message needs a `method`, and a request a number or string as its `id`."
            self._peer.reject(id if has_id else None, ErrorCodes.InvalidRequest, cause)
        elif id is not None:
            await self._request(id, method, params)
        elif method == "$/cancelRequest":
            if isinstance(wanted := dig(params, "id"), Id) and wanted in self._peer.answering:
                self._peer.answering[wanted].cancel()
        elif self._service and not self._shutdown:
            await self._notification(self._service, method, params)

    async def _request(self, id: Id, method: str, params: Any) -> None:
        peer, service = self._peer, self._service
        if id in peer.answering:
            peer.reject(id, ErrorCodes.InvalidRequest, "A request with this id is under way.")
        elif self._shutdown:
            peer.reject(id, ErrorCodes.InvalidRequest, "After `shutdown`, only `exit` is left.")
        elif service is None and method == "initialize":
            await asyncio.wait([peer.answer(id, self._initialize(params))])
        elif service is None:
            peer.reject(id, ErrorCodes.ServerNotInitialized, "Send `initialize` first.")
        elif method == "initialize":
            peer.reject(id, ErrorCodes.InvalidRequest, "The connection is initialized already.")
        elif method == "shutdown":
            self._shutdown = peer.answer(id, self._shut_down(list(peer.answering.values())))
        else:
            peer.answer(id, service.answer(method, params, service.version_of(params)))

    async def _notification(self, service: Service, method: str, params: Any) -> None:
        try:
            if method != "initialized":
                service.hear(method, params)
            elif self._phase == "initializing":
                service.begin()
                await self._move("initialized")
        except Failure as failure:
            told = f"{method} was ignored: {failure.message}"
            self._peer.notify("window/logMessage", {"type": 1, "message": told})

    async def _initialize(self, params: Any) -> Raw:
        given = parse(Initialize, params)
        folders = [*(folder.uri for folder in given.workspaceFolders or ()), given.rootUri or ""]
        opened = HOST.from_uri(folders[0])
        if not (opened and os.path.isdir(opened)):
            opened = None
        options = given.initializationOptions
        caller = _with_options(self._caller, options if isinstance(options, Options) else Options())
        caller = replace(caller, directory=caller.workspace or opened or caller.directory)
        call = await self._host.enter(caller)
        self._conversation = call.conversation
        if call.account.roots != ():  # Fixed from here on, whatever `git init` does later.
            caller = replace(caller, workspace=call.workspace, resolved=call.workspace)
        self._caller = caller
        self._frame_limit = call.config.limits.max_frame_bytes
        await self._move("initializing")
        access = Access(self._host, self._caller, self._peer)
        service = Service(self._peer, access, call, Uris(call, opened), given.capabilities)
        offered = await service.capabilities(call)
        self._service = service
        return {"capabilities": offered, "serverInfo": {"name": "lspgate", "version": VERSION}}

    async def _shut_down(self, earlier: list["asyncio.Task[Any]"]) -> None:
        if earlier:
            await asyncio.wait(earlier, timeout=_GOODBYE_SECONDS)
        self._peer.cancel_all()
        await self._move("shut-down")

    async def _end(self) -> None:
        if self._conversation:
            if self._phase != "shut-down":
                await self._move("shut-down")
            await self._move("exited")
            await self._host.end_conversation(self._conversation.account, self._conversation.id)

    async def _move(self, phase: str) -> None:
        """The law keeps a receipt of each phase. Its answer changes nothing here."""
        move = {"from_state": self._phase, "to_state": phase, "connection": True}
        self._phase = phase
        if "state.transition" in self._host.actions:
            await self._host.call(self._caller, "state.transition", move)


def _with_options(caller: Caller, options: Options) -> Caller:
    if caller.token == "":
        if not options.token:
            raise Failure(
                "not-authorized",
                'Over TCP, pass {"token": "…"} as `initializationOptions`. '
                "`lspgate account add` makes a token.",
            )
        caller = replace(caller, token=options.token)
    return replace(caller, on=options.on or caller.on)
