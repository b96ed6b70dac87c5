"""What the gate adds to a warm call, and what a long chain adds to a gate check.

Calls go to a host inside this process, so no client start-up dilutes the ratios. The two sides of
each row take turns.
"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from lspgate.api.law import Event
from lspgate_law.registry import law_of
from support import toolchain
from support.law import govern
from support.project import Project

SHORT, LONG = 100, 100_000
FILE = "rich/table.py"

Times = tuple[float, float]
"""Milliseconds on the clock, and of this process's CPU, which a busy machine distorts less."""
Step = Callable[[], Awaitable[Times]]


async def timed(project: Any, name: str, **params: Any) -> Times:
    clock, cpu = time.perf_counter(), time.process_time()
    result = await project.call(name, **params)
    times = (time.perf_counter() - clock) * 1000, (time.process_time() - cpu) * 1000
    assert not result.failed, result.text
    return times


def heading(title: str, first: str, second: str) -> None:
    columns = f"{first:>10}{second:>10}{'ratio':>7}"
    print(f"\n{title:<30}{columns}   CPU:{columns}")


async def compare(label: str, first: Step, second: Step, rounds: int) -> None:
    await first(), await second()
    rows = [(*await first(), *await second()) for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*rows, strict=True)]
    clock, cpu = (f"{a:>10.2f}{b:>10.2f}{b / a:>7.2f}" for a, b in (medians[::2], medians[1::2]))
    print(f"{label:<30}{clock}{'':7}{cpu}", flush=True)


async def cost_of_the_gate(project: Any) -> None:
    toolchain.copy_rich(project.root)
    govern(project)
    plugins = project.kernel._plugins
    law = plugins.get_plugin("law")
    heading("Median ms", "no law", "law")
    for name, params in (
        ("LspDiagnostics", {}),
        ("LspHover", {"symbol": "Table.add_row"}),
        ("LspDocumentSymbol", {}),
    ):

        async def gated(name: str = name, params: Any = params) -> Times:
            return await timed(project, name, file_path=FILE, **params)

        async def ungated(gated: Step = gated) -> Times:
            plugins.unregister(law)
            try:
                return await gated()
            finally:
                plugins.register(law, "law")

        await compare(name, ungated, gated, 300)


async def grow(project: Any, length: int) -> None:
    """Fill the chain with real receipts, many to a transaction."""
    govern(project)
    await project.call("gate.check")
    law = law_of(await project.kernel.enter(project.caller()))
    denial = Event("denial", time.time(), "owner", "c1", "Bash", "denied", facts={"why": "andon"})
    while missing := length - 1 - (await law.sync()).seq:
        await law.in_thread(methodcaller("append", *[denial] * min(missing, 2000)))


async def cost_of_history(short: Any, long: Any) -> None:
    await grow(short, SHORT)
    await grow(long, LONG)

    async def unchanged(project: Any) -> Times:
        return await timed(project, "gate.check")

    async def edited(project: Any) -> Times:
        project.write({"b.py": f"count: int = {time.monotonic_ns()}\n"})
        return await unchanged(project)

    async def restarted(project: Any) -> Times:
        await project.close()
        return await unchanged(project)

    async def crashed(project: Any) -> Times:
        await project.close()
        next(project.state.glob("state/law/*/sealed")).unlink()  # As a killed daemon leaves it.
        return await unchanged(project)

    heading("gate check, by receipts", f"{SHORT:,}", f"{LONG:,}")
    for label, step, rounds in (
        ("nothing changed", unchanged, 500),
        ("after an edit", edited, 60),
        ("in a new host", restarted, 9),
        ("in a new host, after a crash", crashed, 3),
    ):
        await compare(label, partial(step, short), partial(step, long), rounds)
    clock, cpu = await timed(long, "receipt.validate")
    print(f"\nreceipt validate, {LONG:,} receipts: {clock:,.0f} ms, {cpu:,.0f} ms of CPU")


async def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        folders = [Path(top, name).resolve() for name in ("tools", "short", "long")]
        for folder in folders:
            folder.mkdir()
        tools, short, long = projects = [Project(folder) for folder in folders]
        try:
            await cost_of_the_gate(tools)
            await cost_of_history(short, long)
        finally:
            for project in projects:
                await project.close()


if __name__ == "__main__":
    asyncio.run(main())
