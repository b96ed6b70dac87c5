"""The conversations, the faults, and what is left afterwards."""

import asyncio
import os
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import psutil

import lspgate
from benchmarks.soak.truth import LANGUAGES, Package, Window
from support.project import Project
from support.scripted import is_alive
from support.sshd import Network, Sshd

PLACES = ("host", "sandbox", "computer:box")
ROUNDS = 5
"""The first is the warm-up."""
_HANG_SECONDS = 180
_SERVER_NAMES = ("ty", "node")
_EXCUSES = ("server-error", "unavailable", "no-response", "incomplete")


@dataclass
class Report:
    calls: Counter[str] = field(default_factory=Counter)
    """By reason, or else by status."""
    verdicts: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    """Wrong verdicts, hangs, orphans and failures that no fault explains."""
    excuses: Counter[str] = field(default_factory=Counter)
    slowest: float = 0
    megabytes: list[float] = field(default_factory=list)
    descriptors: list[int] = field(default_factory=list)
    chains: list[str] = field(default_factory=list)


@dataclass
class Speaker:
    id: str
    on: str
    agent: Any
    package: Package
    random: Random


class Soak:
    def __init__(self, top: Path, seed: int, fault_every: int) -> None:
        self.report = Report()
        self._project = Project(top)
        self._seed = seed
        self._random = Random(seed)
        self._fault_every = fault_every
        self._is_calm = False
        self._seen: set[psutil.Process] = set()

    async def run(self, calls: int, conversations: int, servers: Sequence[str]) -> Report:
        async with self._set_up(conversations, servers) as speakers:
            for _ in range(ROUNDS):
                goal = self.report.calls.total() + calls // ROUNDS
                await asyncio.gather(*(self._talk(speaker, goal) for speaker in speakers))
                await self._come_to_rest(speakers)
                print(f"{self.report.calls.total():,} calls…", file=sys.stderr)
            for place in PLACES:
                self._validate_chain(place)
            await asyncio.gather(*map(self._ask, speakers))
            self._processes()
            log = Path(self._project.json("daemon", "status")["log"])
            self._project.cli("daemon", "stop")
            await self._expect_none(self._seen, "outlived the daemon", 5)
            if "Traceback" in (said := log.read_text()):
                self.report.problems.append(f"the daemon logged:\n{said[:4000]}")
        return self.report

    @asynccontextmanager
    async def _set_up(self, count: int, servers: Sequence[str]) -> AsyncIterator[list[Speaker]]:
        project = self._project
        project.use("base")
        project.configure("", first_answer_seconds=60, answer_seconds=60, max_servers=count - 2)
        # Each further server is heavy, so it gets one conversation in each place.
        names = [name for name in servers[1:] for _ in PLACES]
        names += [f"{servers[0]}-{n % 2}" for n in range(count - len(names))]
        packages = {n: Package(project.root / n, LANGUAGES[n.split("-")[0]]) for n in set(names)}
        project.commit()
        async with AsyncExitStack() as stack:
            self._sshd = await Sshd(project.root.with_name("computer"), project.env["PATH"]).start()
            stack.callback(self._sshd.stop)
            self._computer = set(self._sshd.processes())
            self._network = Network(self._sshd.port)
            stack.callback(self._network.stop)
            stack.push_async_callback(project.close)
            paired = await self._sshd.pair(project, port=self._network.port)
            assert paired.status == "ok", paired.text
            await project.close()
            self._daemon = psutil.Process(project.json("daemon", "status")["pid"])
            speakers = []
            for number, name in enumerate(names[:count]):
                id, on = f"c{number}", PLACES[number % len(PLACES)]
                with patch.dict(os.environ, project.daemon_env(), clear=True):
                    agent = await stack.enter_async_context(lspgate.connect(project.root, on, id))
                speakers.append(Speaker(id, on, agent, packages[name], Random(f"{self._seed}{id}")))
            yield speakers

    async def _talk(self, speaker: Speaker, goal: int) -> None:
        random, package = speaker.random, speaker.package
        while self.report.calls.total() < goal:
            if random.random() < 0.3:
                package.change(random)
                self.report.faults["files changed from outside"] += 1
            if random.random() < 1 / self._fault_every:
                self._break_something()
            move = random.random()
            if move < 0.004:
                await self._call(speaker, "conversation.end", id=speaker.id)
            elif move < 0.03:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._ask(speaker), random.random() / 20)
                    continue
                self.report.faults["calls abandoned"] += 1
            elif move < 0.1:
                file = random.choice([package.library, *package.callers])
                await self._call(speaker, "edit.before", paths=[self._show(file.path)])
                package.change(random, file)
                await self._call(speaker, "edit.after", paths=[self._show(file.path)])
            else:
                await self._ask(speaker)

    async def _ask(self, speaker: Speaker) -> None:
        """One question, held against the truth."""
        package, move = speaker.package, speaker.random.random()
        window, file = Window(package), speaker.random.choice(package.callers)
        files = package.callers if move < 0.1 else [file]
        paths = [self._show(one.path) for one in files]
        if move < 0.1:
            answer = await self._call(speaker, "check", paths=paths)
        elif move < 0.25:
            answer = await self._call(speaker, "LspHover", file_path=paths[0], line=4, character=1)
        else:
            answer = await self._call(speaker, "LspDiagnostics", file_path=paths[0])
        if answer is None:
            return
        self.report.verdicts += 1
        if "hover" in answer:
            mistakes = window.mistakes_in_hover(answer.hover)
        else:
            mistakes = window.mistakes(files, answer.diagnostics)
        self.report.problems += [f"wrong on {speaker.on}: {mistake}" for mistake in mistakes[:1]]

    async def _call(self, speaker: Speaker, name: str, **params: Any) -> Any:
        """The answer, or None for a failure."""
        report, began = self.report, time.monotonic()
        try:
            answer = await asyncio.wait_for(speaker.agent.call(name, **params), _HANG_SECONDS)
        except TimeoutError:
            report.calls["hang"] += 1
            report.problems.append(f"{name} hung on {speaker.on}")
            return None
        report.slowest = max(report.slowest, time.monotonic() - began)
        report.calls[answer.reason or answer.status] += 1
        if answer.status not in ("unknown", "refused"):
            return answer
        is_excused = answer.reason in _EXCUSES or name == "edit.after"
        if self._is_calm or not is_excused or answer.reason == "internal-error":
            report.problems.append(f"{name} on {speaker.on}: {answer.text}")
        report.excuses[f"{name} on {speaker.on}: {answer.text[:110]!r}"] += 1
        if "lspgate server reload" in answer.text:
            await self._call(speaker, "server.reload")
        return None

    def _break_something(self) -> None:
        kind = self._random.choice(["servers killed"] * 4 + ["connections cut", "sandboxes killed"])
        names = _SERVER_NAMES if kind == "servers killed" else ("bwrap",)
        with suppress(psutil.Error, IndexError):
            if kind == "connections cut":
                self._network.cut()
            else:
                self._random.choice(self._processes(names)).kill()
            self.report.faults[kind] += 1

    async def _come_to_rest(self, speakers: Sequence[Speaker]) -> None:
        """With no more faults everyone must get an answer, and then leave nothing running."""
        for speaker in speakers:  # A fault may still be on its way to the daemon.
            await self._ask(speaker)
        for speaker in speakers[: len(PLACES)]:
            await self._call(speaker, "server.reload")
        self._is_calm = True
        for speaker in speakers:
            await self._ask(speaker)
            await self._call(speaker, "conversation.end", id=speaker.id)
        await self._call(speakers[0], "server.reload")
        self._is_calm = False
        await self._expect_none(set(self._processes(_SERVER_NAMES)), "outlived its slot", 30)
        self.report.megabytes.append(self._daemon.memory_info().rss / 2**20)
        self.report.descriptors.append(self._daemon.num_fds())

    def _validate_chain(self, place: str) -> None:
        validated = self._project.cli("receipt", "validate", "--on", place)
        said = (validated.stdout + validated.stderr).strip()
        self.report.chains.append(f"{place}: {said.partition(', signed by')[0]}")
        if validated.returncode:
            self.report.problems.append(f"the chain on {place}: {said}")

    def _processes(self, names: Sequence[str] = ()) -> list[psutil.Process]:
        """Those with these names among all that the daemon started, here or over SSH."""
        self._seen = {process for process in self._seen if process.is_running()}
        self._seen.update(self._daemon.children(recursive=True), self._sshd.processes())
        self._seen -= self._computer
        found = []
        for process in sorted(self._seen, key=lambda process: process.pid):
            with suppress(psutil.Error):
                found += [process] if process.name() in names else []
        return found

    async def _expect_none(self, processes: set[psutil.Process], sin: str, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while left := [p for p in processes if p.is_running() and is_alive(p.pid)]:
            if time.monotonic() > deadline:
                self.report.problems += [f"{process} {sin}" for process in left]
                return
            await asyncio.sleep(0.05)

    def _show(self, path: Path) -> str:
        return str(path.relative_to(self._project.root))
