"""The conversations: readers that ask about any file, and agents that edit their own."""

import asyncio
import itertools
import json
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from random import Random
from subprocess import PIPE
from typing import Any, TypeVar

from benchmarks.soak import judges
from benchmarks.soak.stage import Site, Stage
from benchmarks.soak.truth import ABSENT, CLEAN, Error, File, Window, stamps
from lspgate.client.launch import Address
from lspgate.client.link import greeting
from lspgate.client.python import Agent as Client
from support.agents import EVENTS, Heard, hear
from support.toolchain import LSPGATE

T = TypeVar("T")

_HANG_SECONDS = 180
_EXCUSES = ("server-error", "unavailable", "no-response", "incomplete")
_LOST = "lspgate could not check:"
_numbers = itertools.count()


class Speaker:
    def __init__(self, stage: Stage, site: Site, random: Random) -> None:
        self.stage, self.site, self.random = stage, site, random
        self._report = stage.report
        self._env = {**stage.project.daemon_env(), "LSPGATE_ON": site.on}
        self.id = f"c{next(_numbers)}"
        self._trail: deque[str] = deque(maxlen=14)
        """What it last did and heard, which explains a mistake."""

    async def move(self) -> None:
        move = self.random.random()
        if move < 0.004:
            await self.end()
        elif move < 0.03:
            try:
                await asyncio.wait_for(self.ask(), self.random.random() / 20)
            except TimeoutError:
                self._report.faults["calls abandoned"] += 1
        else:
            await self.ask()

    async def each_move(self) -> None:
        await self.ask()

    async def end(self) -> None:
        await self.call("conversation.end", id=self.id)

    async def ask(self) -> None:
        """One question, held against the versions that were on disk meanwhile."""
        package, move = self.random.choice([self.site.own, self.site.wild]), self.random.random()
        window = Window(package)
        files = package.callers if move < 0.1 else [self.random.choice(package.callers)]
        paths = [file.path.name for file in files]
        if move < 0.1:
            answer = await self.call("check", paths=paths)
        elif move < 0.25:
            answer = await self.call("LspHover", file_path=paths[0], line=4, character=1)
        else:
            answer = await self.call("LspDiagnostics", file_path=paths[0])
        if "hover" in answer:
            self._judge("hovers", window.mistakes_in_hover(answer.hover), answer.text)
        elif not _failed(answer):
            self._judge("verdicts", window.mistakes(files, answer.diagnostics), answer.text)

    async def call(self, name: str, **params: Any) -> Any:
        hello = greeting(workspace=str(self.site.root), on=None, conversation=self.id)
        hello |= {"env": self._env, "token": None, "timeout": None}
        client, began = Client(Address(self._env["LSPGATE_STATE"]), hello), time.monotonic()
        answer = await self._timed(name, client.call(name, **params))
        self._report.calls[answer.reason or answer.status] += 1
        is_excused = answer.reason in _EXCUSES or answer.get("refusal") == "incomplete"
        is_excused |= self.stage.full_at > began - 5 and _is_of_a_full_disk(answer.text)
        await self._heard(name, answer.text, _failed(answer), is_excused)
        return answer

    async def _timed(self, name: str, work: Awaitable[T]) -> T:
        began = time.monotonic()
        try:
            answer = await asyncio.wait_for(work, _HANG_SECONDS)
        except TimeoutError:
            raise SystemExit(f"{name} hung in {self.site.root.name}") from None
        self._report.slowest = max(self._report.slowest, time.monotonic() - began)
        return answer

    async def _heard(self, name: str, text: str, has_failed: bool, is_excused: bool = True) -> None:
        self._trail.append(f"{self._report.calls.total()} {self.id} {name}: {text[:260]!r}")
        if judges.is_own_fault(text) or (has_failed and (self.stage.is_calm or not is_excused)):
            self._report.problems.append(f"{name} failed in {self.site.root.name}: {text}")
        if has_failed:
            self._report.excuses[f"{name} in {self.site.root.name}: {text[:200]!r}"] += 1
        if "lspgate server reload" in text:
            await self.call("server.reload")

    def _judge(self, kind: str, mistakes: Sequence[str], text: str, counts: bool = True) -> None:
        self._report.judged[kind] += counts
        where = f"{self.site.root.name}, {self.id}"
        for mistake in mistakes[:1]:
            lines = [f"{kind} in {where}: {mistake}", *self._trail, text]
            self._report.problems.append("\n".join(lines))


