"""The helper inside a bubblewrap sandbox. It is run as text, with the standard library alone."""

import base64
import errno
import hashlib
import json
import os
import stat
import sys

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
    # Non-blocking, in case a FIFO has taken the file's place since.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
        data = stream.read()
    head = f"file {len(data)} {hashlib.sha256(data).hexdigest()}\n"
    return head.encode() + data[int(number) * int(length) :][: int(length)]


def draft(path: str, name: str, data: str) -> bytes:
    mode = _writable_mode(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        try:
            stream.write(base64.b64decode(data))
            stream.flush()
            _make_alike(path, stream.fileno())
            os.fchmod(stream.fileno(), mode)
            os.fsync(stream.fileno())
        except OSError:
            os.unlink(name)
            raise
    return b""


def publish(path: str, name: str) -> bytes:
    try:
        os.replace(name, path)
    except OSError:
        os.unlink(name)
        raise
    return b""


def store(path: str, data: str) -> bytes:
    name = f"{os.path.dirname(path)}/.lspgate-{os.urandom(6).hex()}.tmp"
    draft(path, name, data)
    return publish(path, name)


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


def _make_alike(path: str, draft: int) -> None:
    """Give a draft what its rename would take from the file, or raise where it cannot have it."""
    try:
        old, new = os.stat(path), os.fstat(draft)
    except FileNotFoundError:
        return
    if stat.S_ISREG(old.st_mode) and old.st_nlink > 1:
        raise OSError(0, "it has another hard link, which would keep the old text")
    what = "owner and group"
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(draft, old.st_uid, old.st_gid)
        what = "extended attributes"
        wanted, present = _attributes(path), _attributes(draft)
        for name in present.keys() - wanted.keys():
            os.removexattr(draft, name)
        for name, value in wanted.items() - present.items():
            os.setxattr(draft, name, value)
    except OSError as error:
        raise OSError(0, f"its {what} cannot be kept ({error.strerror})") from error


def _attributes(file: str | int) -> dict[str, bytes]:
    """Without those that the kernel derives from the content."""
    try:
        names = set(os.listxattr(file)) - {"security.ima", "security.evm"}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(file, name) for name in names}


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
