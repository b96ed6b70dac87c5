"""What an initialized connection does with each message."""

import asyncio
from contextlib import suppress
from typing import Any

from lsprotocol.types import METHOD_TO_TYPES

from lspgate.api import Call, Caller, Failure, servers_of
from lspgate.api.editors import Child, PrivateServers, Raw
from lspgate.api.nested import dig
from lspgate.api.rpc import ErrorCodes, RpcError
from lspgate_compositor import capabilities
from lspgate_compositor.access import Access
from lspgate_compositor.documents import Document, Documents, edited
from lspgate_compositor.editor import Editor
from lspgate_compositor.features import FEATURES
from lspgate_compositor.peer import Peer, parse
from lspgate_compositor.progress import Progress
from lspgate_compositor.projection import SCHEMES, Projection, is_virtual
from lspgate_compositor.publisher import Publisher
from lspgate_compositor.replies import RUN
from lspgate_compositor.routing import EXECUTE, Router, outdated
from lspgate_compositor.shapes import DidChange, DidOpen, InDocument, Named
from lspgate_compositor.uris import Uris, is_file

CONTENT = "workspace/textDocumentContent"
PULL = "textDocument/diagnostic"
SYNC = tuple(f"textDocument/did{event}" for event in ("Open", "Change", "Save", "Close"))

START_SECONDS = 5.0
"""How long `initialize` waits to learn what the servers can do."""
_PROJECTS_AT_START = 3
_CLIENTS_TOKENS = frozenset({"workDoneToken", "partialResultToken"})


class Service:
    def __init__(self, peer: Peer, access: Access, call: Call, uris: Uris, client: Raw) -> None:
        self._peer = peer
        self._access = access
        self._documents = documents = Documents(uris, call.place.rules)
        self._editor = editor = Editor(peer, access, documents, client)
        self._servers: PrivateServers = servers_of(call).for_editor(editor)
        self._router = Router(access, documents, editor, self._servers)
        self._publisher = Publisher(peer, access, documents, editor, self._servers)
        self._projection = Projection(access, uris)

    async def capabilities(self, call: Call) -> Raw:
        """Start the main projects' servers, and offer what routing to them can honour."""
        children: list[Child] = []
        with suppress(Failure, TimeoutError):
            async with asyncio.timeout(START_SECONDS):
                server_sets = (await self._servers.main_server_sets(call))[:_PROJECTS_AT_START]
                children = [
                    child for one in server_sets for child in one.children if child.navigates
                ]
                await asyncio.gather(*(c.start(call) for c in children), return_exceptions=True)
        known = [child.capabilities or capabilities.EVERYDAY for child in children]
        commands = [
            c for one in known for c in dig(one, "executeCommandProvider", "commands") or ()
        ]
        self._editor.offered = capabilities.merge(known or [capabilities.EVERYDAY]) | {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": True, "change": 2, "save": True},
            "hoverProvider": True,
            "executeCommandProvider": {"commands": list(dict.fromkeys([RUN, *commands]))},
            "workspace": {"textDocumentContent": {"schemes": SCHEMES}},
            "experimental": {"lspgate": {"methods": sorted(self._projection.methods)}},
        }
        return self._editor.offered

    def begin(self) -> None:
        self._editor.ready.set()
        self._peer.spawn(self._publisher.watch())

    def hear(self, method: str, params: Any) -> None:
        """A notification. It takes effect before the next message is read."""
        if method in SYNC:
            if is_file(uri := parse(InDocument, params).textDocument.uri):
                self._sync(method, uri, params)
        elif method not in METHOD_TO_TYPES and not method.startswith(("$/", "max/")):
            self._peer.spawn(self._pass_on(method, params))

    def version_of(self, params: Any) -> int | None:
        """The present version of the document that a request is about."""
        uri = dig(params, "textDocument", "uri")
        try:
            document = self._documents.get(uri) if is_file(uri) else None
        except Failure:
            return None
        return document.version if document else None

    async def answer(self, method: str, params: Any, version: int | None) -> Any:
        """A request, which came when its document had this version."""
        progress = None
        if isinstance(params, dict) and not _CLIENTS_TOKENS.isdisjoint(params):
            token = params.get("workDoneToken")
            progress = None if token is None else Progress(self._peer, token, method)
            params = {key: params[key] for key in params if key not in _CLIENTS_TOKENS}
        try:
            reply = await self._answer(method, params, self._access.asking(progress))
        finally:
            if progress:
                progress.end()
        is_exact = method == PULL or (method in FEATURES and not FEATURES[method].while_typing)
        if is_exact and self.version_of(params) != version:
            raise outdated()
        return reply

    async def _answer(self, method: str, params: Any, caller: Caller) -> Any:
        if method in self._projection.methods:
            return await self._projection.serve(method, params or {}, caller)
        if method == CONTENT:
            return {"text": await self._projection.content(parse(Named, params).uri, caller)}
        if method == "textDocument/hover" and is_virtual(uri := dig(params, "textDocument", "uri")):
            text = await self._projection.content(uri, caller)
            return {"contents": {"kind": "markdown", "value": text}}
        call = await self._access.host.enter(caller)
        if feature := FEATURES.get(method):
            parse(feature.shape, params)
            return await self._router.serve(call, feature, params)
        if method == PULL:
            return await self._publisher.pull(call, parse(InDocument, params).textDocument.uri)
        if method == EXECUTE:
            return await self._router.execute(call, params)
        if method in METHOD_TO_TYPES or method.startswith(("$/", "max/")):
            cause = f"lspgate does not serve {method[:200]}. See `lspgate metamodel --help`."
            raise RpcError(cause, ErrorCodes.MethodNotFound)
        return await self._router.pass_on(call, method, params, is_request=True)

    async def _pass_on(self, method: str, params: Any) -> None:
        await self._router.pass_on(await self._access.enter(), method, params, is_request=False)

    def _sync(self, method: str, uri: str, params: Raw) -> None:
        document: Document | None
        if method.endswith("didOpen"):
            opened = parse(DidOpen, params).textDocument
            document = self._documents.open(uri, opened.version, opened.text)
        elif (document := self._documents.get(uri)) is None:
            raise Failure("bad-request", f"{uri} is not open. Send `didOpen` first.")
        elif method.endswith("didChange"):
            change = parse(DidChange, params)
            text = edited(document.text, change.contentChanges)
            self._documents.change(document, change.textDocument.version, text)
        elif method.endswith("didClose"):
            self._documents.close(document)
            self._publisher.closed(document)
            return
        self._publisher.edited(document)
