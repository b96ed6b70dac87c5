"""Finding, starting and stopping the daemon."""

import os
import sys
import time
import zlib

from lspgate.system import daemons, sockets


class Unavailable(Exception):
    """There is no daemon to be had. The message says why."""


class Address:
    """The files of one daemon. Each state folder and each installation has its own."""

    def __init__(self, state: str | None) -> None:
        self.state = os.path.realpath(os.path.expanduser(state)) if state else None
        self.folder = sockets.socket_folder()
        home = [os.path.expanduser("~"), os.environ.get("XDG_STATE_HOME", "")]
        identity = "\0".join([*([self.state] if self.state else home), sys.prefix, __file__])
        stem = f"{self.folder}{os.sep}{zlib.crc32(os.fsencode(identity)):08x}"
        self.socket, self.lock, self.log = f"{stem}.sock", f"{stem}.lock", f"{stem}.log"

    def secure_folder(self) -> None:
        try:
            is_private = sockets.claim_folder(self.folder)
        except OSError as error:
            raise Unavailable(f"{self.folder} cannot be used: {error.strerror}.") from error
        if not is_private:
            raise Unavailable(f"{self.folder} is not yours alone. Remove it and try again.")

    def last_words(self) -> str:
        """A failing daemon may close its socket before it speaks, but not its lock."""
        deadline = time.monotonic() + 2
        while (lock := _take_lock(self)) is None and time.monotonic() < deadline:
            time.sleep(0.01)
        try:
            with open(self.log, encoding="utf-8", errors="replace") as log:
                return log.read().strip().rpartition("\n")[2]
        except OSError:
            return ""
        finally:
            if lock is not None:
                os.close(lock)


def reach(address: Address, patience: float) -> sockets.Connection:
    """A connection to the daemon, which is started if there is none."""
    address.secure_folder()
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        try:
            if connection := sockets.connect(address.socket, patience):
                return connection
        except OSError as error:
            raise Unavailable(f"{address.socket} cannot be opened: {error.strerror}.") from error
        lock = _take_lock(address)
        if lock is None:
            time.sleep(0.01)  # Another caller is starting it, or the last one is still leaving.
        else:
            _start(address, lock)
    raise Unavailable("The daemon holds its lock but does not listen. Run `lspgate daemon stop`.")


def stop(address: Address) -> bool:
    """End the daemon and wait until it is gone. False if there was none."""
    address.secure_folder()
    began, sent = time.monotonic(), None
    while (lock := _take_lock(address)) is None:
        with open(address.lock) as holder:
            pid = holder.read()
        by_force = time.monotonic() - began >= 10
        if sent is not None and pid != sent[0]:
            return True  # Another caller has already started the next one.
        if pid and sent != (pid, by_force):
            sent = pid, by_force
            daemons.end(int(pid), by_force=by_force)
        time.sleep(0.01)
    os.close(lock)
    return sent is not None


def _take_lock(address: Address) -> int | None:
    """The daemon holds this lock all its life, and keeps its process id in the file."""
    from lspgate.system.locks import try_lock

    if (lock := try_lock(address.lock)) is not None:
        os.ftruncate(lock, 0)
    return lock


def _start(address: Address, lock: int) -> None:
    """Listen first and hand the socket over, so that callers queue while the daemon loads."""
    try:
        listener = sockets.listen(address.socket)
        try:
            arguments = address.log, address.state or ""
            code = daemons.start("lspgate.daemon", arguments, address.log, listener, lock)
        finally:
            sockets.close_listener(listener)
    except OSError as error:
        raise Unavailable(f"The daemon could not be started: {error}.") from error
    finally:
        os.close(lock)
    if code:
        raise Unavailable(f"The daemon could not be started: {address.last_words()}")
