"""Ending process trees. A `Keeper` sees to it that none outlives the daemon."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import psutil

MARK = "LSPGATE_LEASE"
"""An environment variable, which descendants keep even when they leave their session."""

if sys.platform == "win32":
    from lspgate.system.windows.jobs import Keeper as Keeper
else:
    _REAPER = os.path.join(os.path.dirname(__file__), "reaper.py")

    class Keeper:
        """Each program has a session and a mark, which begins with `own`. The reaper knows both."""

        def __init__(self, own: str) -> None:
            self._own = own
            self._reaper: subprocess.Popen[bytes] | None = None
            self._sessions: set[int] = set()

        def prepare(self) -> dict[str, Any]:
            """The options with which to start a program."""
            self._tell("")  # The reaper must be there first, in case we die right after the launch.
            return {"start_new_session": True}

        def adopt(self, pid: int, mark: str) -> None:
            self._sessions.add(pid)
            self._tell(f"+{pid}\n")

        def is_empty(self, pid: int, mark: str) -> bool:
            """Whether its process group is. That spares the search of all processes."""
            try:
                os.killpg(pid, 0)
            except OSError:
                return True
            return False

        def end(self, pid: int, mark: str) -> bool:
            """It blocks. True once the tree is gone."""
            return end_trees({pid}, mark)

        def forget(self, pid: int, mark: str) -> None:
            self._sessions.discard(pid)
            self._tell(f"-{pid}\n")

        def close(self) -> None:
            """End whatever is left. The reaper gets a try only if that fails."""
            if self._reaper is not None:
                if end_trees(set(self._sessions), self._own):
                    self._reaper.kill()
                self._reaper.communicate()
                self._reaper = None

        def _tell(self, line: str) -> None:
            if self._reaper is None or self._reaper.poll() is not None:
                self._reaper = subprocess.Popen(
                    [sys.executable, "-P", "-S", _REAPER, self._own],
                    stdin=subprocess.PIPE,
                    bufsize=0,
                    start_new_session=True,
                )
                line = "".join(f"+{session}\n" for session in self._sessions)
            assert self._reaper.stdin is not None
            with suppress(BrokenPipeError):
                self._reaper.stdin.write(line.encode())

    def end_trees(sessions: Collection[int], mark: str) -> bool:
        """Terminate, then kill, these sessions and all that bear the mark. True if none is left."""
        members: set[psutil.Process] = set()
        for sign, patience in ((signal.SIGTERM, 0.5), (signal.SIGKILL, 1.0), (signal.SIGKILL, 1.0)):
            members = {*filter(_lives, members), *_find(sessions, mark)}
            if not members:
                return True
            for member in members:
                with suppress(psutil.Error):
                    member.send_signal(sign)
            deadline = time.monotonic() + patience
            while any(map(_lives, members)) and time.monotonic() < deadline:
                time.sleep(0.005)
        return not any(map(_lives, members)) and not _find(sessions, mark)

    def _find(sessions: Collection[int], mark: str) -> set[psutil.Process]:
        found: set[psutil.Process] = set()
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if not (session := os.getsid(pid)):
                    continue  # The kernel's own threads, which can be most of the list.
                process = psutil.Process(pid)
                if process not in found and (
                    session in sessions or process.environ().get(MARK, "").startswith(mark)
                ):
                    found.update([process, *process.children(recursive=True)])
        return set(filter(_lives, found))

    def _lives(process: psutil.Process) -> bool:
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False
