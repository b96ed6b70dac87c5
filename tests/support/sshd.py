"""A real OpenSSH server on loopback, and a network in front of it that can be slow or fail."""

import os
import queue
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import psutil

from support.project import until


def make_key(path, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return path


class Sshd:
    """It runs in namespaces of its own, as the user `guest`, so it needs neither root nor set-up.

    Both of that user's start-up files print a banner, and only the profile knows `path`.
    `mounts` shows other folders at some of the host's paths.
    """

    def __init__(self, folder, path="/usr/bin:/bin", mounts=None, settings=""):
        self.folder, self.home = folder, folder / "home"
        (self.home / ".local/bin").mkdir(parents=True)
        (self.home / ".local/bin/ty").symlink_to(Path(sys.executable).with_name("ty"))
        (self.home / ".bashrc").write_text("echo Welcome\n")
        (self.home / ".profile").write_text(f"echo 'Last login'\nPATH={shlex.quote(path)}\n")
        self.identity, self.host_key = make_key(folder / "id"), make_key(folder / "host")
        self.known_hosts = folder / "known_hosts"
        self._mounts, self._settings = mounts or {}, settings
        self.port = None

    async def start(self):
        """Also after `stop`, on the same port."""
        folder, log = self.folder, self.folder / "log"
        if self.port is None:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
        self.known_hosts.write_text(f"* {self.host_key.with_suffix('.pub').read_text()}")
        (folder / "passwd").write_text(f"guest:x:4242:4242::{self.home}:/bin/bash\n")
        (folder / "config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.host_key}\nPidFile none\n"
            f"AuthorizedKeysFile {self.identity}.pub\nStrictModes no\nPasswordAuthentication no\n"
            f"KbdInteractiveAuthentication no\n{self._settings}\n"
        )
        log.write_text("")
        mounts = {**self._mounts, "/etc/passwd": folder / "passwd"}
        self._process = subprocess.Popen(
            [
                *("bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "4242"),
                *("--unshare-pid", "--proc", "/proc", "--die-with-parent"),
                *(word for at, real in mounts.items() for word in ("--bind", real, at)),
                *("/usr/sbin/sshd", "-D", "-f", folder / "config", "-E", log),
            ],
            env={"PATH": os.defpath},
            stdin=subprocess.DEVNULL,
        )
        await until(lambda: "listening" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    def processes(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def programs(self):
        """The names of all that run on this computer."""
        names = []
        for process in self.processes():
            with suppress(psutil.Error):
                # Not `name()`, which a Windows program changes when it names its main thread.
                names += [
                    PureWindowsPath(word).name.split(":")[0] for word in process.cmdline()[:1]
                ]
        return names

    async def pair(self, project, name="box", port=None, **changes):
        given = {
            "address": f"guest@127.0.0.1:{port or self.port}",
            "dir": str(project.root),
            "identity": str(self.identity),
            "known_hosts": str(self.known_hosts),
        }
        return await project.call("computer.pair", name=name, **given | changes)


class Network:
    """A TCP proxy to `target`, which adds `delay` seconds to each round trip."""

    def __init__(self, target, delay=0.0):
        self.target, self.delay = target, delay
        self._flowing = threading.Event()
        self._flowing.set()
        self._sockets = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        _in_background(self._accept)

    def freeze(self):
        """Pass nothing on, not even that one end has closed."""
        self._flowing.clear()

    def thaw(self):
        self._flowing.set()

    def cut(self):
        while self._sockets:
            _drop(self._sockets.pop())

    def stop(self):
        _drop(self._listener)
        self.cut()
        self.thaw()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self.target))
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_flight = queue.SimpleQueue()
                    _in_background(self._take, source, in_flight)
                    _in_background(self._deliver, in_flight, sink)
                self._sockets += [near, far]  # Last, or a cut in between would end this loop.

    def _take(self, source, in_flight):
        with suppress(OSError):
            while data := source.recv(2**16):
                in_flight.put((time.monotonic() + self.delay / 2, data))
        in_flight.put((0, b""))

    def _deliver(self, in_flight, sink):
        with suppress(OSError):
            while True:
                due, data = in_flight.get()
                time.sleep(max(0, due - time.monotonic()))
                self._flowing.wait()
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                sink.sendall(data)
        return None


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _drop(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
