"""`lspgate hook`: an agent waits for it around every tool, and reads a crash as a ruling.

So it never waits for long, and never exits with 2. When no daemon replies, the entry point `hook`
in the group `lspgate.fallback` words the reply, because only that plugin knows the agents.
"""

import os
import time

from lspgate.client import wire
from lspgate.client.launch import Address, Unavailable
from lspgate.client.link import FROZEN, Link, emit, greeting
from lspgate.system.streams import is_terminal, read_input, readable

_PATIENCE_SECONDS = 8
"""Of silence. A daemon that is at work sends a heartbeat."""
_MAX_BYTES = 64 * 2**20 + 1
"""Enough for the plugin to see that a payload is over its limit."""


def run_hook(address: Address, argv: list[str], flags: dict[str, str], agent: str) -> int:
    payload = b""
    try:
        payload = _read_payload()
        out, err = _ask(address, argv, payload, _patience(flags))
    except Exception as error:
        why = str(error) if isinstance(error, Unavailable) else repr(error)
        replied = _fall_back(address, flags, agent, payload, why)
        if replied is None:
            # For each agent, 1 is the exit code that shows a warning and goes on.
            emit(2, f"lspgate could not check: {why}\n".encode(errors="replace"))
            return 1
        out, err = replied
    emit(1, out)
    emit(2, err)
    return 0


def _read_payload() -> bytes:
    """What lies past the limit is read and dropped, so that the agent's write does not fail."""
    chunks, size, deadline = [], 0, time.monotonic() + _PATIENCE_SECONDS
    while not is_terminal(0) and (left := deadline - time.monotonic()) > 0:
        if not readable([0], left) or not (chunk := read_input()):
            break
        if size < _MAX_BYTES:
            chunks.append(chunk[: _MAX_BYTES - size])
        size += len(chunk)
    return b"".join(chunks)


def _patience(flags: dict[str, str]) -> float:
    given = flags.get("--timeout", "")
    return max(_PATIENCE_SECONDS, int(given) if given.isdecimal() else 0)


def _directory() -> str:
    """An agent may have deleted the folder that it was in."""
    try:
        return os.getcwd()
    except OSError:
        return os.sep


def _ask(address: Address, argv: list[str], payload: bytes, patience: float) -> tuple[bytes, bytes]:
    link = Link(address, greeting(_directory(), argv=argv, tty=[False, False]), patience)
    link.socket.settimeout(patience)
    streams = {wire.OUT: b"", wire.ERR: b""}
    try:
        while received := link.receive():
            channel, data = received
            if channel == wire.RELAY:
                link.send(payload)
                link.send(b"")
            elif channel in streams:
                streams[channel] += data
            elif channel == wire.EXIT and data == b"0":
                return streams[wire.OUT], streams[wire.ERR]
    except TimeoutError:
        raise Unavailable(FROZEN) from None
    complaint = streams[wire.ERR].decode(errors="replace").strip()
    raise Unavailable(
        complaint or "The daemon stopped during this hook. The next starts a new one."
    )


def _fall_back(
    address: Address, flags: dict[str, str], agent: str, payload: bytes, why: str
) -> tuple[bytes, bytes] | None:
    from importlib.metadata import entry_points

    from lspgate.system.paths import real_path

    start, named = _directory(), flags.get("--workspace")
    workspace = real_path(os.path.join(start, named)) if named else None
    try:
        answer = entry_points(group="lspgate.fallback")["hook"].load()
        out, err = answer(agent, payload, start, workspace, address.state, why)
    except Exception:  # There is no such agent, or what broke the daemon broke this too.
        return None
    return out, err
