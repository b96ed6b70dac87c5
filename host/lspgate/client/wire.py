"""What passes over the daemon's socket.

The client sends one line of JSON, and after `RELAY` its standard input as it comes. The daemon
sends frames: a channel byte, four bytes of length, and the payload.
"""

ACCEPTED = b"a"
"""The call has begun. Until this frame, asking another daemon is safe."""
OUT = b"o"
ERR = b"e"
PROGRESS = b"p"
RELAY = b"r"
EXIT = b"x"

HEADER_BYTES = 5


def frame(channel: bytes, payload: bytes = b"") -> bytes:
    return channel + len(payload).to_bytes(4, "big") + payload


def payload_length(header: bytes) -> int:
    return int.from_bytes(header[1:HEADER_BYTES], "big")
