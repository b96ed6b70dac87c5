"""The client as its servers see it: what they say unasked is passed on, or refused, here."""

import asyncio
import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from lspgate.api import Attempt, Denial, Failure, SourceFile
from lspgate.api.editors import Child, Raw
from lspgate.api.nested import dig
from lspgate.api.rpc import RpcError
from lspgate_compositor import capabilities
from lspgate_compositor.access import Access
from lspgate_compositor.capabilities import REFRESHES
from lspgate_compositor.documents import Documents
from lspgate_compositor.peer import Peer
from lspgate_compositor.uris import find_all

APPLY_EDIT = "workspace/applyEdit"


class Editor:
    """Implements `lspgate.api.editors.Editor`."""

    def __init__(self, peer: Peer, access: Access, documents: Documents, client: Raw) -> None:
        self._peer = peer
        self._access = access
        self._documents = documents
        self._client = client
        self._commanded: list[str] = []
        self._numbers = itertools.count(1)
        self._bars: dict[tuple[str, str], asyncio.Queue[Raw]] = {}
        self.ready = asyncio.Event()
        """Set by `initialized`, before which a client must not be asked anything."""
        self.offered: Raw = {}
        """The capabilities that the client knows of."""
        self.applied = 0
        """How many edits the client has applied for its servers."""

    @property
    def buffers(self) -> Mapping[str, SourceFile]:
        return self._documents.buffers

    def declare(self, ours: Raw) -> Raw:
        return capabilities.declare(ours, self._client)

    def hear(self, server_id: str, method: str, params: Raw) -> None:
        if method == "$/progress" and isinstance(params.get("value"), dict):
            self._note_progress((server_id, str(params.get("token"))), params["value"])
        elif method == "exit":
            for key in [key for key in self._bars if key[0] == server_id]:
                self._note_progress(key, {"kind": "end"})
        elif not self.ready.is_set():
            return
        elif method in ("window/showMessage", "window/logMessage"):
            message = f"{server_id}: {params.get('message')}"
            self._peer.notify(method, {"type": params.get("type", 4), "message": message})
        elif dig(self._client, "workspace", REFRESHES.get(method, ""), "refreshSupport"):
            self._peer.spawn(self._peer.request(method))

    def register(self, child: Child) -> None:
        """Offer the client what a server that started late can do and the others cannot."""
        offers = capabilities.merge([child.capabilities] if child.navigates else [])
        new = {key: offer for key, offer in offers.items() if key not in self.offered}
        self.offered |= new
        if found := capabilities.registrations(new, self._client):
            self._peer.spawn(self._ask("client/registerCapability", {"registrations": found}))

    @contextmanager
    def expecting_edits(self, child: Child) -> Iterator[None]:
        self._commanded.append(child.id)
        try:
            yield
        finally:
            self._commanded.remove(child.id)

    async def apply_edit(self, server_id: str, params: Raw) -> Raw:
        """lspgate writes nothing. The editor may, if it asked for it and the gate agrees."""
        expected = server_id in self._commanded and dig(self._client, "workspace", "applyEdit")
        try:
            call = await self._access.enter()
            named = filter(None, map(call.place.rules.from_uri, find_all(params)))
            paths = [await call.place.admit(path) for path in dict.fromkeys(named)]
            attempt = Attempt("edit", APPLY_EDIT, "write", paths)
            unasked = f"No editor asked {server_id} for this edit. Use `lspgate repair plan`."
            amend = None if expected else lambda _: Denial(unasked)
            async with self._access.gated(call, attempt, amend):
                reply = await self._ask(APPLY_EDIT, self._documents.for_editor(params))
            self.applied += bool(dig(reply, "applied"))
            return reply if isinstance(reply, dict) else {"applied": False}
        except (Failure, RpcError) as error:
            told = f"An edit by {server_id} was not applied: {error.message}"
            self._peer.notify("window/showMessage", {"type": 2, "message": told})
            return {"applied": False, "failureReason": error.message}

    async def _ask(self, method: str, params: Raw) -> object:
        await self.ready.wait()
        return await self._peer.request(method, params)

    def _note_progress(self, key: tuple[str, str], value: Raw) -> None:
        kind = value.get("kind")
        if kind == "begin" and key not in self._bars:
            if not dig(self._client, "window", "workDoneProgress"):
                return
            value = {**value, "title": f"{key[0]}: {value.get('title', '')}".rstrip(": ")}
            self._bars[key] = asyncio.Queue()
            self._peer.spawn(self._show_progress(self._bars[key]))
        if key in self._bars:
            queue = self._bars.pop(key) if kind == "end" else self._bars[key]
            queue.put_nowait({name: value[name] for name in value.keys() - {"cancellable"}})

    async def _show_progress(self, values: "asyncio.Queue[Raw]") -> None:
        """Under a token of our own, since two servers may use the same one."""
        token = f"lspgate/{next(self._numbers)}"
        await self._ask("window/workDoneProgress/create", {"token": token})
        value: Raw = {}
        while value.get("kind") != "end":
            value = await values.get()
            self._peer.notify("$/progress", {"token": token, "value": value})
