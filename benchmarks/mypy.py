"""lspgate with mypy on `rich`: its speed against `dmypy`, or its findings against `mypy`."""

import argparse
import os
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.corpora import RICH, breaking_edits
from benchmarks.stage import McpAgent, interleaved, timed, workspace
from support.toolchain import copy_rich, folders

_CONFIGURATION = "[mypy]\nfiles = rich\nstrict = True\nignore_missing_imports = True\n"
_REWRITES = [
    (r"(?m)^(from|import) .*[^(\n]\n", ""),
    (r"(?m)^( *(?:def|class) \w+)", r"\1_new"),
    (r"(?m)^( *def \w+\((?:self, )?)(?=\w)", r"\1added: complex, "),
    (r"(?<=: )int\b|(?<=-> )int\b", "str"),
    (r"(?<=: )str\b|(?<=-> )str\b", "int"),
    (r"\bOptional\[", "list["),
    (r"(?m)^ *@.*\n", ""),
    (r"  # type: ignore.*", ""),
    (r"(?m)^( +return \w.*\))$", r"\1  # type: ignore"),
    (r"(?m)^ +self\.\w+ = .*[^(\[{\n]\n", ""),
    (r"(?m)^(class \w+)\(.*\):", r"\1:"),
    (r"(?m)^(?=class )", "_late = None\ndef _set() -> None:\n    global _late\n    _late = 1\n"),
    (r"\Z", "import sqlite3\n_cursor: sqlite3.Cursor = 1\n"),
]
Errors = set[tuple[str, int, str]]


def _fill(root: Path) -> None:
    copy_rich(root)
    (root / "mypy.ini").write_text(_CONFIGURATION)


def speed(project: Any, rounds: int) -> None:
    """Each has a copy of its own, since one that followed the other would find nothing to do."""
    other = project.home / "bare"
    other.mkdir()
    _fill(other)
    sources = {file: file.read_text() for file in sorted((project.root / "rich").glob("*.py"))}
    table = project.root / "rich/table.py"
    works = {
        "an error in a body": [(table, sources[table] + "\ndef added() -> int:\n    return ''\n")],
        "a broken signature": list(breaking_edits(RICH, sources))[:10],
    }

    def dmypy(*argv: str) -> str:
        run = subprocess.run(["dmypy", *argv], cwd=other, env=project.env, capture_output=True)
        return run.stdout.decode()

    def edits(work: str, root: Path, ask: Callable[[Path], object]) -> Callable[[int], float]:
        def edit(number: int) -> float:
            file, text = works[work][number // 2 % len(works[work])]
            path = root / file.relative_to(project.root)
            path.write_text(sources[file] if number % 2 else text)
            return timed(lambda: ask(path))

        return edit

    agent = McpAgent(project)
    try:
        dmypy("run")
        usual = agent.errors(table)
        for work in works:
            mine, bare = interleaved(
                rounds,
                edits(work, project.root, agent.errors),
                edits(work, other, lambda _: dmypy("recheck")),
                warm_up=2,
            )
            print(
                f"Edit to verdict, {work}: {mine:.0f} ms, dmypy {bare:.0f} ms, {mine / bare:.2f}x"
            )
        table.write_text(works["an error in a body"][0][1])
        assert agent.errors(table) == usual + 1
    finally:
        agent.close()
        dmypy("kill")


def _random_edits(project: Any, chance: random.Random) -> Iterator[tuple[Path, str]]:
    """Makes each one as it is asked for."""
    first = {file: file.read_text() for file in sorted((project.root / "rich").glob("*.py"))}
    weights, touched = [len(text) for text in first.values()], list[Path]()
    while True:
        [file], roll = chance.choices(list(first), weights), chance.random()
        if touched and roll < 0.1 * len(touched):
            file = touched.pop(chance.randrange(len(touched)))
            file.write_text(first[file])
            file.with_stem(f"{file.stem}_moved").unlink(missing_ok=True)
            yield file, "restored"
        elif file.exists() and roll > 0.92:
            touched.append(file)
            moved = file.rename(file.with_stem(f"{file.stem}_moved"))
            yield moved, "moved here"
        elif file.exists():
            text, (pattern, new) = file.read_text(), chance.choice(_REWRITES)
            if found := list(re.finditer(pattern, text)):
                old = chance.choice(found)
                changed = text[: old.start()] + old.expand(new) + text[old.end() :]
                try:
                    compile(changed, file, "exec")
                except SyntaxError:  # It passes by, as while typing.
                    file.write_text(changed)
                    yield file, "broken"
                    changed = text
                touched.append(file)
                file.write_text(changed)
                yield file, f"{old[0]!r} became {old.expand(new)!r}"


def compare(project: Any, rounds: int, seed: int) -> int:
    """Each round is four edits, each with its verdict, and then both check everything."""
    edits, wrong, total = _random_edits(project, random.Random(seed)), 0, 0
    fallbacks = 0
    for number in range(1, rounds + 1):
        story: list[str] = []
        while len(story) < 4 or story[-1].endswith("broken"):
            file, what = next(edits)
            story.append(f"{file.name}: {what}")
            project.cli("check", str(file))
        found = project.json("check", "rich")["diagnostics"]
        errors = (d for d in found if (d["source"], d["severity"]) == ("mypy", "error"))
        mine = {(d["file"], d["line"], d["message"].partition("\n")[0]) for d in errors}
        theirs = _plain_mypy(project, number)
        total += len(theirs)
        if "From now on" in (log := project.cli("server", "logs", "mypy").stdout):
            fallbacks += 1
            print(f"Round {number}:", *story, *log.splitlines()[-2:], sep="\n  ", flush=True)
            project.cli("server", "reload")
        if mine != theirs:
            wrong += 1
            print(f"Round {number}:", *story, sep="\n  ")
            for sign, rest in (("+", mine - theirs), ("-", theirs - mine)):
                print(*(f"  {sign} {error}\n" for error in sorted(rest)[:5]), end="", flush=True)
    print(f"{wrong} of {rounds} rounds differ from mypy, which gave {total:,} errors in all.")
    print(f"In {fallbacks} rounds lspgate gave up the daemon, and was reloaded.")
    return int(bool(wrong))


def _plain_mypy(project: Any, number: int) -> Errors:
    for file in (project.root / "rich").glob("*.py"):
        if file.stat().st_mtime > 10**6:  # Or its cache would miss an edit within one second.
            os.utime(file, (number, number))
    argv = ["mypy", "--cache-dir", str(project.home / "cache")]
    done = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True, text=True)
    found = re.findall(r"(?m)^(\S+):(\d+): error: (.*?)(?:  \[[\w-]+\])?$", done.stdout)
    return {(file, int(line), message) for file, line, message in found}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mypy", description=__doc__)
    parser.add_argument("--compare", action="store_true", help="compare findings instead")
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--old", action="store_true", help="use the toolchain's mypy 1")
    given = parser.parse_args()
    with workspace("mypy", _fill) as project:
        if given.old:
            project.env["PATH"] = os.pathsep.join([*folders("mypy1"), project.env["PATH"]])
        if given.compare:
            return compare(project, given.rounds, given.seed)
        speed(project, given.rounds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
