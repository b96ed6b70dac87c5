"""What passes over the daemon's socket.

The client sends one line of JSON, and after `RELAY` its standard input as it comes. A `RELAY` of
`direct` is first answered with one byte, which may carry the client's input and output themselves;
on Windows with none. The daemon sends frames: a channel byte, four bytes of length, the payload.
"""

from _json import encode_basestring_ascii

ACCEPTED = b"a"
"""The call has begun. Until this frame, asking another daemon is safe."""
OUT = b"o"
ERR = b"e"
PROGRESS = b"p"
RELAY = b"r"
INPUT = b"i"
"""Asks for all of standard input. The client answers with one such frame, or an empty `ERR`."""
QUESTION = b"q"
"""For a person at the terminal. The client answers with one byte, `y` or `n`."""
EXIT = b"x"

HEADER_BYTES = 5
MAX_GREETING_BYTES = 16 * 2**20
MAX_INPUT_BYTES = 2**26


def to_json(value: object) -> str:
    """`json.dumps`, without the import for the strings and containers of a command's greeting."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return f"[{','.join(map(to_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(key)}:{to_json(value[key])}" for key in value) + "}"
    import json

    return json.dumps(value)


def frame(channel: bytes, payload: bytes = b"") -> bytes:
    return channel + len(payload).to_bytes(4, "big") + payload


def payload_length(header: bytes) -> int:
    return int.from_bytes(header[1:HEADER_BYTES], "big")
