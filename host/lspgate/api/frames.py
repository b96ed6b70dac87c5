"""LSP's framing: a `Content-Length` header, an empty line, and one JSON object."""

import asyncio
import json
import re
from typing import Any

_HEADER = re.compile(rb"(content-length|content-type)[ \t]*:[ \t]*(.*)", re.IGNORECASE)
# `str` is for a date in the user's TOML settings.
_encode = json.JSONEncoder(default=str).encode


class FrameError(Exception):
    """The stream is not LSP, and nothing after this point can be trusted."""


class BodyError(FrameError):
    """Only one message is bad. It was read whole, so the next one can be found."""


def to_frame(message: dict[str, Any]) -> bytes:
    body = _encode({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


async def read_frame(stream: asyncio.StreamReader, limit: int) -> dict[str, Any] | None:
    """The next message, or None at the end of the stream."""
    try:
        length = await _read_length(stream)
        if length > limit:
            raise FrameError(f"a message of {length:,} bytes, over the limit of {limit:,}")
        message = json.loads((await stream.readexactly(length)).decode(errors="replace"))
    except asyncio.IncompleteReadError:
        return None
    except asyncio.LimitOverrunError as error:
        raise FrameError("a header line without an end") from error
    except (ValueError, RecursionError) as error:
        raise BodyError(f"a message that is not JSON ({error})") from error
    if not isinstance(message, dict):
        raise BodyError("a message that is not a JSON object")
    return message


async def _read_length(stream: asyncio.StreamReader) -> int:
    length = None
    while (line := await stream.readuntil(b"\n")).strip() or length is None:
        if not line.strip():
            continue
        header = _HEADER.fullmatch(line.rstrip())
        is_length = header is not None and header[1].lower() == b"content-length"
        if header is None or (is_length and not (header[2].isdigit() and len(header[2]) < 20)):
            raise FrameError(f"{line.strip()[:200].decode(errors='replace')!r} for a header")
        if is_length:
            length = int(header[2])
    return length
