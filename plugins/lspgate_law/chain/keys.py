"""The Ed25519 key that signs every chain of one state folder."""

from contextlib import suppress
from pathlib import Path

from nacl.signing import SigningKey

from lspgate.api import write_atomically
from lspgate.system.locks import locked

_LABEL = b"lspgate-ed25519-v1 "


def load_key(path: Path) -> SigningKey | None:
    """None when the file is missing or holds no key."""
    with suppress(FileNotFoundError, ValueError):
        data = path.read_bytes()
        if data.startswith(_LABEL):
            return SigningKey(bytes.fromhex(data.removeprefix(_LABEL).decode()))
    return None


def provide_key(path: Path) -> SigningKey:
    """The key, made now if there is none. A file that holds no key is kept beside the new one."""
    with locked(path.with_suffix(".lock")):
        key = load_key(path)
        if key is None:
            key = SigningKey.generate()
            with suppress(FileNotFoundError):
                path.rename(path.with_suffix(".unreadable"))
            write_atomically(path, _LABEL + bytes(key).hex().encode() + b"\n")
        return key
