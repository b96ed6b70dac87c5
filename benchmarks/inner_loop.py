"""What lspgate costs in an agent's inner loop, beside a bare LSP client in the same run."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bare import BareClient
from benchmarks.corpora import small_project
from benchmarks.stage import McpAgent, interleaved, timed, workspace
from support.toolchain import LSPGATE, copy_rich, copy_rxjs

TS5 = "typescript-language-server"
TABLE, OPERATOR = "rich/table.py", "src/internal/operators/mergeInternals.ts"
SMALL = {
    "pyright": ("pyright", "py"),
    TS5: ("TypeScript 5", "ts"),
    "ty": ("ty", "py"),
    "typescript": ("TypeScript 7", "ts"),
}


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    figure: float
    target: float
    unit: str = "×"

    def __str__(self) -> str:
        figure, target = f"{self.figure:.2f}{self.unit}", f"≤ {self.target:g}{self.unit}"
        met = "met" if self.figure <= self.target else "MISSED"
        return f"{self.work:<48} {figure:>10} {target:>9}  {met:<6}  {self.measured}"


def ratio(work: str, ours: float, baseline: float, target: float) -> Row:
    return Row(work, f"{ours:.1f} ms against {baseline:.1f} ms", ours / baseline, target)


def editing(path: Path, client: BareClient | McpAgent, line: str = "") -> Callable[[int], float]:
    """Each round adds or removes one error, and holds the verdict to that."""
    text, debt = path.read_text(), client.errors(path)
    usual = "probe: int = {}\n" if path.suffix == ".py" else "export const probe: number = {};\n"

    def one_round(number: int) -> float:
        def edit_then_ask() -> None:
            path.write_text(text + (line or usual).format(f'"{number}"' if number % 2 else number))
            assert client.errors(path) == debt + number % 2

        return timed(edit_then_ask)

    return one_round


Contender = Callable[[Path, BareClient | McpAgent], Callable[[int], float]]


def against_bare(
    server: str, fill: Callable[[Path], None], name: str, contender: Contender, rounds: int
) -> list[float]:
    with (
        workspace(server, fill) as ours,
        workspace(server, fill) as theirs,
        closing(McpAgent(ours)) as agent,
        closing(BareClient(server, theirs.root, theirs.env)) as bare,
    ):
        contenders = contender(ours.root / name, agent), contender(theirs.root / name, bare)
        return interleaved(rounds, *contenders, warm_up=rounds // 3)


def added(work: str, ours: float, baseline: float, target: float) -> Row:
    return Row(work, f"{ours:.1f} ms against {baseline:.1f} ms", ours - baseline, target, " ms")


def warm() -> Iterator[Row]:
    for server, fill, name, title in (
        ("pyright", copy_rich, TABLE, "pyright on rich"),
        (TS5, copy_rxjs, OPERATOR, "TypeScript 5 on rxjs"),
    ):
        times = against_bare(server, fill, name, editing, 60)
        yield ratio(f"Edit to verdict over MCP, {title}", times[0], times[1], 1.1)
    ours, bare = against_bare("ty", copy_rich, TABLE, editing, 60)
    yield added("Edit to verdict over MCP, ty on rich: added", ours, bare, 5)


def small() -> Iterator[Row]:
    for server, (title, suffix) in SMALL.items():
        fill = partial(small_project, suffix)
        ours, bare = against_bare(server, fill, f"m15.{suffix}", editing, 300)
        if server in ("ty", "typescript"):
            yield added(f"Edit to verdict, 30 files, {title}: added", ours, bare, 5)
        else:
            yield ratio(f"Edit to verdict, 30 files, {title}", ours, bare, 1.2)


def asking(path: Path, client: BareClient | McpAgent) -> Callable[[int], float]:
    """Each round asks at another place, so that no answer is merely remembered."""
    call = "f14(1)" + ";" * (path.suffix == ".ts")
    path.write_text(path.read_text() + f"{call}\n" * 400)
    client.errors(path)

    def ask(line: int) -> None:
        if isinstance(client, McpAgent):
            at = {"file_path": str(path), "line": line + 1, "character": 1}
            assert "m14." in client.call("LspGoToDefinition", **at)
        else:
            assert "m14." in str(client.definition(path, line, 0))

    return lambda number: timed(partial(ask, number + 2))


def definition() -> Iterator[Row]:
    for server, (title, suffix) in SMALL.items():
        fill = partial(small_project, suffix)
        ours, bare = against_bare(server, fill, f"m15.{suffix}", asking, 300)
        yield ratio(f"A warm definition, {title}", ours, bare, 1.5)


def repeat() -> Iterator[Row]:
    with workspace("ty", copy_rich) as project:
        sent = project.home / "sent"
        command = json.dumps(["sh", "-c", 'tee "$0" | ty server', str(sent)])
        project.configure(
            f'[languages]\npython = ["ty"]\n[[server]]\nid = "ty"\ncommand = {command}'
        )
        questions = [
            ["check", TABLE],
            ["outline", TABLE],
            ["symbols", "Table"],
            *([verb, TABLE, "Table"] for verb in ("hover", "definition", "references")),
        ]
        counts = []
        for _ in range(2):
            assert not any(project.json(*question)["reason"] for question in questions)
            counts.append(sent.read_bytes().count(b"Content-Length"))
        measured = f"{counts[0]} messages the first time"
        yield Row(
            "Six tools again, nothing changed: messages", measured, counts[1] - counts[0], 0, ""
        )


def commands() -> Iterator[Row]:
    with workspace("ty", copy_rich) as project:
        project.write({TABLE: (project.root / TABLE).read_text() + "# edited\n"})
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
        tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "1"}

        def run(argv: list[str], stdin: str, _: int) -> float:
            options = {"cwd": project.root, "env": project.daemon_env(), "input": stdin.encode()}
            return timed(lambda: subprocess.run(argv, capture_output=True, check=True, **options))

        hook, gate, python = interleaved(
            60,
            partial(run, [LSPGATE, "hook", "claude"], json.dumps(event | tool)),
            partial(run, [LSPGATE, "gate", "check"], ""),
            partial(run, [sys.executable, "-c", "import json, socket"], ""),
            warm_up=5,
        )
        yield ratio("A before-tool hook, against starting Python", hook, python, 1.5)
        yield ratio("A warm gate check, against starting Python", gate, python, 1.5)


def cold() -> Iterator[Row]:
    with workspace("pyright", partial(small_project, "py")) as project:

        def start_then_ask(start: Callable[[], BareClient | McpAgent], name: str) -> float:
            clients = []

            def work() -> None:
                clients.append(start())
                assert clients[0].errors(project.root / name) == 0

            took = timed(work)
            clients[0].close()
            return took

        def first(_: int) -> float:
            took = start_then_ask(partial(McpAgent, project), "m15.py")
            # Another file, so that no verdict is merely remembered.
            later.append(start_then_ask(partial(McpAgent, project), "m16.py"))
            project.cli("daemon", "stop")
            return took

        def bare(_: int) -> float:
            start = partial(BareClient, "pyright", project.root, project.env)
            return start_then_ask(start, "m15.py")

        later: list[float] = []
        ours, baseline = interleaved(9, first, bare)
        yield ratio("First verdict over MCP with no daemon, pyright", ours, baseline, 1.4)
        yield ratio("A second agent's first verdict", median(later), baseline, 0.25)


def checked(project: Any, *argv: str) -> None:
    result = project.json("check", *argv)
    assert result["status"] in ("clean", "problems"), result["text"]


def size() -> Iterator[Row]:
    def fill(count: int, root: Path) -> None:
        for number in range(count):
            path = root / f"package{number // 50}" / f"module{number}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"value = {number}\n")

    name = "package0/module0.py"
    with (
        workspace("ty", partial(fill, 20_000)) as large,
        workspace("ty", partial(fill, 2_000)) as small,
        closing(McpAgent(large)) as in_large,
        closing(McpAgent(small)) as in_small,
    ):
        contenders = editing(large.root / name, in_large), editing(small.root / name, in_small)
        ours, baseline = interleaved(300, *contenders, warm_up=50)
    yield ratio("A call among 20,000 files, against 2,000", ours, baseline, 1.2)


def folder() -> Iterator[Row]:
    with workspace("pyright", copy_rich) as project:
        console = project.root / "rich/console.py"
        text = console.read_text()

        def ours(number: int) -> float:
            # Nearly every file imports this one, so nothing can be remembered.
            console.write_text(f"{text}probe = {number}\n")
            return timed(lambda: checked(project, "."))

        def command(_: int) -> float:
            options = {"cwd": project.root, "env": project.env, "capture_output": True}
            return timed(lambda: subprocess.run(["pyright"], **options))

        warm_server, baseline = interleaved(3, ours, command, warm_up=1)
        yield ratio("All of rich, against the pyright command", warm_server, baseline, 1)


PARTS = {
    part.__name__: part for part in (warm, small, definition, repeat, commands, cold, size, folder)
}


def main(names: list[str]) -> None:
    if not PARTS.keys() >= set(names):
        sys.exit(f"The parts are: {', '.join(PARTS)}.")
    for name in names or PARTS:
        for row in PARTS[name]():
            print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
