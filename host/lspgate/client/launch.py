"""Finding, starting and stopping the daemon."""

import _socket
import os
import sys
import time
import zlib


class Unavailable(Exception):
    """There is no daemon to be had. The message says why."""


class Address:
    """The files of one daemon. Each state folder and each installation has its own."""

    def __init__(self, state: str | None) -> None:
        self.state = os.path.realpath(os.path.expanduser(state)) if state else None
        # Not below the state folder, whose path may be too long for a socket, nor in
        # XDG_RUNTIME_DIR, which agents strip from the environment of their MCP servers.
        self.folder = f"/tmp/lspgate-{os.getuid()}"
        home = [os.path.expanduser("~"), os.environ.get("XDG_STATE_HOME", "")]
        identity = "\0".join([*([self.state] if self.state else home), sys.prefix, __file__])
        stem = f"{self.folder}/{zlib.crc32(os.fsencode(identity)):08x}"
        self.socket, self.lock, self.log = f"{stem}.sock", f"{stem}.lock", f"{stem}.log"

    def secure_folder(self) -> None:
        try:
            os.makedirs(self.folder, 0o700, exist_ok=True)
            status = os.lstat(self.folder)
        except OSError as error:
            raise Unavailable(f"{self.folder} cannot be used: {error.strerror}.") from error
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise Unavailable(f"{self.folder} is not yours alone. Remove it and try again.")

    def last_words(self) -> str:
        """A failing daemon may close its socket before it speaks, but not its lock."""
        deadline = time.monotonic() + 2
        while (lock := _take_lock(self)) is None and time.monotonic() < deadline:
            time.sleep(0.01)
        try:
            with open(self.log, errors="replace") as log:
                return log.read().strip().rpartition("\n")[2]
        except OSError:
            return ""
        finally:
            if lock is not None:
                os.close(lock)


def reach(address: Address, patience: float) -> _socket.socket:
    """A connection to the daemon, which is started if there is none."""
    address.secure_folder()
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(patience)
        try:
            connection.connect(address.socket)
            return connection
        except (FileNotFoundError, ConnectionRefusedError):
            connection.close()
        except OSError as error:
            connection.close()
            raise Unavailable(f"{address.socket} cannot be opened: {error.strerror}.") from error
        lock = _take_lock(address)
        if lock is None:
            time.sleep(0.01)  # Another caller is starting it, or the last one is still leaving.
        else:
            _start(address, lock)
    raise Unavailable("The daemon holds its lock but does not listen. Run `lspgate daemon stop`.")


def stop(address: Address) -> bool:
    """End the daemon and wait until it is gone. False if there was none."""
    import signal

    address.secure_folder()
    began, sent = time.monotonic(), None
    while (lock := _take_lock(address)) is None:
        with open(address.lock) as holder:
            pid = holder.read()
        sign = signal.SIGTERM if time.monotonic() - began < 10 else signal.SIGKILL
        if sent is not None and pid != sent[0]:
            return True  # Another caller has already started the next one.
        if pid and sent != (pid, sign):
            sent = pid, sign
            try:
                os.kill(int(pid), sign)
            except ProcessLookupError:
                continue
        time.sleep(0.01)
    os.close(lock)
    return sent is not None


def _take_lock(address: Address) -> int | None:
    """The daemon holds this lock all its life, and keeps its process id in the file."""
    import fcntl

    lock = os.open(address.lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        return None
    os.ftruncate(lock, 0)
    return lock


def _start(address: Address, lock: int) -> None:
    """Listen first and hand the socket over, so that callers queue while the daemon loads."""
    import socket
    import subprocess

    try:
        if os.path.lexists(address.socket):
            os.unlink(address.socket)
        with socket.socket(socket.AF_UNIX) as listener, open(address.log, "wb") as log:
            listener.bind(address.socket)
            os.chmod(address.socket, 0o600)
            listener.listen(512)
            arguments = [str(listener.fileno()), str(lock), address.log, address.state or ""]
            code = subprocess.call(
                [sys.executable, "-P", "-m", "lspgate.daemon", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(listener.fileno(), lock),
                start_new_session=True,
            )
    except OSError as error:
        raise Unavailable(f"The daemon could not be started: {error}.") from error
    finally:
        os.close(lock)
    if code:
        raise Unavailable(f"The daemon could not be started: {address.last_words()}")
