"""The helper inside a bubblewrap sandbox.

It is run as text, with only the standard library and `lspgate.system.files`.
"""

import base64
import hashlib
import json
import os
import stat
import sys
from pathlib import Path

from lspgate.system.files import publish as _replace
from lspgate.system.files import read_file, write_draft

assert sys.platform == "linux"


def real(path: str) -> bytes:
    return os.fsencode(os.path.realpath(path))


def kinds(*paths: str) -> bytes:
    tests = ((os.path.isfile, b"f"), (os.path.isdir, b"d"), (os.path.exists, b"o"))
    return b"".join(next((kind for test, kind in tests if test(path)), b"-") for path in paths)


def page(path: str, limit: str, length: str, number: str) -> bytes:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return b"missing"
    if not stat.S_ISREG(status.st_mode):
        return b"folder" if stat.S_ISDIR(status.st_mode) else b"other"
    if status.st_size > int(limit):
        return b"large %d" % status.st_size
    data = read_file(path)
    head = f"file {len(data)} {hashlib.sha256(data).hexdigest()}\n"
    return head.encode() + data[int(number) * int(length) :][: int(length)]


def draft(path: str, name: str, data: str) -> bytes:
    return publish(name, _draft(path, data))


def publish(path: str, name: str) -> bytes:
    _replace(name, Path(path))
    return b""


def store(path: str, data: str) -> bytes:
    return publish(path, _draft(path, data))


def stamps(*paths: str) -> bytes:
    return b"".join(_stamp(path) + b"\n" for path in paths)


def remove(path: str) -> bytes:
    _writable_mode(path)
    if os.path.lexists(path):
        os.unlink(path)
    return b""


def move(new: str, old: str) -> bytes:
    if os.path.lexists(new):
        return b"it exists"
    os.makedirs(os.path.dirname(new), exist_ok=True)
    os.rename(old, new)
    return b""


def prune(path: str) -> bytes:
    os.rmdir(path)
    return b""


def programs(folders: str, *names: str) -> bytes:
    found = []
    for name in names:
        files = [os.path.join(folder, name) for folder in folders.split("\n")]
        files = list(filter(os.path.isfile, files))
        found.append(max(files, key=lambda file: os.access(file, os.X_OK), default=""))
    return os.fsencode("\0".join(found))


def _draft(path: str, data: str) -> str:
    return write_draft(Path(path), base64.b64decode(data), _writable_mode(path), alike=True)


def _stamp(path: str) -> bytes:
    try:
        status = os.lstat(path)
    except OSError:
        return b""
    return b"%d %d %d.%09d" % (status.st_ino, status.st_size, *divmod(status.st_mtime_ns, 10**9))


def _writable_mode(path: str) -> int:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o644
    if not mode & 0o222:
        raise PermissionError(0, "it is read-only")
    return mode


def main() -> None:
    for line in sys.stdin.buffer:
        token, operation, *arguments = json.loads(line)
        try:
            reply = globals()[operation](*arguments)
        except OSError as error:
            reply = str(error.strerror).encode()
        sys.stdout.buffer.write(b"\n" + reply + token.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
