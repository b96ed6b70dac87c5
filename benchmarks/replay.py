"""Real work through the hooks: one release becomes the next, file by file, in random order.

    python scripts/install_toolchain.py replay-old replay-new
    python -m benchmarks.replay [--projects rich query-core] [--seed N] [--on PLACE]

After each file, the report and the stop are held against `pyright` or `tsc` on a fresh copy.
"""

import argparse
import asyncio
import json
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.differential import trees
from benchmarks.differential.checkers import SERVERS, Checker, Error
from benchmarks.differential.judge import Named, is_cut_short, is_doubtful, named_by, named_in
from benchmarks.differential.trees import Tree
from support.agents import Player
from support.places import placed
from support.project import PATIENCE, Project
from support.toolchain import TOOLS


@dataclass(frozen=True)
class Subject:
    server: str
    installed: str
    """A pattern for its sources inside a group of the toolchain."""
    suffix: str
    manifests: Tree

    def release(self, group: str) -> Tree:
        folder = next((TOOLS / group).glob(self.installed), None)
        if folder is None:
            sys.exit(f"Run `python scripts/install_toolchain.py {group}` first.")
        sources = [path for path in folder.rglob(f"*{self.suffix}") if path.parent.name != "tests"]
        files = {str(path.relative_to(folder.parent)): path.read_text() for path in sources}
        return {**self.manifests, **files}


_OPTIONS = {
    "strict": True,
    "noEmit": True,
    "target": "es2020",
    "module": "preserve",
    "lib": ["es2020", "dom"],
    "types": [],
    "skipLibCheck": True,
}
SUBJECTS = {
    "rich": Subject("pyright", "pip/lib/*/site-packages/rich", ".py", {"pyrightconfig.json": "{}"}),
    "query-core": Subject(
        "typescript",
        "node_modules/@tanstack/query-core/src",
        ".ts",
        {"tsconfig.json": json.dumps({"compilerOptions": _OPTIONS}), "package-lock.json": "{}"},
    ),
}


def new_errors(now: Sequence[Error], then: Sequence[Error]) -> tuple[list[Error], list[Error]]:
    """Those that are surely new, and those that can be called new.

    An error is old if its file had it in the same words on the same text. It is new if none with
    its code had those words in that file, or that text anywhere. The rest is a matter of opinion.
    """

    def whole(error: Error) -> tuple[str, str, str, str]:
        return error.path, error.code, error.message, error.text

    before, after = Counter(map(whole, then)), Counter(map(whole, now))
    arrived, gone = after - before, before - after
    words = {one[:3] for one in gone}
    texts = {(code, text.strip()) for _, code, _, text in gone}
    sure = [
        error
        for error in now
        if whole(error) not in before
        and whole(error)[:3] not in words
        and (error.code, error.text.strip()) not in texts
    ]
    alike = {one[:3] for one in arrived}
    return sure, [error for error in now if whole(error)[:3] in alike]


@dataclass
class Replay:
    project: Any
    checker: Checker
    counts: Counter[str] = field(default_factory=Counter)

    async def run(self, old: Tree, new: Tree, seed: int) -> None:
        changes = [*trees.difference(old, new).items()]
        Random(seed).shuffle(changes)
        player, now = Player(self.project), old
        await player.start()
        for path, text in changes:
            before, now = now, {p: t for p, t in {**now, path: text}.items() if t is not None}
            errors = self.checker.errors(now)
            print(f"{path}: {len(errors)} errors in all", file=sys.stderr)
            self.counts["steps"] += 1
            heard = await player.write({path: text})
            self._judge_report(heard.text, *new_errors(errors, self.checker.errors(before)))
            await self._judge_stop(player, *new_errors(errors, self.checker.errors(old)))

    def _judge_report(self, text: str, sure: list[Error], possible: list[Error]) -> None:
        self.counts["errors due in reports"] += len(sure)
        self.counts["errors either way"] += len(possible) - len(sure)
        if is_doubtful(text):
            self._fail("unknown reports", [text])
            return
        missing, extra = _compare(named_in(text), sure, possible)
        if is_cut_short(text):  # Those that are not listed are at least counted.
            total = int(re.findall(r"(\d+) new errors", text.replace(",", ""))[0])
            missing = [f"{total} told, not {len(sure)}"] * (len(sure) - total)
            extra += [f"{total} told, not {len(possible)}"] * (total - len(possible))
        self._fail("missed errors", missing)
        self._fail("false blames", extra)

    async def _judge_stop(self, player: Any, sure: list[Error], possible: list[Error]) -> None:
        heard, caller = await player.stop(), self.project.caller(conversation=player.id)
        news = (await self.project.call("edit.report", caller, wait=PATIENCE)).data
        self.counts["errors due in stops"] += len(sure)
        if news["unchecked"]:
            self._fail("unknown stops", [" ".join(news["unchecked"])])
            return
        own = named_by(news["own"])
        missing, extra = _compare(own, sure, possible)
        wrong = [*(f"lacks {one}" for one in missing), *(f"counts {one}" for one in extra)]
        is_held = heard.denied or "of its own" in heard.notice
        if (not is_held) if own else heard:
            wrong.append(f"with {len(own)} errors of its own, the hook gives {heard}")
        self._fail("wrong stops", ["; ".join(wrong)] if wrong else [])

    def _fail(self, kind: str, texts: Sequence[str]) -> None:
        self.counts[kind] += len(texts)
        for text in texts:
            print(f"  WRONG ({kind}): {text}", file=sys.stderr)


def _compare(
    named: Sequence[Named], sure: Sequence[Error], possible: Sequence[Error]
) -> tuple[list[str], list[str]]:
    def places(errors: Sequence[Error]) -> Counter[Named]:
        return Counter((error.path, error.line, error.code) for error in errors)

    missing, extra = places(sure) - Counter(named), Counter(named) - places(possible)
    form = "{}:{} [{}]".format
    return [form(*one) for one in missing.elements()], [form(*one) for one in extra.elements()]


async def replay(subject: Subject, seed: int, on: str) -> Counter[str]:
    server = SERVERS[subject.server]
    old, new = subject.release("replay-old"), subject.release("replay-new")
    with tempfile.TemporaryDirectory() as top, tempfile.TemporaryDirectory() as copies:
        project = Project(Path(top).resolve())
        project.use(*server.groups)
        project.configure(f'[languages]\n{server.language.name} = ["{server.id}"]')
        project.write(old)
        project.commit()
        played = Replay(project, Checker(server, Path(copies).resolve()))
        try:
            async with placed(project, on):
                await played.run(old, new, seed)
        finally:
            await project.close()
    return played.counts


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay")
    parser.add_argument("--projects", nargs="+", choices=SUBJECTS, default=list(SUBJECTS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--on", choices=("host", "sandbox", "computer"), default="host")
    given, failures = parser.parse_args(), 0
    scope = ("steps", "errors due in reports", "errors either way", "errors due in stops")
    faults = ("missed errors", "false blames", "wrong stops", "unknown reports", "unknown stops")
    for name in given.projects:
        began = time.monotonic()
        counts = asyncio.run(replay(SUBJECTS[name], given.seed, given.on))
        print(f"{name}, in {time.monotonic() - began:.0f} s")
        print("\n".join(f"  {row:<22} {counts[row]:,}" for row in (*scope, *faults)), flush=True)
        failures += sum(counts[row] for row in faults)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
