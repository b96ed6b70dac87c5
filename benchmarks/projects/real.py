"""A real project with its dependencies, fetched once and put back after each use."""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from support.project import Project
from support.toolchain import search_path

_HERE = Path(__file__).parent
_IGNORED = ".venv\nnode_modules\ntarget\n__pycache__\n*.egg-info\n.mypy_cache\n*.tsbuildinfo\n"
_ERROR = re.compile(
    r"^\s*(?:vet: )?(?:\d+ ERROR \")?(?P<file>[^\s:(\"]+\.\w+)(?:\" |[:(])(?P<line>\d+)"
    r"(?P<rest>.*)",
    re.MULTILINE,
)
_OUTCOME = re.compile(r"^(?:FAILED|ERROR|--- FAIL:|FAIL|error:) |\b\d+ (?:passed|failed)|--- PASS")
_DECLARED = re.compile(
    r"^[ \t]*(?:export |async |pub(?:\(\w+\))? )*"
    r"(?:def|class|function|interface|fn|struct|enum|type|func(?: \([^)]*\))?) ([A-Za-z_]\w+)"
    r"|^export const (\w+)|^  (?!if|for|while|switch|catch|constructor)(\w+)\([^)]*\)(?:: .*)? \{$",
    re.MULTILINE,
)
_FOUND_BY_NAME = re.compile(r"__|[Tt]est|Example|Benchmark|main$|init$")


@dataclass(frozen=True)
class Recipe:
    name: str
    fetch: str
    sources: str
    check: dict[str, str]
    test: str = ""
    declared: str = ""
    """Where the usual keywords do not mark a declaration, a pattern whose group is its name."""
    tools: list[str] = field(default_factory=list)

    @property
    def root(self) -> Path:
        """Outside the checkout, since checkers look for settings in the folders above."""
        return user_cache_path("lspgate-benchmarks") / self.name

    def run(self, command: str) -> subprocess.CompletedProcess[str]:
        own = [self.root / ".venv/bin", self.root / "node_modules/.bin"]
        path = [*own, search_path("base", *self.tools), Path(sys.executable).parent]
        env = {**os.environ, "PATH": os.pathsep.join(map(str, path)), "PYTHON": sys.executable}
        env.pop("VIRTUAL_ENV", None)
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(["sh", "-c", command], cwd=self.root, env=env, text=True, **pipes)

    def errors(self) -> list[tuple[str, int]]:
        """The file and line of each error that the project's own checkers give."""
        found = []
        for command in self.check.values():
            for match in _ERROR.finditer(self.run(command).stdout):
                if not re.search(
                    r"^[\d:,) -]*(note|warning|information|info|required)\b", match["rest"]
                ):
                    file = os.path.relpath(self.root / match["file"], self.root)
                    found.append((file, int(match["line"])))
        return sorted(found)

    def declarations(self, count: int, seed: int) -> list[tuple[Path, str, int]]:
        """Some of those in its sources, each as its file, name and line."""
        texts = {file: file.read_text() for file in sorted(self.root.glob(self.sources))}
        names = [
            (file, match[match.lastindex or 0], text.count("\n", 0, match.end()) + 1)
            for file, text in texts.items()
            for match in (re.compile(self.declared) if self.declared else _DECLARED).finditer(text)
            if not _FOUND_BY_NAME.search(f"{file.stem.strip('_')} {match[match.lastindex or 0]}")
        ]
        return random.Random(seed).sample(names, count)

    def outcome(self) -> list[str]:
        """How many of its tests pass, and which fail."""
        lines = self.run(self.test).stdout.splitlines() if self.test else []
        told = (line for line in lines if _OUTCOME.search(line))
        return sorted(
            re.sub(r" - .*| \([\d.]+s\)|(, \d+ warning|; finished| in \d).*", "", x) for x in told
        )


def recipes() -> dict[str, Recipe]:
    tables = tomllib.loads((_HERE / "projects.toml").read_text())
    return {name: Recipe(name, **table) for name, table in tables.items()}


@contextmanager
def opened(recipe: Recipe) -> Iterator[Any]:
    if not (recipe.root / ".git").exists():
        _fetch(recipe)
    with tempfile.TemporaryDirectory() as top:
        project = Project(Path(top).resolve())
        project.root = recipe.root
        project.use("base", *recipe.tools)
        project.env["HOME"] = os.environ["HOME"]  # For the modules and crates that were fetched.
        try:
            yield project
        finally:
            project.cli("daemon", "stop")
            project.git("reset", "--quiet", "--hard", "fetched")
            project.git("clean", "--quiet", "-fd")


def _fetch(recipe: Recipe) -> None:
    shutil.rmtree(recipe.root, ignore_errors=True)
    recipe.root.mkdir(parents=True)
    commit = (
        f"printf '{_IGNORED}' >> .gitignore; git init --quiet; git add --all\n"
        "git -c user.name=test -c user.email=test@example.invalid commit -qm fetched\n"
        "git tag fetched"
    )
    done = recipe.run(f"{(_HERE / 'tools.sh').read_text()}\n{recipe.fetch}\n{commit}")
    if done.returncode:
        sys.exit(f"{recipe.name} could not be fetched:\n{done.stdout}")
