"""`python -m benchmarks.compiled [SERVER ...]`: warm edit to verdict in compiled languages.

Each is a real project, twice: one copy for lspgate over MCP, and one for a bare client that starts
the same server with the same settings, and uses the same barrier.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.bare import BareClient, Message
from benchmarks.inner_loop import editing, ratio
from benchmarks.projects.real import opened, recipes
from benchmarks.stage import McpAgent, interleaved
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import built_in


class Bare(BareClient):
    """A language with another barrier than a pull overrides `start` and `findings`."""

    def __init__(self, server: str, root: Path, env: dict[str, str]) -> None:
        record, values = built_in()[server], {"root": str(root), "cache": f"{root}-cache"}
        launch = Launch(record, record.command[0], str(root), str(root), values)
        if record.prepare:
            subprocess.run(launch.fill(record.prepare), cwd=root, env=env)
        self.language = record.language
        self.settings = launch.fill(record.settings)
        options = launch.fill(record.initialization_options)
        super().__init__(server, root, env | launch.fill(record.env), launch.argv, options)
        self.start()

    def start(self) -> None:
        """Wait until the server has loaded the project."""


class BareRust(Bare):
    def start(self) -> None:
        self._until(
            lambda m: m.get("method") == "experimental/serverStatus" and _of(m)["quiescent"]
        )

    def findings(self, uri: str) -> list[Message]:
        self._tell("rust-analyzer/runFlycheck", textDocument=None)
        self._until(
            lambda m: "flycheck" in str(_of(m).get("token")) and _of(m)["value"]["kind"] == "end"
        )
        super().findings(uri)
        return self.pushed.get(uri, [])


def _of(message: Message) -> Message:
    return message.get("params") or {}


@dataclass(frozen=True)
class Language:
    project: str
    """One of projects/projects.toml."""
    file: str
    line: str
    """Added to the file. With a number for `{}` it is right, and with a string it has one error."""
    bare: Callable[[str, Path, dict[str, str]], Bare] = Bare


LANGUAGES = {
    "gopls": Language("cobra", "command.go", "var _ int = {}\n"),
    "rust-analyzer": Language("walkdir", "walkdir/src/dent.rs", "const _: i32 = {};\n", BareRust),
}


@contextmanager
def _twice(name: str) -> Iterator[tuple[Any, Path]]:
    with opened(recipes()[name]) as project, tempfile.TemporaryDirectory() as top:
        yield project, shutil.copytree(project.root, Path(top).resolve() / name, symlinks=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", nargs="*", default=[*LANGUAGES])
    parser.add_argument("--rounds", type=int, default=60)
    given = parser.parse_args()
    for server in given.servers:
        language = LANGUAGES[server]
        with (
            _twice(language.project) as (project, copy),
            closing(McpAgent(project)) as agent,
            closing(language.bare(server, copy, project.env)) as bare,
        ):
            ours = editing(project.root / language.file, agent, language.line)
            theirs = editing(copy / language.file, bare, language.line)
            through, alone = interleaved(given.rounds, ours, theirs, warm_up=given.rounds // 3)
        work = f"Edit to verdict, {server} on {language.project}"
        print(ratio(work, through, alone, 1.2), flush=True)


if __name__ == "__main__":
    main()
