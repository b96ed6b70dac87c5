"""On Windows an open file keeps others from replacing it, unless it was opened to allow that."""

import _winapi
import ctypes
import errno
import msvcrt
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from lspgate.system.windows import win32

assert sys.platform == "win32"

_PATIENCE_SECONDS = 2
_EVERY_SHARE = win32.SHARE_READ | win32.SHARE_WRITE | win32.SHARE_DELETE
_ACCESS_LIST = 4

_T = TypeVar("_T")


def open_to_read(path: str) -> int:
    handle = _patiently(lambda: win32.open_handle(path, win32.READ, _EVERY_SHARE))
    if _winapi.GetFileType(handle) != 1:
        _winapi.CloseHandle(handle)
        raise OSError(errno.EINVAL, "it is no file on a disk")
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def replace(old: str, new: str | os.PathLike[str]) -> None:
    _patiently(lambda: os.replace(old, new), win32.ACCESS_DENIED)


def remove(path: str) -> None:
    _patiently(lambda: os.unlink(path))


def try_lock(path: str | os.PathLike[str]) -> int | None:
    """The lock is to be the file's only writer. A child can inherit that, unlike `LockFile`."""
    access, share = win32.READ | win32.WRITE, win32.SHARE_READ | win32.SHARE_DELETE
    try:
        handle = win32.open_handle(os.fspath(path), access, share, win32.ALWAYS)
    except OSError as error:
        if error.winerror == win32.SHARING_VIOLATION:
            return None
        raise
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def copy_access_list(source: str, target: str) -> None:
    size, get = ctypes.c_ulong(), win32.advapi32.GetFileSecurityW
    with suppress(OSError):
        win32.call(get, source, _ACCESS_LIST, None, 0, ctypes.byref(size))
    if size.value:  # FAT has none.
        descriptor = ctypes.create_string_buffer(size.value)
        win32.call(get, source, _ACCESS_LIST, descriptor, size, ctypes.byref(size))
        win32.call(win32.advapi32.SetFileSecurityW, target, _ACCESS_LIST, descriptor)


def final_path(path: str) -> str:
    """Where the system cannot name a path, as Wine cannot a long one, go up to one that it can."""
    try:
        return os.path.realpath(path)
    except OSError:
        folder, name = os.path.split(os.path.abspath(path))
        if not name or (os.path.lexists(path) and os.lstat(path).st_reparse_tag):
            raise
    names = os.listdir(folder) if os.path.isdir(folder) else ()
    stored = [each for each in names if each.lower() == name.lower()]
    return os.path.join(final_path(folder), stored[0] if len(stored) == 1 else name)


def short_name(path: str) -> str:
    """Unchanged where there is none."""
    found = ctypes.create_unicode_buffer(2**15)
    return found.value if win32.kernel32.GetShortPathNameW(path, found, len(found)) else path


def _patiently(attempt: Callable[[], _T], *also: int) -> _T:
    """Servers, editors and virus scanners hold a file for a moment."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except OSError as error:
            if error.winerror not in (win32.SHARING_VIOLATION, *also):
                raise
            if time.monotonic() > deadline:
                why = "another program keeps it open, or access is denied"
                raise PermissionError(errno.EACCES, why, error.filename) from error
            time.sleep(0.01)
