"""Starting a process that outlives its caller, and ending it."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

__all__ = ["detach", "end", "start", "when_told_to_end"]

if sys.platform == "win32":
    from lspgate.system.windows.daemons import detach, end, start, when_told_to_end
else:

    def start(module: str, arguments: "Sequence[str]", log: str, listener: int, lock: int) -> int:
        """Run a module that passes its first two arguments to `detach`. Not 0 if that fails."""
        import subprocess

        with open(log, "wb") as output:
            return subprocess.call(
                [sys.executable, "-P", "-m", module, str(listener), str(lock), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=(listener, lock),
                start_new_session=True,
            )

    def detach(listener: int, lock: int) -> None:
        """Let `start` return, with the id of the process that goes on in the lock's file."""
        if "detached" not in sys._xoptions:
            if child := os.fork():
                os.write(lock, str(child).encode())
                os._exit(0)
            if sys.platform == "darwin":  # Its frameworks abort in a child that has not run `exec`.
                os.execv(sys.executable, [sys.executable, "-Xdetached", *sys.orig_argv[1:]])
        for descriptor in (listener, lock):
            os.set_inheritable(descriptor, False)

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
