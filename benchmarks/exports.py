"""How the time of each export grows with ten times the events, or ten times the files.

Times are CPU seconds of lspgate and its servers together, which other load disturbs less.
"""

import asyncio
import gc
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import fields, replace
from operator import methodcaller
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from lspgate.api.law import Event
from lspgate_law.registry import law_of
from support.project import Project
from support.toolchain import copy_rich

ROUNDS = 9
FLUSHES, FILES = 500, 15
ON_EVENTS: dict[str, tuple[str, dict[str, str]]] = {
    "ocel export": ("ocel.export", {"output": "../home/log.json"}),
    "process replay FILE": ("process.replay", {"ocel_path": "../home/log.json"}),
    "process dfg": ("process.dfg", {}),
    "export bundle": ("export.bundle", {"output": "../home/bundle.json"}),
    "report": ("report", {"output": "../home/report.html"}),
}
ON_FILES = {"export lsif": ("export.lsif", {"output": "../home/dump.lsif"})}
MODULE = '''from part{before} import CheckerResult{before}, weigh{before}


class CheckerResult{own}:
    """One of many."""

    def __init__(self, mass: int) -> None:
        self.mass = mass

    def heavier(self, other: CheckerResult{before}) -> bool:
        return self.mass > weigh{before}(other)


def weigh{own}(part: CheckerResult{own}) -> int:
    return sum(len(str(number)) for number in range(part.mass))
'''


async def with_events(project: Any, scale: int) -> None:
    """Twenty real verdicts, clean and not, recorded again and again."""
    for number in range(20):
        name, value = f"part{number % 5}.py", number if number % 3 else f"'{number}'"
        project.write({name: f"mass: int = {value}\n"})
        await project.call("LspDiagnostics", file_path=name)
    law = law_of(await project.kernel.enter(project.caller()))
    flushes = [
        Event(**{field.name: getattr(entry, field.name) for field in fields(Event)})
        for entry in await law.entries(kinds=["flush"])
    ]
    for turn in range(1, FLUSHES * scale // len(flushes)):
        again = [replace(flush, conversation=f"c{turn}") for flush in flushes]
        await law.in_thread(methodcaller("append", *again))


async def with_files(project: Any, scale: int) -> None:
    count = FILES * scale
    project.write(
        {f"part{n}.py": MODULE.format(own=n, before=(n - 1) % count) for n in range(count)}
    )


def spent() -> float:
    servers = (sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))
    return time.process_time() + sum(servers)


async def seconds(project: Any, action: str, params: dict[str, str]) -> float:
    if action == "export.lsif":  # Or the replies of the last round would be remembered.
        assert not (await project.call("server.reload")).failed
        await project.call("LspDiagnostics", file_path=str(next(project.root.rglob("*.py"))))
    gc.collect()
    start = spent()
    result = await project.call(action, **params)
    assert not result.failed, result.text
    return spent() - start


async def compare(
    top: Path,
    fill: Callable[[Any, int], Awaitable[None]],
    work: dict[str, tuple[str, dict[str, str]]],
    size: str,
) -> None:
    """The two sizes take turns. A best time would favour the one that fits a quiet moment."""
    projects = [Project(Path(tempfile.mkdtemp(dir=top))) for _ in range(2)]
    try:
        for project, scale in zip(projects, (1, 10), strict=True):
            await fill(project, scale)
        for name, (action, params) in work.items():
            rounds = [[await seconds(p, action, params) for p in projects] for _ in range(ROUNDS)]
            small, large = map(median, zip(*rounds, strict=True))
            print(
                f"{name:<22}{size:<14}{small:>8.3f}{large:>10.3f}{large / small:>8.1f}", flush=True
            )
    finally:
        for project in projects:
            await project.close()


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        print(f"{'':<22}{'size':<14}{'1x (s)':>8}{'10x (s)':>10}{'ratio':>8}")
        await compare(top, with_events, ON_EVENTS, f"{FLUSHES} flushes")
        await compare(top, with_files, ON_FILES, f"{FILES} files")
        project = Project(top)
        try:
            copy_rich(project.root)
            start = spent()
            result = await project.call("export.lsif", output="../home/dump.lsif")
            print(f"\nrich, with ty: {spent() - start:.0f} s for", end="")
            print(result.text.partition(":")[2])
        finally:
            await project.close()


if __name__ == "__main__":
    asyncio.run(main())
