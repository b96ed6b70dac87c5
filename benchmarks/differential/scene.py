"""One sequence's workspaces and agents. Whatever lspgate says here is judged at once."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from benchmarks.differential import judge, trees
from benchmarks.differential.checkers import Checker
from benchmarks.differential.oracle import Due, History, Key
from benchmarks.differential.trees import Tree
from lspgate_agents.instructions import AT_START
from support.agents import Player
from support.project import PATIENCE, until


@dataclass
class Workspace:
    root: Path
    history: History
    head: Tree


@dataclass
class Agent:
    name: str
    player: Any
    home: Workspace
    parent: "Agent | None" = None
    has_ended: bool = False
    refused_for: set[Key] = field(default_factory=set)
    late: Due = field(default_factory=Due)
    """What it could not be told in time, and may hear with any later hook."""

    @property
    def fields(self) -> dict[str, str]:
        return {"agent_id": self.name, "agent_type": "general-purpose"} if self.parent else {}


class Scene:
    """With `has_daemon` each hook is a process of its own, which talks to a real daemon."""

    def __init__(
        self, project: Any, checker: Checker, has_daemon: bool, has_cookies: bool = False
    ) -> None:
        self.project, self.checker = project, checker
        self._halts = getattr(checker.server.language, "halts", False)
        self.judge = judge.Judge(self._halts)
        self.story: list[str] = []
        self.workspaces: list[Workspace] = []
        self.agents: dict[str, Agent] = {}
        self._has_daemon, self._has_cookies = has_daemon, has_cookies
        self._stamps: set[tuple[str, int]] = set()
        self._env = {**project.env, "GIT_OPTIONAL_LOCKS": "0"}

    def add_workspace(self, root: Path) -> Workspace:
        self.check_untouched()
        history = History(self.checker.errors, trees.read(root), self._halts)
        self.workspaces.append(Workspace(root, history, self.commit(root, "HEAD")))
        self._stamps = self._stamp()
        return self.workspaces[-1]

    async def agent(self, name: str, program: str, home: Workspace) -> Agent:
        if name not in self.agents:
            player = Player(self.project, program, name, cli=self._has_daemon)
            player.cwd = home.root
            self.agents[name] = Agent(name, player, home)
            await self.hook(self.agents[name], "start", source="startup")
        return self.agents[name]

    def commit(self, root: Path, name: str) -> Tree:
        return trees.of_commit(root, name, self._env)

    def ask(self, root: Path, command: str) -> str:
        """The output of a command that writes nothing in a workspace."""
        done = self._run(root, command)
        assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout.strip()

    def run(self, root: Path, command: str) -> bool:
        with self._acting():
            succeeded = self._run(root, command).returncode == 0
        self.say(f"$ {command}{'' if succeeded else '  (fails)'}")
        return succeeded

    def write(self, root: Path, old: Tree, new: Tree) -> None:
        with self._acting():
            trees.write(root, trees.difference(old, new))
        self.say(*trees.describe(old, new))

    def say(self, *lines: str) -> None:
        self.story += [f"    {line}" for line in lines]

    async def hook(self, agent: Agent, phase: str, **fields: Any) -> Any:
        agent.home.history.starts.setdefault(agent.name, agent.home.history.now)
        heard = await agent.player.send(phase, **agent.fields, **fields)
        if phase == "start" and heard.text == AT_START and not heard.notice:
            return heard
        if heard or phase not in ("start", "before"):
            said = [*heard.text.splitlines(), *(f"({n})" for n in heard.notice.splitlines())]
            verb = "refused" if heard.denied else "" if said else "silent"
            self.say(f"{agent.name}'s {phase} hook: {verb}", *(f"  | {line}" for line in said))
        if heard and phase in ("start", "before"):
            self.judge.fail(judge.HOOK, f"the {phase} hook had something to say")
        named = [each for each in judge.named_in(heard.text) if each[2]]
        if len(named) > len(set(named)) and len(self.workspaces) < 2:
            self.judge.fail(judge.HOOK, f"the {phase} hook names an error twice")
        return heard

    async def after(self, agent: Agent, tool: Any, due: Due, failed: bool = False) -> None:
        heard = await self.hook(agent, "failed" if failed else "after", **tool, tool_response={})
        allowed = due | Due(may=agent.late.may)
        text = heard.text.partition("lspgate, at your last stop:")[0]  # That was judged then.
        present = self._present(agent) if due.may or judge.named_in(text) else {}
        if not self.judge.report(text, allowed, present):
            agent.late |= due

    async def stop(self, agent: Agent) -> None:
        helpers = [other for other in self.agents.values() if other.parent is agent]
        running = [{"id": h.name, "type": "subagent"} for h in helpers if not h.has_ended]
        fields: dict[str, Any] = {"hook_event_name": "SubagentStop"} if agent.parent else {}
        if agent.player.agent == "claude":
            fields["background_tasks"] = [{**task, "status": "running"} for task in running]
        heard = await self.hook(agent, "stop", stop_hook_active=False, **fields)
        due, blurred = Due(), set[Key]()
        for workspace in self._visited(agent):
            own, unsure = workspace.history.own(
                agent.name, [h.name for h in helpers if h.has_ended]
            )
            due, blurred = due | own, blurred | unsure
        # A stop is refused once for a set of errors. After that the person is told instead.
        agent.refused_for |= due.may if heard.denied else set()
        is_repeat = "of its own" in heard.notice
        if is_repeat and not due.must - blurred <= agent.refused_for:
            self.judge.fail(judge.STOP, "it passes with errors that no stop was refused for")
        listing = judge.without_shared(f"{heard.text}\n{heard.notice if is_repeat else ''}")
        named = judge.named_in(listing) if heard.denied or is_repeat else None
        if named and judge.is_cut_short(listing):
            named = await self._own(agent)
        if named is not None and due.may:
            due = Due(due.must - blurred, due.may | agent.late.may)
        self.judge.stop(named, heard.notice, due, self._present(agent))
        if agent.parent:
            if heard.denied:
                await self.hook(agent, "stop", stop_hook_active=True, **fields)
            agent.has_ended = True

    async def gate(self, workspace: Workspace, base: str | None) -> None:
        root, history, start = workspace.root, workspace.history, workspace.head
        if base:
            start = self.commit(root, self.ask(root, f"git merge-base HEAD {base}"))
        answer = await self.call("gate.check", root, None, **({"base": base} if base else {}))
        self.say(f"gate check in {root.name} against {base or 'HEAD'}:")
        self.say(*(f"  | {line}" for line in answer["text"].splitlines()))
        present = {root: history.errors(history.now)}
        self.judge.gate(answer, history.since(start), present)

    async def kill_daemon(self) -> None:
        self.judge.is_disturbed = True
        if self._has_daemon:
            daemon = psutil.Process(self.project.json("daemon", "status")["pid"])
            daemon.send_signal(signal.SIGKILL)
            await until(lambda: _is_gone(daemon))
        else:
            await self.project.close()
        fault = "daemons killed" if self._has_daemon else "restarts"
        self.judge.score.counts[fault] += 1
        self.say("the daemon is killed" if self._has_daemon else "the host is restarted")

    def check_untouched(self) -> None:
        stamps, self._stamps = self._stamps, self._stamp()
        if touched := sorted({path for path, _ in stamps ^ self._stamps}):
            names = [os.path.relpath(path, self.project.root) for path in touched]
            self.judge.fail(judge.WRITE, ", ".join(names[:6]))

    async def _own(self, agent: Agent) -> list[judge.Named]:
        """All of them, where the stop's text has room for only some."""
        named, params = [], {"wait": PATIENCE, "here": True}
        whose = {"agent": agent.name} if agent.parent else {}
        for workspace in self._visited(agent):
            news = await self.call(
                "edit.report", workspace.root, agent.player.id, **params, **whose
            )
            own = judge.named_by(news.get("own", ()))
            named += [(str(workspace.root / path), line, code) for path, line, code in own]
        return named

    async def call(self, name: str, root: Path, conversation: str | None, **params: Any) -> Any:
        if self._has_daemon:
            flags = ["--json", *([f"--conversation={conversation}"] if conversation else [])]
            done = self.project.cli(*flags, "tool", "call", name, json.dumps(params), cwd=root)
            return json.loads(done.stdout)
        where = {"workspace": str(root), "directory": str(root), "conversation": conversation}
        return (await self.project.call(name, self.project.caller(**where), **params)).to_json()

    def _visited(self, agent: Agent) -> list[Workspace]:
        return [one for one in self.workspaces if agent.name in one.history.starts]

    def _present(self, agent: Agent) -> judge.Present:
        return {one.root: one.history.present() for one in self._visited(agent)}

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Whatever is written outside of this is lspgate's doing."""
        self.check_untouched()
        yield
        self._stamps = self._stamp()

    def _stamp(self) -> set[tuple[str, int]]:
        roots = [workspace.root for workspace in self.workspaces]
        # A cookie moves its folder's time.
        moved = {str(root / name) for root in roots for name in ("", ".git") if self._has_cookies}
        return {stamp for root in roots for stamp in trees.stamps(root) if stamp[0] not in moved}

    def _run(self, root: Path, command: str) -> subprocess.CompletedProcess[str]:
        argv = ("sh", "-c", command)
        return subprocess.run(argv, cwd=root, env=self._env, capture_output=True, text=True)


def _is_gone(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
