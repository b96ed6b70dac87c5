"""`rules serve`: a `RulePackServer` that follows the workspace's packs and settings."""

import asyncio
from collections.abc import Iterable
from typing import Any, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lspgate.api import Call, Caller, Host, Params, Terminal
from lspgate.api.frames import FrameError, read_frame
from lspgate.api.law import LAW
from lspgate_rules.canary.lookups import look_up
from lspgate_rules.pack_set import PackSet, with_severity
from lspgate_rules.server import Document, Hit, RulePackServer
from lspgate_rules.source import loaded_packs


class _WorkspaceServer(RulePackServer):
    """Hits that need a look at the receipts or at git are the slow ones."""

    def __init__(self, call: Call) -> None:
        super().__init__("lspgate-rules")
        self._call = call
        self._live = PackSet([])
        self._pending: dict[str, list[Hit]] = {}

    def root(self) -> str:
        return self._call.workspace

    def origin(self, hit: Hit) -> str:
        rule = self._live.about(hit.code)
        return rule.pack if rule else self.name

    async def scan(self, document: Document) -> Iterable[Hit]:
        call = self._call = await self._call.host.enter(self._call.caller)
        pack_set, settings = await loaded_packs(call), call.config.table(LAW)
        for error in pack_set.errors:
            if error not in self._live.errors:
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, error))
        self._live = pack_set
        hits = [] if settings.excludes(document.name) else pack_set.scan(document, settings) or []
        self._pending[document.name] = [hit for hit in hits if hit.lookup]
        return [with_severity(hit, settings) for hit in hits if not hit.lookup]

    async def scan_slowly(self, document: Document) -> Iterable[Hit]:
        call, hits = self._call, self._pending.pop(document.name, [])
        resolved = await look_up(call, call.locate(document.name), hits)
        return [with_severity(hit, call.config.table(LAW)) for hit in resolved if hit]


async def serve(host: Host, caller: Caller, _: Params, terminal: Terminal) -> int:
    """Speak LSP until `exit`, which pygls must not see: it would end the daemon's process."""
    call = await host.enter(caller)
    server = _WorkspaceServer(call)
    server.protocol.set_writer(cast(Any, terminal))
    shut_down = False
    try:
        while True:
            message = await read_frame(terminal.stdin, call.config.limits.max_frame_bytes)
            if message is None or message.get("method") == types.EXIT:
                return int(not shut_down)
            shut_down = shut_down or message.get("method") == types.SHUTDOWN
            _handle(server, message)
            await asyncio.sleep(0)  # Lets the answer out, also when the input ends right here.
    except FrameError as error:
        await terminal.err(f"The input is not LSP: it has {error}.\n".encode())
        return 1
    finally:
        server.shutdown()


def _handle(server: RulePackServer, message: dict[str, Any]) -> None:
    try:
        server.protocol.handle_message(server.protocol.structure_message(message))
    except Exception as error:
        # pygls leaves a request that it cannot read unanswered, and the editor would wait.
        if "id" in message and "method" in message:
            problem = types.ResponseError(types.ErrorCodes.InvalidParams, str(error))
            server.protocol._send_response(message["id"], error=problem)
        else:
            server.report_server_error(error, JsonRpcException)
