"""What it costs to know what a change broke, as ratios of medians from one run.

`python -m benchmarks.changes [PART ...] [--servers ...] [--files SMALL LARGE]`, after `make tools`.
Hooks and verdicts alike are `lspgate` commands that ask a warm daemon, so each time includes the
start of Python. Contenders take turns. Each change ends with a stop, so that no work in the
background runs into the next measurement.

hooks     Each round puts a statement into an annotated function of a file not edited before: in
          one copy of the project between two hooks, in another ahead of `lspgate check FILE`.
          A second stop has nothing left to check. The checker's command runs last, three times.
breaking  A function that other files call is renamed or gains a parameter. The time is that of the
          after-tool hook, with no deadline, and the stop.
size      Both hooks of an edit, a new file and a move, in trees of modules that import a neighbour.
          The server is the tests' scripted one, which costs next to nothing at any size.
growth    The CPU of the daemon and its git commands, without ty's, for a change of N lines or
          folders around old errors. The ratio is per line or folder, so linear growth gives 1.
"""

import argparse
import ast
import json
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks.corpora import RICH, RXJS, breaking_edits
from benchmarks.inner_loop import TS5, Row, checked, ratio
from benchmarks.stage import interleaved, timed, workspace
from support.scripted import Scripted
from support.toolchain import copy_rich, copy_rxjs

SERVERS = {
    "ty": ("ty on rich", copy_rich, RICH, ["ty", "check"]),
    "pyright": ("pyright on rich", copy_rich, RICH, ["pyright"]),
    TS5: ("TypeScript 5 on rxjs", copy_rxjs, RXJS, ["tsc"]),
}
ROUNDS, WARM_UP, BREAKS = 30, 4, 15
COUNTS = (500, 1000, 2000)


class Session:
    """One conversation of Claude Code. `times` has the milliseconds of each hook, by name."""

    def __init__(self, project: Any, id: str = "b") -> None:
        self.project, self._id = project, id
        self.times: dict[str, list[float]] = defaultdict(list)
        self.hook("start", "SessionStart")

    def hook(self, name: str, event: str, **fields: object) -> str:
        payload = {"hook_event_name": event, "session_id": self._id, "cwd": str(self.project.root)}
        replies = []

        def run() -> None:
            argv = ("hook", "claude", "--timeout=100")
            replies.append(self.project.cli(*argv, input=json.dumps(payload | fields)).stdout)

        self.times[name].append(timed(run))
        return str(replies[0])

    def change(self, step: str | tuple[Path, str]) -> str:
        """Run a shell line or write a file between two hooks, then stop. Returns all replies."""
        tool: dict[str, object] = {"tool_use_id": str(len(self.times["before"]))}
        if isinstance(step, str):
            tool |= {"tool_name": "Bash", "tool_input": {"command": step}}
        else:
            tool |= {"tool_name": "Write", "tool_input": {"file_path": str(step[0])}}
        said = self.hook("before", "PreToolUse", **tool)
        if isinstance(step, str):
            self.project.shell("sh", "-c", step)
        else:
            step[0].write_text(step[1])
        return said + self.hook("after", "PostToolUse", **tool) + self.hook("stop", "Stop")

    def await_answer(self) -> None:
        argv = ("--conversation", self._id, "tool", "call", "edit.report", '{"wait": 600}')
        done = self.project.cli(*argv, timeout=700)
        assert done.returncode in (0, 1), done

    def harmless(self, step: str | tuple[Path, str]) -> None:
        said = self.change(step)
        assert not said, said

    def last(self, *names: str) -> float:
        return sum(self.times[name][-1] for name in names)


def with_statement(path: Path, value: str = "0") -> str | None:
    """The file with one more statement in a function, best in one that declares its type."""
    text = path.read_text()
    if path.suffix == ".ts":
        heading = r"(?m)^export function .*\): .* \{\n"
        changed, count = re.subn(heading, rf"\g<0>  void {value};\n", text, count=1)
        return changed if count else None
    functions = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef) and isinstance(node.body[-1], ast.Return)
        if len(node.body) > 1 and (node.returns or value != "0")
    ]
    if not functions:
        return None
    last, lines = min(functions, key=lambda node: not node.returns).body[-1], text.split("\n")
    lines.insert(last.lineno - 1, " " * last.col_offset + f"_probe = {value}")
    return "\n".join(lines)


def command_time(project: Any, server: str) -> float:
    """Of the checker's own command, on all of the project."""
    options = {"cwd": project.root, "env": project.env, "capture_output": True}
    return timed(lambda: subprocess.run(SERVERS[server][3], **options))


def hooks(server: str) -> Iterator[Row]:
    title, fill, corpus, _ = SERVERS[server]
    with workspace(server, fill) as ours, workspace(server, fill) as theirs:
        paths = sorted(ours.root.glob(f"{corpus.folder}/**/*.{corpus.suffix}"))
        texts = [(path, text) for path in paths if (text := with_statement(path))]
        edits = random.Random(0).sample(texts, WARM_UP + ROUNDS)
        session = Session(ours)
        together = []

        def hook(number: int) -> float:
            session.harmless(edits[number])
            together.append(session.last("after", "stop"))
            assert not session.hook("idle stop", "Stop")
            return session.last("after")

        def verdict(number: int) -> float:
            path, text = edits[number]
            name = str(path.relative_to(ours.root))
            theirs.write({name: text})
            return timed(lambda: checked(theirs, name))

        after, one_file = interleaved(ROUNDS, hook, verdict, warm_up=WARM_UP)
        [checker] = interleaved(3, lambda _: command_time(theirs, server))
    idle, before = (median(session.times[name][WARM_UP:]) for name in ("idle stop", "before"))
    yield ratio(f"{title}: hook, to one verdict", after, one_file, 1.5)
    yield ratio(f"{title}: idle stop, to before-hook", idle, before, 2)
    yield ratio(f"{title}: hook and stop, to command", median(together[WARM_UP:]), checker, 0.25)


