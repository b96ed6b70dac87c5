"""`python -m benchmarks.java`: warm edit to verdict in a Maven build of Commons CSV.

One copy is for lspgate over MCP. The other is for a client that talks to jdtls itself, with the
same projects and the same barrier.
"""

import argparse
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.inner_loop import ratio
from benchmarks.stage import McpAgent, interleaved, timed
from lspgate_servers.adapters.java_server.build import Build
from lspgate_servers.adapters.java_server.jdtls import Jdtls
from lspgate_servers.adapters.java_server.tools import Tools
from support.java import CSV, commons_csv
from support.project import Project
from support.toolchain import program

_CHANGED = 2


class Bare:
    def __init__(self, root: Path, cache: Path) -> None:
        tools = Tools(program("jdtls", "java"))
        build = Build(root, tools, cache, root.parent, lambda: None)
        build.renew((), None)
        self._jdtls = Jdtls(tools, (), build, (cache, root.parent), lambda _: None)
        self._jdtls.greet({"capabilities": {}})

    def errors(self, path: Path) -> int:
        text = path.read_text()
        self._jdtls.announce({path: _CHANGED})
        count = sum(found["severity"] == 1 for found in self._jdtls.findings(path, text))
        assert path.read_text() == text
        return count

    def close(self) -> None:
        self._jdtls.end()


def _edit(path: Path, client: Bare | McpAgent, good: str, number: int) -> float:
    value = f'"{number}"' if number % 2 else number

    def work() -> None:
        path.write_text(f"{good.rstrip()[:-1]}    int added = {value};\n}}\n")
        assert client.errors(path) == number % 2

    return timed(work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=60)
    rounds, name = parser.parse_args().rounds, f"{CSV}/CSVParser.java"
    with tempfile.TemporaryDirectory() as top:
        project = Project(Path(top).resolve())
        commons_csv(project)
        copy = shutil.copytree(project.root, project.home / "copy")
        good = (copy / name).read_text()
        os.environ.pop("JAVA_HOME", None)
        os.environ["PATH"] = project.env["PATH"]
        try:
            with (
                closing(Bare(copy, project.state / "cache/java")) as bare,
                closing(McpAgent(project)) as agent,
            ):
                through, alone = interleaved(
                    rounds,
                    lambda number: _edit(project.root / name, agent, good, number),
                    lambda number: _edit(copy / name, bare, good, number),
                    warm_up=rounds // 3,
                )
        finally:
            project.cli("daemon", "stop")
    print(ratio("Edit to verdict, jdtls on Commons CSV", through, alone, 1.2))


if __name__ == "__main__":
    main()
