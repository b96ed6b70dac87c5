"""Windows cannot wait on a plain pipe, so a thread reads standard input."""

import _thread
import _winapi
import ctypes
import errno
import msvcrt
import os
import sys

from lspgate.system.windows import sockets, win32

assert sys.platform == "win32"

_ESCAPE_CODES = 4


class _Input:
    """It reads only when it is asked to, and one piece at a time."""

    def __init__(self) -> None:
        self._event = win32.call(win32.kernel32.CreateEventW, None, True, False, None)
        self._is_reading = False
        self._piece = b""

    def arrival(self) -> int:
        if not self._is_reading:
            self._is_reading = True
            _thread.start_new_thread(self._read, ())
        return self._event

    def take(self) -> bytes:
        _winapi.WaitForSingleObject(self.arrival(), _winapi.INFINITE)
        win32.call(win32.kernel32.ResetEvent, self._event)
        self._is_reading = False
        return self._piece

    def _read(self) -> None:
        try:
            self._piece = os.read(0, 2**16)
        except OSError:
            self._piece = b""
        win32.call(win32.kernel32.SetEvent, self._event)


_input = _Input()
read_input = _input.take


def readable(
    sources: "list[int | sockets.Connection]", seconds: float | None
) -> "list[int | sockets.Connection]":
    events = [(_input if isinstance(each, int) else each).arrival() for each in sources]
    if None not in events:
        patience = _winapi.INFINITE if seconds is None else int(seconds * 1000)
        _winapi.WaitForMultipleObjects([event for event in events if event], False, patience)
    pairs = zip(sources, events, strict=True)
    return [each for each, event in pairs if not event or not _winapi.WaitForSingleObject(event, 0)]


def is_terminal(descriptor: int) -> bool:
    """`isatty` is also true of NUL. A console has to be told to heed colours."""
    if not os.isatty(descriptor):
        return False
    handle, mode = ctypes.c_ssize_t(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
    if not win32.kernel32.GetConsoleMode(handle, ctypes.byref(mode)):
        return False
    return not descriptor or bool(win32.kernel32.SetConsoleMode(handle, mode.value | _ESCAPE_CODES))


def write(descriptor: int, data: memoryview) -> int:
    try:
        # For a console this turns UTF-8 into its characters, whatever its code page.
        with open(descriptor, "wb", buffering=0, closefd=False) as stream:
            return stream.write(data)
    except OSError as error:
        if error.errno == errno.EINVAL:
            raise BrokenPipeError from error
        raise
