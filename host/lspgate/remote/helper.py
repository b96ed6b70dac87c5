"""Talking to a helper. A request is one line; its reply is any bytes, then the request's token."""

import asyncio
import base64
import json
import secrets
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from lspgate.api import Failure, Process

Argument = str | bytes
Spelling = Callable[[Sequence[Argument]], bytes]
"""Turns a token, an operation and its arguments into a line that one kind of helper reads."""

_PATIENCE_SECONDS = 120
_MAX_REPLY_BYTES = 256 * 2**20


def as_json(words: Sequence[Argument]) -> bytes:
    texts = [base64.b64encode(w).decode() if isinstance(w, bytes) else w for w in words]
    return json.dumps(texts).encode() + b"\n"


def as_text(data: bytes) -> str:
    """A file name from a reply, which need not be UTF-8."""
    return data.decode(errors="surrogateescape")


def unavailable(place: str, cause: str) -> Failure:
    return Failure("unavailable", f"{place} was lost: {cause}. Nothing was repeated; ask again.")


async def read_through(stream: asyncio.StreamReader, end: bytes) -> bytes:
    """The bytes before `end`, which is consumed too. `EOFError` if it never comes."""
    data = bytearray()
    while len(data) < _MAX_REPLY_BYTES:
        try:
            return bytes(data) + (await stream.readuntil(end))[: -len(end)]
        except asyncio.LimitOverrunError as error:
            data += await stream.readexactly(error.consumed)
    raise EOFError


async def last_words(process: Process) -> str:
    """The end of what a process writes to stderr, once that is closed."""
    tail = b""
    while chunk := await process.stderr.read(2**16):
        tail = (tail + chunk)[-600:]
    return " ".join(tail.decode(errors="replace").split()).rstrip(".")


class Helper:
    """Requests are answered in order and need not wait for each other, so each is a round trip."""

    def __init__(self, process: Process, spelling: Spelling, place: str) -> None:
        self.process = process
        self.lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Gets the cause once the helper is of no more use."""
        self._spelling = spelling
        self._place = place
        self._pending: deque[tuple[bytes, asyncio.Future[bytes | None]]] = deque()
        self._last_words = asyncio.create_task(last_words(process))
        self._reading = asyncio.create_task(self._read())

    async def ask(self, *words: Argument, patience: float = _PATIENCE_SECONDS) -> bytes:
        self.check()
        reply = await asyncio.shield(self.tell(*words, patience=patience))
        if reply is None:
            raise unavailable(self._place, self.lost.result())
        return reply

    def tell(
        self, *words: Argument, patience: float = _PATIENCE_SECONDS
    ) -> "asyncio.Future[bytes | None]":
        """Send a request without waiting. Its reply is None if the helper is lost first."""
        loop, token = asyncio.get_running_loop(), secrets.token_hex(8)
        reply: asyncio.Future[bytes | None] = loop.create_future()
        if self.lost.done():
            reply.set_result(None)
            return reply
        self.process.write(self._spelling([token, *words]))
        self._pending.append((f"{token}\n".encode(), reply))
        # The clock runs on when the asker gives up, because later requests queue behind.
        clock = loop.call_later(patience, self.lose, f"no answer for {patience:g} s")
        reply.add_done_callback(lambda _: clock.cancel())
        return reply

    def check(self) -> None:
        if self.lost.done():
            raise unavailable(self._place, self.lost.result())

    def lose(self, cause: str) -> None:
        """Fail what is pending, and all that is asked later."""
        if not self.lost.done():
            self.lost.set_result(cause)
            self._reading.cancel()
            while self._pending:
                self._pending.popleft()[1].set_result(None)

    async def _read(self) -> None:
        stream = self.process.stdout
        with suppress(EOFError):
            # Every reply opens with a line break, so an idle helper's end is noticed too.
            while await stream.readexactly(1) == b"\n" and self._pending:
                data = await read_through(stream, self._pending[0][0])
                self._pending.popleft()[1].set_result(data)
        await asyncio.wait([self._last_words], timeout=1)
        said = self._last_words.result() if self._last_words.done() else ""
        self.lose(said or "the connection ended")
