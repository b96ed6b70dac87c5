"""`lspgate mcp`: carries MCP messages to the daemon, and outlives it.

When the daemon goes, requests in flight get an error. The next message starts a new daemon, to
which the client's handshake is repeated unseen.
"""

import json

from lspgate.client import wire
from lspgate.client.launch import Address, Unavailable
from lspgate.client.link import LOST, Link, emit
from lspgate.system.streams import read_input, readable

_HANDSHAKE = ("initialize", "notifications/initialized")
_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603
_MAX_MESSAGE_BYTES = 4 * 2**20
_LAST_ANSWER_SECONDS = 60


class McpRelay:
    def __init__(self, address: Address, hello: dict[str, object], link: Link) -> None:
        self._address = address
        self._hello = hello
        self._link: Link | None = link
        self._handshake: dict[str, bytes] = {}
        self._pending: set[str | int] = set()

    def run(self) -> int:
        unfinished, inputs = bytearray(), [0]
        while inputs or self._pending:
            daemon = [self._link.socket] if self._link else []
            patience = None if inputs else _LAST_ANSWER_SECONDS
            ready = readable([*daemon, *inputs], patience)
            if not ready:
                return 0
            if daemon and daemon[0] in ready:
                self._from_daemon()
                continue
            data = read_input()
            if not data:
                inputs, data = [], b"\n"
            unfinished += data
            if b"\n" in data:
                *lines, unfinished = unfinished.split(b"\n")
                for line in filter(bytearray.strip, lines):
                    self._to_daemon(bytes(line) + b"\n")
        if self._link:
            # Wait for the goodbye, so that the conversation has ended when we exit.
            self._link.send(b"")
            while self._link:
                self._from_daemon()
        return 0

    def _from_daemon(self) -> None:
        assert self._link is not None
        channel, payload = self._link.receive() or (wire.EXIT, b"0")
        if channel == wire.OUT:
            emit(1, payload)
            method, identifier, _ = _identify(payload)
            if method is None:
                self._pending -= {identifier}
        elif channel == wire.ERR:
            emit(2, payload)
        elif channel == wire.EXIT:
            if int(payload):
                raise Unavailable("The daemon would not serve MCP, for the reason above.")
            self._drop(LOST)

    def _to_daemon(self, line: bytes) -> None:
        method, identifier, cancelled = _identify(line)
        if len(line) > _MAX_MESSAGE_BYTES:
            limit = f"The message is over the limit of {_MAX_MESSAGE_BYTES // 2**20} MiB."
            _send_error(identifier, _INVALID_REQUEST, limit)
            return
        if method is not None and identifier is not None:
            self._pending.add(identifier)
        self._pending -= {cancelled}
        try:
            (self._link or self._reconnect()).send(line)
        except Unavailable as error:
            self._drop(str(error))
        if method in _HANDSHAKE:
            self._handshake[method] = line

    def _reconnect(self) -> Link:
        link = self._link = Link(self._address, self._hello)
        self._expect(link, wire.RELAY)
        for method, line in self._handshake.items():
            link.send(line)
            if method == "initialize":
                self._expect(link, wire.OUT)
        return link

    def _expect(self, link: Link, channel: bytes) -> None:
        received = link.receive()
        if received is None or received[0] != channel:
            raise Unavailable(received[1].decode(errors="replace") if received else LOST)

    def _drop(self, why: str) -> None:
        if self._link:
            self._link.socket.close()
        self._link = None
        for identifier in self._pending:
            _send_error(identifier, _INTERNAL_ERROR, why)
        self._pending.clear()


def _send_error(identifier: str | int | None, code: int, message: str) -> None:
    reply = {"jsonrpc": "2.0", "id": identifier, "error": {"code": code, "message": message}}
    emit(1, json.dumps(reply).encode() + b"\n")


def _identify(line: bytes) -> tuple[str | None, str | int | None, str | int | None]:
    """A message's method, its id and the id that it cancels. The daemon judges all the rest."""
    try:
        message = json.loads(line)
        method = message.get("method") if message.get("jsonrpc") == "2.0" else None
        cancels = message["params"]["requestId"] if method == "notifications/cancelled" else None
        own, cancels = (
            found if type(found) in (str, int) else None for found in (message.get("id"), cancels)
        )
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
        return None, None, None
    return method if isinstance(method, str) else None, own, cancels
