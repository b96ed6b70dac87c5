"""The workspaces, places and daemon of a run, and the ways to break them."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

import psutil

from benchmarks.soak.report import Report
from benchmarks.soak.truth import LANGUAGES, Package
from support.container import Container
from support.project import Project
from support.sshd import Network, Sshd

PLACES = ("host", "sandbox", "computer", "container")
DISKS = {"work": 2**24, "state": 2**29}
"""The folders that can be filled, with the size of the tmpfs that each then needs."""
SERVERS = ("ty", "node")
_PAGE = 4096


@dataclass
class Site:
    """A workspace in a place. Its agent edits `own`, while `wild` changes from outside."""

    root: Path
    on: str
    own: Package
    wild: Package


class Stage:
    def __init__(self, top: Path, report: Report) -> None:
        self.project = Project(top)
        self.report = report
        self.sites: list[Site] = []
        self.is_calm = False
        """No fault explains a failure now."""
        self.may_kill_daemon = False
        self.midway = 0.0
        """The share of hooks and edits by name that a fault interrupts."""
        self.full_at = 0.0
        """When a disk was last full."""
        self._top = top
        self._seen: set[psutil.Process] = set()
        self._machines: set[psutil.Process] = set()
        self._dead: set[psutil.Process] = set()
        """Daemons that have been ended, with all that they had started."""

    @asynccontextmanager
    async def set_up(self, servers: Sequence[str], max_servers: int) -> AsyncIterator[None]:
        project, top = self.project, self._top
        project.use("base")
        project.configure("", first_answer_seconds=60, answer_seconds=60, max_servers=max_servers)
        async with AsyncExitStack() as stack:
            self._sshd = await Sshd(top / "computer", project.env["PATH"]).start()
            stack.callback(self._sshd.stop)
            self._network = Network(self._sshd.port)
            stack.callback(self._network.stop)
            self._container = Container(top / "container", project.root, project.env["PATH"])
            stack.callback(self._container.start().stop)
            self._machines = set(psutil.Process().children(recursive=True))
            stack.push_async_callback(project.close)
            # The first server runs everywhere. Each further one is heavy, and gets two places.
            for number, server in enumerate(servers):
                for place in PLACES[number % 2 :: 2] if number else PLACES:
                    self.sites.append(await self._site(server, place))
            await project.close()
            status = project.json("daemon", "status")
            self._log = Path(status["log"])
            self._lock = self._log.with_suffix(".lock")
            yield

    async def _site(self, server: str, place: str) -> Site:
        project, name, language = self.project, f"{server}-{place}", LANGUAGES[server]
        root = project.root / name
        root.mkdir()
        for manifest, content in language.manifests.items():
            (root / manifest).write_text(content)
        site = Site(root, place, Package(root, "own", language), Package(root, "wild", language))
        for words in ("init --quiet", "add --all", "commit --quiet --message=work"):
            project.git("-C", root, *words.split())
        if place == "computer":
            site.on = f"computer:{name}"
            added = await self._sshd.pair(project, name, self._network.port, dir=str(root))
        elif place == "container":
            site.on = f"sandbox:{name}"
            added = await self._container.attach(project, name, dir=f"/workspace/{name}")
        else:
            return site
        assert added.status == "ok", added.text
        return site

    def daemon(self) -> psutil.Process | None:
        with suppress(psutil.Error, ValueError):
            daemon = psutil.Process(int(self._lock.read_text()))
            return daemon if str(self.project.state) in daemon.cmdline() else None
        return None

    def retire_daemon(self) -> psutil.Process | None:
        """Note that it is about to end, and read its log before the next one starts anew."""
        if daemon := self.daemon():
            with suppress(psutil.Error):
                self._dead |= {daemon, *daemon.children(recursive=True)}
            if "Traceback" in (said := self._log.read_text()):
                self.report.problems.append(f"the daemon logged:\n{said[-6000:]}")
        return daemon

    def kill_daemon(self) -> None:
        if self.may_kill_daemon and (daemon := self.retire_daemon()):
            with suppress(psutil.Error):
                daemon.kill()
                self.report.faults["daemons killed"] += 1

    def cut_connections(self) -> None:
        self._network.cut()
        for process in self.processes():
            with suppress(psutil.Error):
                if str(self._container.folder) in process.cmdline()[:6]:  # The engine's client.
                    process.kill()
        self.report.faults["cuts of all connections"] += 1

    def kill_one(self, kind: str, names: Sequence[str], random: Random) -> None:
        with suppress(psutil.Error, IndexError):
            random.choice(self.processes(names)).kill()
            self.report.faults[f"{kind} killed"] += 1

    async def fill(self, disk: str, random: Random) -> None:
        """For a few seconds, and up to a few pages, so that some writes fail halfway."""
        folder, ballast = self._top / disk, self._top / disk / "ballast"
        space = os.statvfs(folder)
        assert os.path.ismount(folder) and space.f_blocks * space.f_frsize <= DISKS[disk]
        self.report.faults[f"full disks under {disk}"] += 1
        self.full_at = float("inf")
        try:
            with ballast.open("wb", buffering=0) as stream:
                size = space.f_bavail * space.f_frsize - random.choice([0, 0, 1, 3]) * _PAGE
                with suppress(OSError):  # Others write meanwhile, so go the last way in pages.
                    os.posix_fallocate(stream.fileno(), 0, size - 2**21)
                    stream.seek(0, os.SEEK_END)
                    while stream.tell() < size:
                        stream.write(bytes(_PAGE))
            await asyncio.sleep(random.uniform(1, 5))
        finally:
            ballast.unlink()
            self.full_at = time.monotonic()

    def processes(self, names: Sequence[str] = ()) -> list[psutil.Process]:
        """Of all that a daemon has started in any place, those with these names."""
        self._seen.update(psutil.Process().children(recursive=True))
        self._seen -= self._machines
        with suppress(psutil.Error):
            self._seen.update(daemon.children(recursive=True) if (daemon := self.daemon()) else ())
        self._seen, found = set(_alive(self._seen)), []
        for process in sorted(self._seen, key=lambda process: process.pid):
            with suppress(psutil.Error):
                found += [process] if not names or process.name() in names else []
        return found

    async def expect_no_orphan(self, names: Sequence[str] = (), seconds: float = 30) -> None:
        """Nothing of an earlier daemon, and nothing with these names."""
        left, deadline = {*self._dead, *self.processes(names)}, time.monotonic() + seconds
        while (left := set(_alive(left))) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        self.report.problems += [f"an orphan: {process}" for process in left]
        self._dead.clear()

    def stored(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for folder, _, names in os.walk(self.project.state):
            part = "/".join(Path(folder).relative_to(self.project.state).parts[:2]) or "."
            for name in names:
                with suppress(OSError):
                    sizes[part] = sizes.get(part, 0) + Path(folder, name).lstat().st_size
        return sizes


def _alive(processes: Iterable[psutil.Process]) -> Iterable[psutil.Process]:
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                yield process