def breaking(server: str) -> Iterator[Row | str]:
    title, fill, corpus, _ = SERVERS[server]
    with workspace(server, fill) as project:
        paths = sorted(project.root.glob(f"{corpus.folder}/**/*.{corpus.suffix}"))
        sources = {path: path.read_text() for path in paths}
        session = Session(project)
        times = []
        for path, text in breaking_edits(corpus, sources):
            if ": error: " in session.change((path, text)):
                times.append(session.last("after", "stop"))
            session.change((path, sources[path]))
            if len(times) == BREAKS:
                break
        [checker] = interleaved(3, lambda _: command_time(project, server))
    yield ratio(f"{title}: a break, to command", median(times), checker, 0.25)
    yield f"  The slowest of {len(times)} took {max(times) / checker:.2f}×."


def modules(count: int, root: Path) -> None:
    for number in range(count):
        path = root / f"package{number // 50}" / f"module{number}.py"
        path.parent.mkdir(exist_ok=True)
        neighbour = f"from . import module{number - 1}\n" if number % 5 else ""
        path.write_text(f"{neighbour}value = {number}\n")


def size(counts: list[int]) -> Iterator[Row]:
    def both_hooks(session: Session, kind: str, number: int) -> float:
        folder, name = session.project.root / "package0", f"module{number}.py"
        steps: dict[str, str | tuple[Path, str]] = {
            "An edit": (folder / name, f"value = {number}\nadded = 0\n"),
            "A new file": (folder / f"new_{name}", f"new = {number}\n"),
            "A move": f"mv package0/{name} package1/",
        }
        session.harmless(steps[kind])
        return session.last("before", "after")

    with ExitStack() as stack:
        sessions = []
        for count in counts:
            project = stack.enter_context(workspace("ty", partial(modules, count)))
            record = Scripted(project).record(id="idle", extensions=[".py"], language="python")
            project.configure(f'[languages]\npython = ["idle"]\n{record}')
            sessions.append(Session(project))
        for kind in ("An edit", "A new file", "A move"):
            contenders = (partial(both_hooks, session, kind) for session in sessions)
            small, large = interleaved(ROUNDS, *contenders, warm_up=WARM_UP)
            yield ratio(f"{kind} among {counts[1]:,} files, to {counts[0]:,}", large, small, 1.5)


def pairs(count: int, value: int) -> str:
    return "".join(f"a{n} = {value}\nb{n} = 0\n" for n in range(count)) + "old\n"


def rewrite_lines(session: Session, count: int, number: int) -> None:
    session.harmless((session.project.root / "long.py", pairs(count, number + 2)))


def move_folders(session: Session, _: int, number: int) -> None:
    session.harmless(f"mkdir d{number + 1} && mv d{number}/* d{number + 1}/")


def growth() -> Iterator[Row]:
    def long_file(count: int, root: Path) -> None:
        (root / "long.py").write_text(pairs(count, 1))

    def folders(count: int, root: Path) -> None:
        for number in range(count):
            path = root / f"d0/p{number}/m.py"
            path.parent.mkdir(parents=True)
            path.write_text(f"x = {number}\n" if number % 10 else f"old{number}\n")

    def cpu(
        fill: Callable[[int, Path], None], step: Callable[[Session, int, int], None], count: int
    ) -> float:
        with workspace("ty", partial(fill, count)) as project:
            session = Session(project)
            daemon = psutil.Process(project.json("daemon", "status")["pid"])

            def one_round(number: int) -> float:
                began = sum(daemon.cpu_times()[:4])
                step(session, count, number)
                return (sum(daemon.cpu_times()[:4]) - began) * 1000

            return interleaved(3, one_round, warm_up=1)[0]

    cases = ("changed line", long_file, rewrite_lines), ("moved folder", folders, move_folders)
    for what, fill, step in cases:
        spent = [cpu(fill, step, count) for count in COUNTS]
        measured = ", ".join(f"{ms:.0f} ms for {n:,}" for ms, n in zip(spent, COUNTS, strict=True))
        figure = spent[-1] / COUNTS[-1] / (spent[0] / COUNTS[0])
        yield Row(f"CPU per {what} at {COUNTS[-1]:,}, to {COUNTS[0]}", measured, figure, 1.5)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    parser.add_argument("--files", nargs=2, type=int, default=[2_000, 100_000])
    given = parser.parse_args()
    parts: dict[str, Iterator[Row | str]] = {
        "hooks": (row for server in given.servers for row in hooks(server)),
        "breaking": (row for server in given.servers for row in breaking(server)),
        "size": size(given.files),
        "growth": growth(),
    }
    if not parts.keys() >= set(given.parts):
        parser.error(f"The parts are: {', '.join(parts)}.")
    if min(given.files) < 100:
        parser.error("Each tree needs at least 100 files.")
    for name in given.parts or parts:
        for row in parts[name]:
            print(row, flush=True)


if __name__ == "__main__":
    main()
