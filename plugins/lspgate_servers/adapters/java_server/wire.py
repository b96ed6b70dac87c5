"""LSP's frames and file URIs."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Dict
from urllib.parse import urlsplit
from urllib.request import url2pathname

Message = Dict[str, Any]


class Wire:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._sending = threading.Lock()

    def __iter__(self) -> Iterator[Message]:
        length = 0
        for line in self._incoming:
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif length and not line.strip():
                yield json.loads(self._incoming.read(length))
                length = 0

    def send(self, **message: Any) -> None:
        """That the other side is gone shows when it is read."""
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._sending, suppress(OSError):
            self._outgoing.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._outgoing.flush()


def path_of(uri: str) -> Path:
    return Path(url2pathname(urlsplit(uri).path))
