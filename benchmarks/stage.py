"""Workspaces, an MCP client and a stopwatch for the inner-loop benchmark."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.project import Project
from support.toolchain import LSPGATE


@contextmanager
def workspace(server: str, fill: Callable[[Path], None]) -> Iterator[Any]:
    """A committed project whose one server is `server`."""
    with tempfile.TemporaryDirectory() as top:
        project = Project(Path(top).resolve())
        project.use("typescript7" if server == "typescript" else "base")
        project.env["PATH"] += os.pathsep + str(Path(LSPGATE).parent)  # For the bare client's ty.
        language = "typescript" if server.startswith("typescript") else "python"
        project.configure(f'[languages]\n{language} = ["{server}"]')
        fill(project.root)
        project.commit()
        try:
            yield project
        finally:
            project.cli("daemon", "stop")


class McpAgent:
    """Speaks MCP line by line, so that no client library is part of the measurement."""

    def __init__(self, project: Any) -> None:
        self.process = subprocess.Popen(
            [LSPGATE, "mcp"],
            cwd=project.root,
            env=project.daemon_env(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=-1,
        )
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: Any) -> str:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        text = str(result["content"][0]["text"])
        assert not result.get("isError"), text
        return text

    def errors(self, path: Path) -> int:
        text = self.call("LspDiagnostics", file_path=str(path))
        count = re.search(r"^(\d+) errors?", text, re.MULTILINE)
        return int(count[1]) if count else 0

    def close(self) -> None:
        self.process.communicate()

    def _ask(self, method: str, **params: Any) -> Any:
        assert self.process.stdout
        self._send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def _send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def timed(work: Callable[[], object]) -> float:
    """Milliseconds."""
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def interleaved(rounds: int, *contenders: Callable[[int], float], warm_up: int = 0) -> list[float]:
    """Each contender's median. They take turns, and turns at going first."""
    times: list[list[float]] = [[] for _ in contenders]
    for number in range(warm_up + rounds):
        for index in range(len(contenders))[:: 1 if number // 2 % 2 else -1]:
            times[index].append(contenders[index](number))
    return [statistics.median(own[warm_up:]) for own in times]
