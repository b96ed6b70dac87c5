"""Ending process trees."""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import psutil

MARK = "LSPGATE_LEASE"
"""An environment variable, which descendants keep even when they leave their session."""
OWN_SESSION: dict[str, Any] = {"start_new_session": True}
"""The options with which a process is started, so that its tree can be ended."""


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


def is_empty(session: int) -> bool:
    """Whether its process group is. That spares the search of all processes."""
    try:
        os.killpg(session, 0)
    except OSError:
        return True
    return False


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
