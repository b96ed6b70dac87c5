"""One accepted connection to the daemon."""

import _socket
import os

from lspgate.client import wire
from lspgate.client.launch import Address, Unavailable, reach
from lspgate.system.streams import write

LOST = "The daemon stopped during this call. Ask again, and a new one will start."
FROZEN = "The daemon does not answer. Run `lspgate daemon stop`."


def greeting(directory: str | None = None, **fields: object) -> dict[str, object]:
    try:
        directory = directory or os.getcwd()
    except OSError as error:
        raise Unavailable("The current folder no longer exists. Change to another.") from error
    return {"directory": directory, "env": dict(os.environ), **fields}


class Link:
    def __init__(self, address: Address, hello: dict[str, object], patience: float = 60) -> None:
        line = wire.to_json(hello).encode() + b"\n"
        if len(line) > wire.MAX_GREETING_BYTES:
            limit = f"{wire.MAX_GREETING_BYTES >> 20} MiB"
            raise Unavailable(f"The call is over the limit of {limit}. Send less at once.")
        # A daemon that is leaving, being idle or outdated, drops a caller without accepting it.
        for _ in range(3):
            self.socket = reach(address, patience)
            try:
                self.socket.sendall(line)
                if self.receive() is not None:
                    self.socket.settimeout(None)
                    return
            except TimeoutError:
                self.socket.close()
                raise Unavailable(FROZEN) from None
            except OSError:
                pass
            self.socket.close()
        raise Unavailable(f"The daemon could not be started: {address.last_words()}")

    def receive(self) -> tuple[bytes, bytes] | None:
        """The next channel and payload, or None when the daemon is gone."""
        header = self._read(wire.HEADER_BYTES)
        payload = None if header is None else self._read(wire.payload_length(header))
        return None if header is None or payload is None else (header[:1], payload)

    def send(self, data: bytes) -> None:
        """Pass input on; no bytes mean its end. That the daemon is gone shows in `receive`."""
        try:
            if data:
                self.socket.sendall(data)
            else:
                self.socket.shutdown(_socket.SHUT_WR)
        except OSError:
            return

    def _read(self, count: int) -> bytes | None:
        data = bytearray()
        while len(data) < count:
            try:
                chunk = self.socket.recv(min(count - len(data), 2**20))
            except ConnectionError:
                return None
            if not chunk:
                return None
            data += chunk
        return bytes(data)


def emit(descriptor: int, data: bytes) -> None:
    """Write all of it, unbuffered."""
    view = memoryview(data)
    while view:
        view = view[write(descriptor, view) :]
