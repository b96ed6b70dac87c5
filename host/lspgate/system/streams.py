"""A command's standard streams, and waiting on its input and the daemon together."""

import os
import sys

from lspgate.system.sockets import Connection

__all__ = ["is_terminal", "read_input", "readable", "write"]

if sys.platform == "win32":
    from lspgate.system.windows.streams import is_terminal, read_input, readable, write
else:
    import select

    is_terminal, write = os.isatty, os.write

    def readable(sources: list[int | Connection], seconds: float | None) -> list[int | Connection]:
        """Those that have data or have ended; 0 is standard input. Empty once the time is up."""
        return select.select(sources, [], [], seconds)[0]

    def read_input() -> bytes:
        return os.read(0, 2**16)
