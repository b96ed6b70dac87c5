"""The course of a run: rounds of talk and faults, each followed by a rest."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.soak import judges
from benchmarks.soak.report import Report, Rest
from benchmarks.soak.speakers import Agent, Speaker
from benchmarks.soak.stage import DISKS, SERVERS, Stage


@dataclass(frozen=True)
class Plan:
    calls: int
    rounds: int
    readers: int
    servers: Sequence[str]
    fault_every: int
    seed: int
    full_disks: bool
    upgrade: Callable[[], None] | None


class Soak:
    def __init__(self, top: Path, plan: Plan) -> None:
        self.report = Report()
        self._plan = plan
        self._stage = Stage(top, self.report)
        self._random = Random(plan.seed)
        self._speakers: list[Speaker] = []
        self._filling: asyncio.Task[None] | None = None

    async def run(self) -> None:
        plan, stage = self._plan, self._stage
        # Just too few for all, so that some are evicted.
        max_servers = (plan.readers + 1) * 2 * len(plan.servers) + 2
        async with stage.set_up(plan.servers, max_servers):
            for site in stage.sites:
                for n, kind in enumerate([Agent, *[Speaker] * plan.readers]):
                    random = Random(f"{plan.seed} {site.root.name} {n}")
                    self._speakers.append(kind(stage, site, random))
            if plan.upgrade:
                await self._upgrade(plan.upgrade)
            for agent in self._agents:
                agent.moves += agent.newer_moves
            shown = 0
            for number in range(1, plan.rounds + 1):
                # One daemon lives through the middle, so that no kill hides its growth.
                stage.may_kill_daemon = not plan.rounds * 0.3 < number < plan.rounds
                await self._talk(plan.calls * number // plan.rounds)
                await self._rest()
                print(*self.report.problems[shown:], sep="\n", file=sys.stderr)
                shown = len(self.report.problems)
            await asyncio.gather(*map(self._validate_chain, self._agents))
            stage.processes()
            stage.retire_daemon()
            stage.project.cli("daemon", "stop")
            await stage.expect_no_orphan()
        self.report.problems += judges.growth(self.report.young) + judges.growth(self.report.old)

    @property
    def _agents(self) -> list[Agent]:
        return [speaker for speaker in self._speakers if isinstance(speaker, Agent)]

    async def _upgrade(self, install: Callable[[], None]) -> None:
        """The conversations and the release's Python client live on. Its answers are not judged."""
        self._stage.is_calm = True
        await self._talk(max(self._plan.calls // 20, 100))
        await asyncio.gather(*(agent.hand_over() for agent in self._agents))
        self._stage.retire_daemon()
        install()
        self._stage.is_calm = False
        self.report.problems.clear()
        self.report.judged.clear()
        self.report.faults[f"upgrade after {self.report.calls.total():,} calls"] += 1

    async def _talk(self, goal: int) -> None:
        async def talk(speaker: Speaker) -> None:
            while self.report.calls.total() < goal:
                if speaker.random.random() < 0.2:
                    speaker.site.wild.change(speaker.random)
                    self.report.faults["files changed from outside"] += 1
                if not self._stage.is_calm and speaker.random.random() < 1 / self._plan.fault_every:
                    self._break_something()
                await speaker.move()

        self._stage.midway = 4 / self._plan.fault_every
        await asyncio.gather(*map(talk, self._speakers))
        self._stage.midway = 0
        if self._filling:
            await self._filling

    def _break_something(self) -> None:
        stage, random = self._stage, self._random
        [kind] = random.choices(["server", "sandbox", "cut", "daemon", *DISKS], [8, 2, 2, 1, 1, 1])
        if kind == "server":
            stage.kill_one("servers", SERVERS, random)
        elif kind == "sandbox":
            stage.kill_one("sandboxes", ["bwrap"], random)
        elif kind == "cut":
            stage.cut_connections()
        elif kind == "daemon":
            stage.kill_daemon()
        elif self._plan.full_disks and (not self._filling or self._filling.done()):
            if self._filling:
                self._filling.result()
            self._filling = asyncio.create_task(stage.fill(kind, random))

    async def _rest(self) -> None:
        """With no more faults every move must get a definite answer, and leave nothing running."""
        stage, speakers, agents = self._stage, self._speakers, self._agents
        stage.kill_daemon()
        # A fault may still be on its way to the daemon. The client may be older than the hooks.
        await agents[0].ask()
        await asyncio.gather(*(agent.stop() for agent in agents))
        await asyncio.gather(*(agent.call("server.reload") for agent in agents))
        stage.is_calm = True
        await asyncio.gather(*(speaker.each_move() for speaker in speakers))
        await asyncio.gather(*(speaker.end() for speaker in speakers))
        await asyncio.gather(*(agent.call("server.reload") for agent in agents))
        stage.is_calm = False
        await stage.expect_no_orphan(SERVERS)
        if self._plan.rounds > 1:
            await asyncio.sleep(8)  # Until idle databases have been closed.
        daemon = stage.daemon()
        assert daemon, "the daemon has died"
        calls, megabytes = self.report.calls.total(), daemon.memory_info().rss / 2**20
        rests = self.report.young if stage.may_kill_daemon else self.report.old
        rests.append(Rest(calls, megabytes, daemon.num_fds(), stage.stored()))
        print(rests[-1].describe("young" if stage.may_kill_daemon else "old"), flush=True)

    async def _validate_chain(self, speaker: Speaker) -> None:
        self._stage.is_calm = True
        answer = await speaker.call("receipt.validate")
        self.report.chains.append(answer.text.partition(", signed by")[0])
        if not answer.get("valid"):
            self.report.problems.append(f"the chain of {speaker.site.root.name}: {answer.text}")
