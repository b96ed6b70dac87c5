"""Job objects. Windows ends all that is in one when its last handle closes, also at a crash."""

import _winapi
import ctypes
import sys
import time
from contextlib import suppress
from typing import Any

from lspgate.system.windows import win32

assert sys.platform == "win32"

_ACCOUNTING, _LIMITS, _KILL_ON_CLOSE, _SUSPENDED = 1, 9, 0x2000, 4
_MAY_ASSIGN_AND_RESUME = 0x0901


class Job:
    def __init__(self) -> None:
        self._handle = win32.call(win32.kernel32.CreateJobObjectW, None, None)
        limits = (ctypes.c_ulong * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_CLOSE  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION's LimitFlags
        win32.call(
            win32.kernel32.SetInformationJobObject,
            self._handle,
            _LIMITS,
            limits,
            ctypes.sizeof(limits),
        )

    def add(self, pid: int) -> None:
        """And let it run, if it was started suspended."""
        process = _winapi.OpenProcess(_MAY_ASSIGN_AND_RESUME, False, pid)
        try:
            win32.call(win32.kernel32.AssignProcessToJobObject, self._handle, process)
            win32.ntdll.NtResumeProcess(ctypes.c_ssize_t(process))
        finally:
            _winapi.CloseHandle(process)

    def is_empty(self) -> bool:
        counts = (ctypes.c_ulong * 12)()
        ask = win32.kernel32.QueryInformationJobObject
        win32.call(ask, self._handle, _ACCOUNTING, counts, ctypes.sizeof(counts), None)
        return not counts[10]  # JOBOBJECT_BASIC_ACCOUNTING_INFORMATION's ActiveProcesses

    def end(self) -> bool:
        deadline = time.monotonic() + 2.5
        with suppress(OSError):
            win32.call(win32.kernel32.TerminateJobObject, self._handle, 1)
            while not self.is_empty() and time.monotonic() < deadline:
                time.sleep(0.005)
            return self.is_empty()
        return not self._handle

    def close(self) -> None:
        handle, self._handle = self._handle, 0
        _winapi.CloseHandle(handle)


class Keeper:
    """Each program has a job. It starts suspended, so that no child can come before that."""

    def __init__(self, own: str) -> None:
        self._jobs: dict[str, Job] = {}

    def prepare(self) -> dict[str, Any]:
        return {"creationflags": _SUSPENDED}

    def adopt(self, pid: int, mark: str) -> None:
        job = self._jobs[mark] = Job()
        job.add(pid)

    def is_empty(self, pid: int, mark: str) -> bool:
        return mark not in self._jobs or self._jobs[mark].is_empty()

    def end(self, pid: int, mark: str) -> bool:
        return (job := self._jobs.get(mark)) is None or job.end()

    def forget(self, pid: int, mark: str) -> None:
        if job := self._jobs.pop(mark, None):
            job.close()

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.end()
