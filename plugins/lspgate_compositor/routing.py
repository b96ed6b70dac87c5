"""Which of the connection's servers answer a request."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from lspgate.api import Attempt, Call, Failure, SourceFile
from lspgate.api.editors import Child, PrivateServers, Raw, ServerSet
from lspgate.api.nested import dig
from lspgate.api.rpc import ErrorCodes, RpcError
from lspgate_compositor import fallback
from lspgate_compositor.access import Access
from lspgate_compositor.documents import Documents
from lspgate_compositor.editor import Editor
from lspgate_compositor.features import Feature
from lspgate_compositor.peer import parse
from lspgate_compositor.replies import RUN, Replies
from lspgate_compositor.shapes import AboutItem, Execute, Ticket
from lspgate_compositor.uris import find_all, is_file, map_all

EXECUTE = "workspace/executeCommand"


class Router:
    def __init__(
        self, access: Access, documents: Documents, editor: Editor, servers: PrivateServers
    ) -> None:
        self._access = access
        self._documents = documents
        self._editor = editor
        self._servers = servers
        self._replies = Replies(documents)

    async def serve(self, call: Call, feature: Feature, params: Raw) -> Any:
        """`params` have the feature's shape."""
        if feature.route == "origin":
            return await self._follow_up(call, feature, params)
        if feature.route == "projects":
            return await self._search(call, feature, params)
        uri = params["textDocument"]["uri"]
        if not is_file(uri):
            return None
        path = await self._documents.admit(call, uri)
        async with self._access.gated(call, Attempt("action", feature.tool, paths=[path])):
            file = await self._documents.read(call, path)
            server_set = await self._servers.server_set(call, path)
            params = {**params, "textDocument": {"uri": call.place.rules.to_uri(path)}}
            askings = self._askings(call, feature, params, server_set, file)
            if not askings and server_set.blank.gaps:
                raise server_set.blank.gaps[0]
            if feature.route == "all":
                return await fallback.joined(askings, impatient=True)
            return await fallback.first(askings, impatient=feature.route == "soonest")

    async def execute(self, call: Call, params: Raw) -> Any:
        """Run a server's command. The edits that it asks for meanwhile go to the editor."""
        given = parse(Execute, params)
        if given.command == RUN:
            ticket = parse(Ticket, next(iter(given.arguments or ()), None))
            origin = self._replies.redeem(RUN, ticket.lspgate)
            child, paths = origin.child, [await call.place.admit(origin.path)]
            params = {key: origin.item[key] for key in origin.item.keys() - {"title", "tooltip"}}
        elif call.account.roots is not None:
            raise Failure(
                "not-authorized",
                "The path guard cannot read a command's arguments, so this account may run only "
                "the commands that a server has offered it.",
            )
        else:
            child = await self._owner_of(call, given.command)
            params, paths = await self._guard(call, params)
        async with self._access.gated(call, Attempt("other", EXECUTE, "write", paths)):
            await self._documents.sync(call)
            applied = self._editor.applied
            try:
                with self._editor.expecting_edits(child):
                    return self._documents.for_editor(await child.ask(call, EXECUTE, params, None))
            except Failure as failure:
                # After its edit, a server may ask for something that only its own plugin knows.
                if failure.reason == "unsupported-language" and self._editor.applied > applied:
                    return None
                raise

    async def pass_on(self, call: Call, method: str, params: Any, *, is_request: bool) -> Any:
        """A method that LSP does not name goes to the primary. Nobody knows that it only reads."""
        params, paths = await self._guard(call, params)
        async with self._access.gated(call, Attempt("other", method, "write", paths)):
            named = dig(params, "textDocument", "uri")
            path = call.place.rules.from_uri(named) if is_file(named) else None
            file = await self._documents.read(call, path) if path else None
            server_sets = await self._server_sets(call, paths[:1] if path is None else [path])
            primary = next((c for one in server_sets for c in one.children if c.navigates), None)
            if primary is None:
                raise RpcError(f"No server has {method}.", ErrorCodes.MethodNotFound)
            if not is_request:
                return await primary.tell(call, method, params)
            try:
                return self._documents.for_editor(await primary.ask(call, method, params, file))
            except Failure as failure:
                if "code" not in failure.data:
                    raise
                raise RpcError(failure.message, failure.data["code"]) from failure

    def _askings(
        self, call: Call, feature: Feature, params: Raw, server_set: ServerSet, file: SourceFile
    ) -> list[fallback.Asking]:
        ask = partial(self._ask, call, feature, params)
        return [partial(ask, child, file) for child in server_set.children if child.navigates]

    async def _ask(
        self, call: Call, feature: Feature, params: Raw, child: Child, file: SourceFile
    ) -> Any:
        if not child.capabilities:
            await child.start(call)
        offer = feature.offer(child.capabilities)
        if offer is None or not _is_triggered(offer, params):
            return None
        try:
            reply = await child.ask(call, feature.method, params, file)
        except Failure as failure:
            if failure.reason == "unsupported-language":
                return None
            if failure.data.get("code") == ErrorCodes.ContentModified:
                raise outdated() from failure
            raise
        return self._replies.adapt(feature, child, file.path, reply)

    async def _follow_up(self, call: Call, feature: Feature, params: Raw) -> Any:
        is_step = feature.shape is AboutItem
        ticket = (params["item"] if is_step else params)["data"]["lspgate"]
        origin = self._replies.redeem(feature.provider, ticket)
        item_path = call.place.rules.from_uri(origin.item["uri"]) if is_step else None
        path = await call.place.admit(item_path or origin.path)
        async with self._access.gated(call, Attempt("action", feature.tool, paths=[path])):
            asked = {"item": origin.item} if is_step else origin.item
            file = await self._documents.read(call, path)
            reply = await self._ask(call, feature, asked, origin.child, file)
            return reply if reply or is_step else params

    async def _search(self, call: Call, feature: Feature, params: Raw) -> Any:
        async def search(server_set: ServerSet) -> Any:
            # Many servers load a project only with its first open file.
            file = await self._documents.read(call, await call.place.admit(server_set.blank.path))
            askings = self._askings(call, feature, params, server_set, file)
            try:
                return await fallback.first(askings, impatient=False)
            except Failure as failure:
                self._access.tell(f"The list of symbols is incomplete: {failure.message}")
                raise

        async with self._access.gated(call, Attempt("action", feature.tool)):
            server_sets = (await self._server_sets(call))[: call.config.limits.max_servers]
            return await fallback.joined(
                [partial(search, one) for one in server_sets], impatient=False
            )

    async def _server_sets(self, call: Call, paths: Sequence[str] = ()) -> list[ServerSet]:
        """One for each primary: of these files, of the open ones, then of the main projects."""
        await self._documents.sync(call)
        paths = [*paths, *reversed(self._documents.buffers)]
        server_sets = [await self._servers.server_set(call, path) for path in paths]
        found: dict[Child, ServerSet] = {}
        for server_set in (*server_sets, *await self._servers.main_server_sets(call)):
            if server_set.children and server_set.children[0].navigates:
                found.setdefault(server_set.children[0], server_set)
        return list(found.values())

    async def _owner_of(self, call: Call, command: str) -> Child:
        for server_set in await self._server_sets(call):
            for child in server_set.children:
                commands = dig(child.capabilities, "executeCommandProvider", "commands") or ()
                if child.navigates and command in commands:
                    return child
        raise Failure("bad-request", f"No running server has the command `{command[:200]}`.")

    async def _guard(self, call: Call, params: Any) -> tuple[Any, list[str]]:
        """Parameters of unknown shape with each file URI admitted and translated, and the paths."""
        uris, place = self._documents.uris, call.place
        paths = {uri: await place.admit(uris.path(uri)) for uri in dict.fromkeys(find_all(params))}
        return map_all(params, lambda uri: place.rules.to_uri(paths[uri])), list(paths.values())


def outdated() -> RpcError:
    return RpcError("The document changed meanwhile.", ErrorCodes.ContentModified)


def _is_triggered(offer: Raw, params: Raw) -> bool:
    """The editor knows all servers' trigger characters, and this one may be another's."""
    typed = params.get("ch") or dig(params, "context", "triggerCharacter")
    if not typed:
        return True
    keys = ("triggerCharacters", "retriggerCharacters", "moreTriggerCharacter")
    own = [offer.get("firstTriggerCharacter"), *(c for key in keys for c in offer.get(key) or ())]
    return typed in own
