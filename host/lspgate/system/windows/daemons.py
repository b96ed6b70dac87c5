"""Windows has no fork and no signals. The daemon starts apart, and an event tells it to end."""

import _winapi
import ctypes
import msvcrt
import os
import sys
from contextlib import suppress

from lspgate.system.windows import win32

assert sys.platform == "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_END_EVENT = "Global\\lspgate-end-{}"
_MAY_SET, _MAY_WAIT = 2, _winapi.SYNCHRONIZE


def start(module: str, arguments: "Sequence[str]", log: str, listener: int, lock: int) -> int:
    import subprocess

    handles = [listener, msvcrt.get_osfhandle(lock)]
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    # A virtualenv's python.exe only starts the real one, and would keep the handles open too.
    python = getattr(sys, "_base_executable", sys.executable)
    argv = [python, "-X", "utf8", "-P", "-m", module, *map(str, handles), *arguments]
    apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP

    def launch(flags: int) -> None:
        subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, "__PYVENV_LAUNCHER__": sys.executable},
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            creationflags=flags,
        ).returncode = 0  # Nobody is to wait for it.

    with open(log, "wb") as output:
        try:
            launch(apart | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The caller's job lets nothing go.
            launch(apart)
    return 0


def detach(listener: int, lock: int) -> None:
    from lspgate.system.windows.jobs import Job

    for handle in (listener, lock):
        os.set_handle_inheritable(handle, False)
    Job().add(os.getpid())  # It closes when this process dies, and takes every descendant along.
    _allow_long_paths()
    name = _END_EVENT.format(os.getpid())
    win32.call(win32.kernel32.CreateEventW, win32.mine_alone(), True, False, name)
    os.write(msvcrt.open_osfhandle(lock, 0), str(os.getpid()).encode())


def end(pid: int, *, by_force: bool) -> None:
    with suppress(OSError):
        event = _open_event(pid, _MAY_SET)  # Only a daemon has one, whoever has that id by now.
        win32.call(win32.kernel32.SetEvent, event)
        _winapi.CloseHandle(event)
        if by_force:
            os.kill(pid, 1)


def when_told_to_end(leave: "Callable[[], object]") -> None:
    import asyncio
    import threading

    loop, event = asyncio.get_running_loop(), _open_event(os.getpid(), _MAY_WAIT)

    def wait() -> None:
        _winapi.WaitForSingleObject(event, _winapi.INFINITE)
        loop.call_soon_threadsafe(leave)

    threading.Thread(target=wait, daemon=True).start()


def _open_event(pid: int, access: int) -> int:
    return win32.call(win32.kernel32.OpenEventW, access, False, _END_EVENT.format(pid))


def _allow_long_paths() -> None:
    """Set IsLongPathAwareProcess, as Go's runtime does, so that no administrator has to."""
    block = win32.ntdll.RtlGetCurrentPeb
    block.restype = ctypes.POINTER(ctypes.c_ubyte)
    block()[3] |= 0x80
