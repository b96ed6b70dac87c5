"""The `lspgate` command. The daemon parses, works and renders; this only carries bytes."""

import os
import sys

from lspgate import __version__
from lspgate.client import wire
from lspgate.client.launch import Address, Unavailable, stop
from lspgate.client.link import LOST, Link, emit, greeting
from lspgate.system.streams import is_terminal, read_input, readable

_VALUE_FLAGS = ("--workspace", "--on", "--conversation", "--timeout", "--token", "--state")
_ERASE_LINE = b"\r\x1b[K"


def main() -> None:
    argv = sys.argv[1:]
    flags, words = _peek(argv)
    try:
        code = _run(argv, flags, words)
    except Unavailable as error:
        _answer(flags, "unknown", f"unknown (unavailable): {error}")
        code = 2
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 141
    os._exit(code)  # Nothing is buffered, and a tidy exit costs every hook milliseconds.


def _run(argv: list[str], flags: dict[str, str], words: list[str]) -> int:
    if "--version" in flags:
        emit(1, f"lspgate {__version__}\n".encode())
        return 0
    address = Address(flags.get("--state") or os.environ.get("LSPGATE_STATE"))
    wants_help = flags.keys() & {"-h", "--help"}
    if words == ["daemon", "stop"] and not wants_help:
        _answer(flags, "ok", "Stopped the daemon." if stop(address) else "No daemon was running.")
        return 0
    if words[:1] == ["hook"] and not wants_help:
        from lspgate.client.hook import run_hook

        return run_hook(address, argv, flags, "".join(words[1:2]))
    hello = greeting(argv=argv, tty=[is_terminal(1), is_terminal(2)])
    return _carry(address, hello, Link(address, hello), [])


def _carry(address: Address, hello: dict[str, object], link: Link, inputs: list[int]) -> int:
    """Show what the daemon sends, and pass `inputs` on, until it names an exit code."""
    erase = b""
    while True:
        if inputs and 0 in readable([*inputs, link.socket], None):
            data = read_input()
            link.send(data)
            inputs = inputs if data else []
            continue
        received = link.receive()
        if erase:
            emit(2, erase)
        if received is None:
            raise Unavailable(LOST)
        channel, payload = received
        erase = _ERASE_LINE if channel == wire.PROGRESS else b""
        if channel == wire.EXIT:
            return int(payload)
        if channel == wire.PROGRESS:
            width = os.get_terminal_size(2).columns or 80
            emit(2, payload.decode(errors="replace")[: width - 1].encode())
        elif channel == wire.INPUT:
            link.send(_whole_input())
        elif channel == wire.QUESTION:
            link.send(b"y" if _agrees(payload) else b"n")
        elif channel != wire.RELAY:
            emit(1 if channel == wire.OUT else 2, payload)
        elif payload == b"mcp":
            from lspgate.client.mcp_relay import McpRelay

            return McpRelay(address, hello, link).run()
        elif payload == b"direct":
            from lspgate.system.handover import handed_over

            with handed_over(link.socket) as is_direct:
                return _carry(address, hello, link, [] if is_direct else [0])
        else:
            inputs = [0]


def _agrees(question: bytes) -> bool:
    if not is_terminal(0):
        return False
    emit(1, question + b" [y/N] ")
    return read_input().strip().lower() in (b"y", b"yes")


def _whole_input() -> bytes:
    data = sys.stdin.buffer.read(wire.MAX_INPUT_BYTES + 1) if sys.stdin else None
    if data is None or len(data) > wire.MAX_INPUT_BYTES:
        return wire.frame(wire.ERR)
    return wire.frame(wire.INPUT, data)


def _peek(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """Just enough parsing for what must work without a daemon."""
    flags, words = {}, []
    arguments = iter(argv)
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if argument == "--":
            break
        if name in _VALUE_FLAGS and not equals:
            flags[name] = next(arguments, "")
        elif name.startswith("-"):
            flags[name] = value
        else:
            words.append(argument)
    return flags, words


def _answer(flags: dict[str, str], status: str, text: str) -> None:
    if "--json" in flags:
        reason = None if status == "ok" else "unavailable"
        lists: dict[str, list[str]] = {"diagnostics": [], "locations": [], "symbols": []}
        text = wire.to_json({"status": status, "reason": reason, "text": text, **lists})
    emit(1 if status == "ok" or "--json" in flags else 2, os.fsencode(text) + b"\n")
