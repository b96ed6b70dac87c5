"""Starting a process that outlives its caller, and ending it."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence


def start(argv: "Sequence[str]", log: str, descriptors: "Sequence[int]") -> int:
    """Run a program that inherits these descriptors and calls `detach`. Returns its exit code."""
    import subprocess

    with open(log, "wb") as output:
        return subprocess.call(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=descriptors,
            start_new_session=True,
        )


def detach(pid_file: int) -> None:
    """Let `start` return, with the id of the process that goes on in this file."""
    if child := os.fork():
        os.write(pid_file, str(child).encode())
        os._exit(0)


def end(pid: int, *, by_force: bool) -> None:
    import signal
    from contextlib import suppress

    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL if by_force else signal.SIGTERM)


def when_told_to_end(leave: "Callable[[], object]") -> None:
    import asyncio
    import signal

    for sign in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(sign, leave)
