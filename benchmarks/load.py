"""lspgate just after its start, in a large project, with many agents, and while it is busy.

`python -m benchmarks.load [PART ...] [--servers ...]`, after `make tools`.

first     A new daemon gets the start hook and, 10 s later, an edit. A daemon that has reviewed
          others gets the same one. The edits add an error in a function, or break its callers.
large     Edits in a source distribution, each until the stop has its answer. Two in three change a
          function's body, and the others break its callers. LangChain declares types, Django none.
agents    Fifty MCP clients in one checkout, of which eight edit and ask without a pause.
beside    Definitions are asked while another conversation checks all of the project, and without.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import psutil

from benchmarks.changes import SERVERS, Session, command_time, with_statement
from benchmarks.corpora import RICH, Corpus, breaking_edits
from benchmarks.inner_loop import Row, editing, ratio
from benchmarks.stage import McpAgent, timed, workspace
from support.toolchain import LSPGATE, copy_rich

Edit = tuple[Path, str]
_PAUSE_SECONDS = 10
_FIRST_ROUNDS = 5
_UNKNOWN = "unknown, not clear"
_LARGE = ("langchain-community==0.3.27", "django==5.2.1")
_AGENTS, _BUSY = 50, 8


def sources_of(project: Any, corpus: Corpus) -> dict[Path, str]:
    paths = sorted(project.root.glob(f"{corpus.folder}/**/*.{corpus.suffix}"))
    return {path: path.read_text() for path in paths}


def mistakes(sources: dict[Path, str]) -> Iterator[Edit]:
    for path in random.Random(0).sample(list(sources), len(sources)):
        if text := with_statement(path, "missing_name"):
            yield path, text


def tried(session: Session, edit: Edit, *hooks: str) -> float | None:
    """The time of these hooks, if the edit brought an error. It is then taken back."""
    before = edit[0].read_text()
    said, took = session.change(edit), session.last(*hooks)
    assert _UNKNOWN not in said and "is pending" not in said, said
    session.change((edit[0], before))
    return took if ": error: " in said else None


def first(server: str) -> Iterator[Row]:
    title, fill, corpus, _ = SERVERS[server]
    with workspace(server, fill) as old, workspace(server, fill) as new:
        warm, sources = Session(old), sources_of(old, corpus)
        kinds = {"a mistake": mistakes(sources), "a break": breaking_edits(corpus, sources)}
        for edits in kinds.values():
            for edit in itertools.islice(edits, 3):
                tried(warm, edit)
        for kind, edits in kinds.items():
            pairs: list[tuple[float, float]] = []
            for path, text in edits:
                if usual := tried(warm, (path, text), "after"):
                    session = Session(new, f"{kind} {len(pairs)}")
                    time.sleep(_PAUSE_SECONDS)
                    took = tried(session, (new.root / path.relative_to(old.root), text), "after")
                    assert took
                    new.cli("daemon", "stop")
                    pairs.append((took, usual))
                if len(pairs) == _FIRST_ROUNDS:
                    break
            took, usual = sorted(pairs, key=lambda pair: pair[0] / pair[1])[len(pairs) // 2]
            yield ratio(f"{title}: first report of {kind}", took, usual, 1.5)


def fetch(release: str, root: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", scratch]
        subprocess.run([*pip, f"--no-binary={release.partition('=')[0]}", release], check=True)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        for path in next(Path(scratch).glob("*/")).iterdir():
            path.rename(root / path.name)


def large(server: str, release: str, rounds: int) -> Iterator[Row | str]:
    if SERVERS[server][2].suffix != "py":
        return
    corpus = replace(RICH, folder=release.partition("=")[0].replace("-", "_"))
    with workspace(server, partial(fetch, release)) as project:
        sources = sources_of(project, corpus)
        count, whole = len([*project.root.rglob("*.py")]), command_time(project, server)
        session, times = Session(project), []
        inside, breaks = mistakes(sources), breaking_edits(corpus, sources)
        for edits in itertools.islice(itertools.cycle([inside, inside, breaks]), rounds):
            path, text = next(edits)
            said = session.change((path, text))
            times.append(session.last("after", "stop"))
            # Past the stop's own wait, the answer is what `edit.report` waits for.
            times[-1] += timed(session.await_answer) if _UNKNOWN in said else 0
            session.change((path, sources[path]))
            session.await_answer()
            print(f"  {path.name}: {times[-1]:.0f} ms", file=sys.stderr)
    yield ratio(f"{server}, {release}, {count:,} files", median(times), whole, 0.1)
    yield f"  The slowest of {len(times)} took {max(times) / whole:.2f}×."


def agents() -> Iterator[Row]:
    with workspace("pyright", copy_rich) as project, ExitStack() as stack:
        files = sorted(project.root.glob("rich/[a-z]*.py"))

        def work(number: int) -> None:
            one_round = editing(files[number], clients[number])
            for count in range(20):
                one_round(count)

        def megabytes(pid: int) -> float:
            return psutil.Process(pid).memory_info().rss / 1e6

        clients = [stack.enter_context(closing(McpAgent(project)))]
        work(0)
        session = Session(project)
        assert tried(session, next(mistakes({files[1]: "", files[2]: ""})), "after")
        daemon = project.json("daemon", "status")["pid"]
        yield Row("One agent, hooks and MCP: the daemon", "resident", megabytes(daemon), 80, " MB")
        clients += [stack.enter_context(closing(McpAgent(project))) for _ in range(_AGENTS - 1)]
        for client, file in zip(clients, files, strict=False):
            client.errors(file)
        with ThreadPoolExecutor(_BUSY) as pool:
            [*pool.map(work, range(1, _BUSY + 1))]
        servers = len(project.json("daemon", "status")["servers"])
        each = mean(megabytes(client.process.pid) for client in clients)
        yield Row("Fifty agents: servers", "", servers, 1, "")
        yield Row("Fifty agents: memory of each", "resident", each, 12, " MB")
        yield Row("Fifty agents: memory of the daemon", "resident", megabytes(daemon), 150, " MB")


def beside(server: str) -> Iterator[Row]:
    title, fill, corpus, _ = SERVERS[server]
    with workspace(server, fill) as project, closing(McpAgent(project)) as agent:
        sources, dice = sources_of(project, corpus), random.Random(0)
        hub, names = project.root / corpus.hub, [*corpus.calls(sources)]
        dice.shuffle(names)
        places = itertools.cycle(names)

        def ask() -> float:
            path, line, column = next(places)
            at = {"file_path": str(path), "line": line, "character": column}
            time.sleep(dice.random() / 50)  # Or questions in a row would keep the server.
            return timed(partial(agent.call, "LspGoToDefinition", **at))

        idle: list[float] = []
        busy: list[float] = []
        for number in range(8):
            # Nearly every file imports this one, so nothing can be remembered.
            hub.write_text(sources[hub] + corpus.statement.format(number))
            options = {"cwd": project.root, "env": project.daemon_env(), "stdout": -3}
            with subprocess.Popen([LSPGATE, "check", "."], **options) as check:
                during = [ask() for _ in iter(lambda: check.poll() is None, False)]
            assert check.returncode in (0, 1)
            hub.write_text(sources[hub] + corpus.statement.format(-number))
            after = [ask() for _ in during]
            busy += during if number else []
            idle += after if number else []
    yield ratio(f"{title}: a question beside a check", median(busy), median(idle), 2)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    parser.add_argument("--releases", nargs="+", default=_LARGE, help="for `large`: NAME==VERSION")
    parser.add_argument("--edits", type=int, default=21, help="for `large`")
    given = parser.parse_args()
    parts: dict[str, Iterator[Row | str]] = {
        "first": (row for server in given.servers for row in first(server)),
        "large": (
            row
            for release, server in itertools.product(given.releases, given.servers)
            for row in large(server, release, given.edits)
        ),
        "agents": agents(),
        "beside": (row for server in given.servers for row in beside(server)),
    }
    if not parts.keys() >= set(given.parts):
        parser.error(f"The parts are: {', '.join(parts)}.")
    for name in given.parts or parts:
        for row in parts[name]:
            print(row, flush=True)


if __name__ == "__main__":
    main()
