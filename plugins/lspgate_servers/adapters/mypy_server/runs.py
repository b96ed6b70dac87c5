"""One run of mypy: in the daemon's engine, or as the command would do it."""

from __future__ import annotations

import os
import pickle
import sqlite3
import subprocess
import sys
from dataclasses import dataclass

from mypy import build, dmypy_server
from mypy.errors import CompileError
from mypy.modulefinder import BuildSource
from mypy.options import Options

from .files import Files
from .project import NoVerdict, load

_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import child; child()"


@dataclass
class Outcome:
    lines: list[str]
    judged: dict[str, str | None] | None
    """The hash of each file whose errors count. None where an error stopped the run."""


class Daemon:
    def __init__(self, flags: list[str], files: Files) -> None:
        self._files = files
        self._options = load(flags, files).options
        options = load(flags, files).options
        # The daemon knows no `silent`. That differs from `normal` only in whose errors count.
        if options.follow_imports == "silent":
            options.follow_imports = "normal"
        partial_types = options.local_partial_types
        self._server = dmypy_server.Server(options, os.path.join(options.cache_dir, "unused"))
        options.local_partial_types = partial_types
        self._server.fscache = files

    def run(self, sources: list[BuildSource]) -> Outcome:
        reply = self._server.check(list(sources), False, False, 80)
        lines = (reply["out"] + reply["err"]).splitlines()
        engine = self._server.fine_grained_manager
        if engine is None or engine.blocking_error:
            return Outcome(lines, None)
        return Outcome(lines, _judged(engine.graph, sources, self._options, self._files))


def run_once(flags: list[str], files: Files, number: int) -> Outcome:
    """In a process of its own, because a build resets what the daemon keeps in globals."""
    task = pickle.dumps((flags, files.texts, files.changes, number))
    done = subprocess.run(
        [sys.executable, "-c", _CHILD, *sys.path], input=task, capture_output=True
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        print(said, file=sys.stderr)
        last = said.rpartition("\n")[2][:300]
        raise NoVerdict(f"mypy crashed: {last}\nSee `lspgate server logs mypy`.")
    outcome: Outcome = pickle.loads(done.stdout)
    return outcome


def child() -> None:
    output, files = take_stdout(), Files()
    flags, files.texts, files.changes, number = pickle.load(sys.stdin.buffer)
    sys.dont_write_bytecode = True
    sys.setrecursionlimit(2**14)
    project = load(flags, files)
    options, sources = project.options, project.runs[number]
    options.cache_dir = os.path.join(options.cache_dir, f"run{number}")
    options.raise_exceptions = True
    os.makedirs(options.cache_dir, exist_ok=True)
    # An editor's server has the same cache.
    lock = sqlite3.connect(os.path.join(options.cache_dir, "lock"), timeout=3600)
    lock.execute("begin exclusive")
    try:
        result = build.build(sources, options, fscache=files)
        outcome = Outcome(result.errors, _judged(result.graph, sources, options, files))
    except CompileError as error:
        outcome = Outcome(error.messages, None)
    with os.fdopen(output, "wb") as stream:
        pickle.dump(outcome, stream)
    os._exit(0)  # Freeing a build takes long.


def take_stdout() -> int:
    """What mypy or its plugins print goes to the log from now on."""
    output = os.dup(1)
    os.dup2(2, 1)
    return output


def _judged(
    graph: build.Graph, sources: list[BuildSource], options: Options, files: Files
) -> dict[str, str | None]:
    named = {source.module for source in sources}
    return {
        files.key(state.path): state.source_hash or state.meta_source_hash
        for module, state in graph.items()
        if state.path and not state.ignore_all
        if module in named or options.clone_for_module(module).follow_imports != "silent"
    }