class Agent(Speaker):
    """Claude Code, through its real hooks. A person edits its other files between its tools."""

    def __init__(self, stage: Stage, site: Site, random: Random) -> None:
        super().__init__(stage, site, random)
        self._package = site.own
        self._files, self._persons = site.own.files[:3], site.own.files[3:]
        self._settled: set[Error] = set()
        """Its errors as of the last report that left nothing for later."""
        self._heard_of: set[Error] = set()
        self._warned: set[Error] = set()
        self._unseen: set[Error] = set()
        """From edits whose two hooks both said that they failed, or that the release missed."""
        self._mended: set[Error] = set()
        """Earlier conversations' errors. A first edit with no before-hook starts from them."""
        self._is_met = False
        self.moves: list[Callable[[], Awaitable[None]]] = [self.write, self.write, self.stop]
        self.newer_moves = [self.what_if, self.rename, self.replace]

    @property
    def _own(self) -> set[Error]:
        return {error for file in self._files for error in self._package.errors_from(file)}

    async def move(self) -> None:
        if self.random.random() < 0.2:
            file = self.random.choice(self._persons)
            self._package.save(file, file.toggled(), self.random)
        if self.random.random() < 0.03:
            await self.begin_anew()
        await self.random.choice(self.moves)()

    async def each_move(self) -> None:
        await self.begin_anew()
        for move in sorted(set(self.moves), key=lambda move: (move == self.stop, move.__name__)):
            await move()

    async def begin_anew(self) -> None:
        """The person mends what the last conversation left."""
        await self.end()
        self._mended |= self._own | self._settled
        for file in self._files:
            self._package.save(file, CLEAN, self.random)
        self.id, self._settled, self._warned = f"c{next(_numbers)}", set(), set()
        self._unseen, self._is_met = set(), False

    async def write(self) -> None:
        file = self.random.choice(self._files)
        tool = {"tool_name": "Write", "tool_use_id": f"t{next(_numbers)}"}
        given = {**tool, "tool_input": {"file_path": str(file.path)}}
        is_denied, text = await self._hook("before", **given)
        self._judge("gates", ["denied"] * is_denied, text, not judges.is_in_doubt(text))
        if not (is_unseen := judges.is_in_doubt(text)):
            self._is_met = True
            self._mended = _apart(self._mended, self._package.errors_from(file, next(stamps)))
        elif not self._is_met:
            self._settled |= self._mended
            self._unseen |= self._mended
        self._package.save(file, file.toggled(), self.random)
        self._trail.append(f"wrote {file.stamp} to {file.path.name}")
        _, text = await self._hook("after", **given, tool_response={})
        if is_unseen and _LOST in text:
            self._unseen |= self._package.errors_from(file)
        mistakes = judges.report(text, self._own, _apart(self._own - self._heard_of, self._settled))
        self._judge("after-edit reports", mistakes, text, not judges.is_in_doubt(text))
        self._note(text)

    async def stop(self) -> None:
        is_refused, text = await self._hook("stop", stop_hook_active=False)
        due = _apart(self._own, self._unseen)
        mistakes = judges.stop(text, is_refused, self._own, due, self._warned)
        self._judge("stops", mistakes, text, not judges.is_in_doubt(text))
        self._warned |= self._own
        self._note(text)

    async def hand_over(self) -> None:
        """Before an upgrade. What the release holds against a stop must be held afterwards."""
        _, text = await self._hook("stop", stop_hook_active=False)
        self._unseen, self._warned = self._own - judges.listed(text), self._warned | self._own
        self._heard_of, self._settled = self._own, self._own

    async def what_if(self) -> None:
        package, file = self._package, self.random.choice(self._package.files)
        stamp = file.toggled()
        content = package.text(file, stamp)
        answer = await self.call("LspDiagnostics", file_path=file.path.name, content=content)
        new, gone = package.errors_from(file, stamp), package.errors_from(file)
        mistakes = judges.change(answer, new, gone, not _failed(answer))
        mistakes += judges.disk(package.on_disk(), package.expected())
        self._judge("what-ifs", mistakes, answer.text, not _failed(answer))

    async def rename(self) -> None:
        name = f"own_{next(stamps)}"
        await self._edit(self._package.library.stamp, name, kind="rename", new_name=name)

    async def replace(self) -> None:
        package, stamp = self._package, self._package.library.toggled()
        content = package.text(package.library, stamp).splitlines()[-1]
        await self._edit(stamp, package.name, kind="replace", content=content)

    async def _edit(self, stamp: int, name: str, **params: str) -> None:
        package, library = self._package, self._package.library
        before, after = package.expected(), package.expected(stamp, name)
        old, new = package.errors_from(library), package.errors_from(library, stamp)
        library.may_become(stamp if name == package.name else ABSENT)
        strike = asyncio.create_task(self._strike_midway(library))
        answer = await self.call("LspEdit", symbol=package.name, **params)
        strike.cancel()
        allowed = [after]
        if _failed(answer):  # Only an answer that was lost leaves it open.
            allowed = [before, after] if answer.reason == "unavailable" else [before]
            await self._recover()
        found = package.on_disk()
        mistakes = judges.change(answer, new - old, old - new, answer.get("checked", False))
        mistakes += judges.disk(found, *allowed)
        mistakes += [f"{path} is left" for path in self.site.root.glob(".lspgate-*")]
        self._judge(f"{params['kind']}s", mistakes, answer.text, not _failed(answer))
        self._report.judged["failed edits, by their bytes"] += _failed(answer)
        package.name = name if found == after else package.name
        library.became(stamp if found == after else library.stamp)
        self._heard_of |= new
        is_told = answer.get("checked", False) and found == after
        self._settled = self._settled - old | new if is_told else self._settled | old | new

    async def _strike_midway(self, library: File) -> None:
        """Now and then, once the first file is written."""
        if not self.stage.is_calm and self.random.random() < self.stage.midway:
            before = self._package.on_disk()
            while self._package.on_disk() == before:
                await asyncio.sleep(0.001)
            self._report.faults["of all these, amid an edit"] += 1
            self.stage.kill_daemon() if self.stage.may_kill_daemon else self.stage.cut_connections()

    async def _recover(self) -> None:
        """The next call that gets through undoes a half-made edit."""
        deadline = time.monotonic() + _HANG_SECONDS
        while time.monotonic() < deadline:
            answer = await self.call("LspDiagnostics", file_path=self._persons[0].path.name)
            if not (_failed(answer) or judges.is_in_doubt(answer.text)):
                return
            await asyncio.sleep(0.2)

    def _note(self, text: str) -> None:
        # A reply that was lost may have held a report, which then only the stop makes up for.
        is_lost = _LOST in text
        self._heard_of = (self._heard_of | judges.listed(text)) & self._own
        self._heard_of |= self._own if is_lost else set()
        self._settled = self._own | (self._settled if judges.is_in_doubt(text) else set())

    async def _hook(self, phase: str, **fields: object) -> tuple[bool, str]:
        """Whether it denies, and what the model and the person read."""
        root, event = self.site.root, EVENTS["claude"][phase]
        payload = {"hook_event_name": event, "session_id": self.id, "cwd": str(root), **fields}
        patience = ["--timeout", "60"] if self.stage.is_calm else []
        pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        hook = await asyncio.create_subprocess_exec(
            LSPGATE, "hook", "claude", *patience, cwd=root, env=self._env, **pipes
        )
        replied = self._timed(event, hook.communicate(json.dumps(payload).encode()))
        if not self.stage.is_calm and self.random.random() < self.stage.midway:
            # As when the person interrupts the agent: at once, or while the daemon is at work.
            work = asyncio.ensure_future(replied)
            await asyncio.wait([work], timeout=self.random.choice([0, self.random.random()]))
            with suppress(ProcessLookupError):
                hook.kill()
            await work
            self._report.faults["hooks killed"] += 1
            heard = Heard(False, f"{_LOST} The hook was killed.", "")
        else:
            out, err = await replied
            heard = hear("claude", phase, out.decode(), err.decode(), hook.returncode)
        text = f"{heard.text}\n{heard.notice}".strip()
        self._report.calls["hook in doubt" if judges.is_in_doubt(text) else "hook"] += 1
        await self._heard(event, text, judges.is_in_doubt(text))
        return heard.denied, text


def _apart(errors: set[Error], others: set[Error]) -> set[Error]:
    """Those on other lines, since a second error on one line may pass as the first."""
    lines = {error[:2] for error in others}
    return {error for error in errors if error[:2] not in lines}


def _failed(answer: Any) -> bool:
    return answer.status in ("unknown", "refused")


def _is_of_a_full_disk(text: str) -> bool:
    """SQLite and dash's `printf` can both call it an I/O error."""
    return any(words in text for words in ("No space left", "disk is full", "I/O error"))
