"""What the hooks cost, and how much of the damage they name.

`python -m benchmarks.agents [cost] [rich] [rxjs]`, after `make tools`. All of it goes through the
`lspgate hook claude` command and a real daemon.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

TOOLS = (Path(__file__).parents[1] / ".tools").resolve()
LSPGATE = str(Path(sys.executable).with_name("lspgate"))
PATH = f"{TOOLS}/base/node_modules/.bin:{TOOLS}/base/conda/bin:/usr/bin:/bin"
EDITS = 20


class Agent:
    def __init__(self, top: Path) -> None:
        self.root = top / "work"
        self._env = {"PATH": PATH, "HOME": str(top), "LSPGATE_STATE": str(top / "state")}
        self._uses = 0

    def run(self, *argv: str, stdin: str = "") -> str:
        return subprocess.run(
            argv, input=stdin, cwd=self.root, env=self._env, capture_output=True, text=True
        ).stdout

    def hook(self, event: str, **fields: object) -> str:
        """All that the reply says, to the model or to the person."""
        payload = {"hook_event_name": event, "session_id": "b", "cwd": str(self.root), **fields}
        reply = json.loads(self.run(LSPGATE, "hook", "claude", stdin=json.dumps(payload)) or "{}")
        context = reply.get("hookSpecificOutput", {})
        parts = (*context.values(), reply.get("reason"), reply.get("systemMessage"))
        return "\n".join(part for part in parts if part and part != event)

    def use(self, name: str, **given: str) -> dict[str, object]:
        self._uses += 1
        return {"tool_name": name, "tool_input": given, "tool_use_id": str(self._uses)}

    def edit(self, file: Path, text: str) -> tuple[str, str, float]:
        """What is heard at once, what is heard at the stop, and the seconds of the first."""
        tool = self.use("Write", file_path=str(file))
        heard = self.hook("PreToolUse", **tool)
        file.write_text(text)
        began = time.perf_counter()
        heard += self.hook("PostToolUse", **tool)
        seconds = time.perf_counter() - began
        return heard, self.hook("Stop", stop_hook_active=False), seconds


@dataclass(frozen=True)
class Corpus:
    source: str
    folder: str
    suffix: str
    config: tuple[str, dict[str, object]]
    checker: tuple[str, ...]
    error: str
    """Finds the file of each error that the checker prints."""
    function: str
    """Given its name, finds an exported function up to where its parameters begin."""
    parameter: str
    harmless: tuple[str, str]
    """A comment, and a new function."""


RICH = Corpus(
    "corpus/pip/lib/*/site-packages/rich",
    "rich",
    "py",
    ("pyrightconfig.json", {"include": ["rich"]}),
    ("pyright",),
    r"(?m)^ *(/\S+?):\d+:\d+ - error: ",
    r"(?m)^def {}\(",
    "added: complex, ",
    ("# A remark.\n", "\n\ndef added_{n}(value: int) -> int:\n    return value\n"),
)
_TS_OPTIONS = {"strict": True, "noEmit": True, "target": "esnext", "module": "esnext"}
RXJS = Corpus(
    "corpus/node_modules/rxjs/src",
    "src",
    "ts",
    ("tsconfig.json", {"compilerOptions": {**_TS_OPTIONS, "moduleResolution": "bundler"}}),
    ("tsc", "--pretty", "false"),
    r"(?m)^(\S+?)\(\d+,\d+\): error ",
    r"(?m)^export function {}(?:<[^(]*>)?\(",
    "added: symbol, ",
    ("// A remark.\n", "\nexport function added{n}(value: number) {{\n  return value;\n}}\n"),
)


@contextmanager
def working_on(corpus: Corpus) -> Iterator[Agent]:
    with tempfile.TemporaryDirectory() as top:
        agent = Agent(Path(top).resolve())
        unwanted = shutil.ignore_patterns("__pycache__", "tsconfig*.json", "*.js")
        shutil.copytree(
            next(TOOLS.glob(corpus.source)), agent.root / corpus.folder, ignore=unwanted
        )
        (agent.root / corpus.config[0]).write_text(json.dumps(corpus.config[1]))
        agent.run("git", "init")
        agent.run("git", "add", "--all")
        agent.run("git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "commit", "-mb")
        try:
            agent.hook("SessionStart")
            yield agent
        finally:
            agent.run(LSPGATE, "daemon", "stop")


def cost() -> None:
    """The cases take turns, so that a busy machine slows them alike."""
    with working_on(RICH) as agent:
        file = str(agent.root / "rich/text.py")
        agent.run(LSPGATE, "check", file)
        tools = {
            "Read": {"file_path": file},
            "Edit": {"file_path": file},
            "Bash": {"command": "ls"},
        }
        times: dict[str, list[float]] = {}

        def clock(name: str, work: Callable[..., str], *argv: str, **fields: object) -> None:
            began = time.perf_counter()
            said = work(*argv, **fields)
            times.setdefault(name, []).append(time.perf_counter() - began)
            assert not said, said

        for _ in range(40):
            clock("import json, socket", agent.run, sys.executable, "-c", "import json, socket")
            for name, given in tools.items():
                tool = agent.use(name, **given)
                clock(f"before {name}", agent.hook, "PreToolUse", **tool)
                clock(f"after {name}, no change", agent.hook, "PostToolUse", **tool)
    unit = median(times["import json, socket"])
    for name, seconds in times.items():
        print(f"{name:<24}{median(seconds) * 1000:6.0f} ms{median(seconds) / unit:6.2f} x")


def breaking_edits(corpus: Corpus, sources: dict[Path, str]) -> Iterator[tuple[Path, str]]:
    """Functions that other files mention, renamed or given a new first parameter."""
    functions = [
        (file, name)
        for file, text in sources.items()
        for name in dict.fromkeys(re.findall(corpus.function.format(r"([a-z]\w+)"), text))
        if any(f"{name}(" in other for where, other in sources.items() if where != file)
    ]
    changes = [(*function, renames) for function in functions for renames in (False, True)]
    for file, name, renames in random.Random(0).sample(changes, len(changes)):
        if renames:
            yield file, re.sub(rf"(?<![\w./])\b{name}\b", f"{name}_new", sources[file])
        else:
            heading = corpus.function.format(name)
            yield file, re.sub(heading, rf"\g<0>{corpus.parameter}", sources[file])


def recall(corpus: Corpus) -> None:
    with working_on(corpus) as agent:

        def errors() -> Counter[str]:
            found = re.findall(corpus.error, agent.run(*corpus.checker))
            return Counter(os.path.relpath(agent.root / file, agent.root) for file in found)

        files = sorted(agent.root.rglob(f"*.{corpus.suffix}"))
        sources, old = {file: file.read_text() for file in files}, errors()
        flagged = named = at_once = 0
        seconds: list[float] = []
        for file, text in breaking_edits(corpus, sources):
            heard, late, took = agent.edit(file, text)
            broken = set(errors() - old)
            agent.edit(file, sources[file])
            if broken:
                seconds.append(took)
                flagged += len(broken)
                at_once += sum(name in heard for name in broken)
                named += sum(name in heard + late for name in broken)
                for name in sorted(name for name in broken if name not in heard + late):
                    print(f"  missed {name}, after an edit of {file.name}")
            if len(seconds) == EDITS:
                break
        # The files with most old errors come first: moving those must not make them news.
        files.sort(key=lambda file: -old[os.path.relpath(file, agent.root)])
        comment, function = corpus.harmless
        alarms, quiet = 0, []
        for n, file in enumerate(files[:EDITS]):
            text = sources[file] + function.format(n=n) if n % 2 else comment * 3 + sources[file]
            heard, late, took = agent.edit(file, text)
            alarms += bool(re.search(r": (error|warning):", heard + late))
            quiet.append(took)
        assert errors() == old, "an edit was not harmless"
    print(
        f"{corpus.checker[0]}: {len(seconds)} breaking edits flagged {flagged} files; the hooks "
        f"named {named} ({named / flagged:.0%}), {at_once} at once, "
        f"median {median(seconds):.2f} s. "
        f"{len(quiet)} harmless edits: {alarms} with news, median {median(quiet):.2f} s."
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cost", "rich", "rxjs"]:
        cost() if part == "cost" else recall({"rich": RICH, "rxjs": RXJS}[part])
