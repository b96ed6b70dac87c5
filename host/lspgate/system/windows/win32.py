"""The calls of Windows that Python's `_winapi` lacks, or has only for ASCII names."""

import _winapi
import ctypes
import sys
from functools import cache
from typing import Any

assert sys.platform == "win32"

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
ntdll = ctypes.WinDLL("ntdll")
kernel32.CreateFileW.restype = ctypes.c_ssize_t

READ, WRITE = 0x8000_0000, 0x4000_0000
SHARE_READ, SHARE_WRITE, SHARE_DELETE = 1, 2, 4
EXISTING, ALWAYS = 3, 4
ACCESS_DENIED, SHARING_VIOLATION = 5, 32
_THIS_PROCESS, _TOKEN_QUERY, _TOKEN_USER, _KERNEL_OBJECT, _OWNER = -1, 8, 1, 6, 1


def call(function: Any, *arguments: object) -> int:
    """Numbers go as wide as a pointer, which suits handles and flags alike."""
    wide = (ctypes.c_ssize_t(each) if isinstance(each, int) else each for each in arguments)
    result: int = function(*wide)
    if result in (0, -1):
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def open_handle(path: str, access: int, share: int, when: int = EXISTING, flags: int = 0) -> int:
    try:
        return call(kernel32.CreateFileW, path, access, share, None, when, flags, None)
    except OSError as error:
        error.filename = path
        raise


class _Attributes(ctypes.Structure):
    _fields_ = [("size", ctypes.c_ulong), ("security", ctypes.c_void_p), ("inherit", ctypes.c_int)]


@cache
def mine_alone() -> Any:
    """Security attributes under which this user owns an object, and nobody else can open it."""
    descriptor = ctypes.c_void_p()
    convert = advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
    call(convert, f"O:{user()}D:P(A;;GA;;;{user()})", 1, ctypes.byref(descriptor), None)
    return ctypes.pointer(_Attributes(ctypes.sizeof(_Attributes), descriptor, False))


@cache
def user() -> str:
    token, size, found = ctypes.c_ssize_t(), ctypes.c_ulong(), (ctypes.c_void_p * 32)()
    call(advapi32.OpenProcessToken, _THIS_PROCESS, _TOKEN_QUERY, ctypes.byref(token))
    try:
        room = ctypes.sizeof(found), ctypes.byref(size)
        call(advapi32.GetTokenInformation, token, _TOKEN_USER, found, *room)
    finally:
        _winapi.CloseHandle(token.value)
    return _spelled(found[0])


def owner(handle: int) -> str:
    sid, descriptor = ctypes.c_void_p(), ctypes.c_void_p()
    parts = ctypes.byref(sid), None, None, None, ctypes.byref(descriptor)
    if code := advapi32.GetSecurityInfo(ctypes.c_ssize_t(handle), _KERNEL_OBJECT, _OWNER, *parts):
        raise ctypes.WinError(code)
    try:
        return _spelled(sid)
    finally:
        kernel32.LocalFree(descriptor)


def _spelled(sid: object) -> str:
    text = ctypes.c_wchar_p()
    call(advapi32.ConvertSidToStringSidW, sid, ctypes.byref(text))
    try:
        return str(text.value)
    finally:
        kernel32.LocalFree(text)
