"""Reading files safely, and replacing them atomically with all that belongs to them."""

import errno
import os
import stat
import sys
import tempfile
from pathlib import Path

if sys.platform == "win32":
    from lspgate.system.windows.files import copy_access_list, open_to_read
    from lspgate.system.windows.files import remove as remove
    from lspgate.system.windows.files import replace as replace
else:
    remove, replace = os.unlink, os.replace

    def open_to_read(path: str) -> int:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)


def read_file(path: str) -> bytes:
    """It never waits, even where a FIFO has taken the file's place."""
    with open(open_to_read(path), "rb") as stream:
        return stream.read()


def make_private_folder(path: Path) -> None:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def make_private_file(path: Path, *, exist_ok: bool = True) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY | (0 if exist_ok else os.O_EXCL), 0o600))


def set_mode(descriptor: int, mode: int) -> None:
    if sys.platform != "win32":
        os.fchmod(descriptor, mode)


def write_draft(path: Path, data: bytes, mode: int, *, alike: bool = False) -> str:
    """The name of a new file beside `path`, whose bytes have reached the disk.

    With `alike` it gets the owner, group and extended attributes of the file that it will replace.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".lspgate-", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            if alike:
                _make_alike(path, descriptor, draft)
            set_mode(descriptor, mode)
            os.fsync(descriptor)
    except BaseException:
        os.unlink(draft)
        raise
    return draft


def _make_alike(path: Path, draft: int, name: str) -> None:
    """Give a draft what its rename would take from the file, or raise where it cannot have it."""
    try:
        old, new = os.stat(path), os.fstat(draft)
    except FileNotFoundError:
        return
    if stat.S_ISREG(old.st_mode) and old.st_nlink > 1:
        raise OSError(0, "it has another hard link, which would keep the old text")
    what = "owner and group"
    try:
        if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(draft, old.st_uid, old.st_gid)
        what = "access list" if sys.platform == "win32" else "extended attributes"
        _copy_attributes(path, draft, name)
    except OSError as error:
        raise OSError(0, f"its {what} cannot be kept ({error.strerror})") from error


if sys.platform == "win32":

    def _copy_attributes(path: Path, draft: int, name: str) -> None:
        copy_access_list(str(path), name)

elif sys.platform == "darwin":

    def _copy_attributes(path: Path, draft: int, name: str) -> None:
        import ctypes

        with open(open_to_read(str(path)), "rb") as source:
            lists_and_attributes = 1 | 4  # COPYFILE_ACL and COPYFILE_XATTR
            copy = ctypes.CDLL(None, use_errno=True).fcopyfile
            if copy(source.fileno(), draft, None, lists_and_attributes):
                raise OSError(code := ctypes.get_errno(), os.strerror(code))

else:

    def _copy_attributes(path: Path, draft: int, name: str) -> None:
        wanted, present = _attributes(path), _attributes(draft)
        for key in present.keys() - wanted.keys():
            os.removexattr(draft, key)
        for key, value in wanted.items() - present.items():
            os.setxattr(draft, key, value)

    def _attributes(file: Path | int) -> dict[str, bytes]:
        """Without those that the kernel derives from the content."""
        try:
            names = set(os.listxattr(file)) - {"security.ima", "security.evm"}
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            return {}
        return {name: os.getxattr(file, name) for name in names}


def publish(draft: str, path: Path) -> None:
    try:
        replace(draft, path)
    except OSError:
        Path(draft).unlink(missing_ok=True)
        raise


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Readers see the old bytes or the new, also after a crash."""
    publish(write_draft(path, data, mode), path)
