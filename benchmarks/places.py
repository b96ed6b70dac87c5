"""A warm edit-then-ask in each place, against the host's and against a larger tree's.

Calls are made inside one process, so the command's start-up, which is the same in every place,
does not flatter the ratios. The places take turns, so a noisy machine slows all alike.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from support import languages, toolchain
from support.container import Container
from support.project import Project
from support.sshd import Network, Sshd

DELAY = 0.040
ROUNDS = 60
MORE_FILES = 20_000
REMOTE = ("container", "computer, no delay")
PLACES = {
    "host": "host",
    "sandbox": "sandbox",
    "container": "sandbox:box",
    "computer, no delay": "computer:near",
    "computer, 40 ms": "computer:far",
}


async def edit_then_ask(project: Any, dialect: Any, on: str, number: int) -> float:
    expected, text = ("problems", dialect.bad) if number % 2 else ("clean", dialect.good)
    name = f"edited{dialect.suffix}"
    began = time.perf_counter()
    project.write({name: text + "\n" * number})
    result = await project.call("LspDiagnostics", project.caller(on=on), file_path=name)
    seconds = time.perf_counter() - began
    assert result.status == expected, result.text
    return seconds


@asynccontextmanager
async def staged(
    dialect: Any, more_files: int = 0, watch: str = "auto"
) -> AsyncIterator[tuple[Any, Callable[[], None]]]:
    """A workspace with the sources of `rich`, in every place, and a way to cut those off."""
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        project: Any = Project(top)
        dialect.prepare(project, max_servers=16)
        with (project.state / "config.toml").open("a") as settings:
            settings.write(f'[places]\nwatch = "{watch}"\n')
        toolchain.copy_rich(project.root)
        project.write({f"notes/{number // 50}/{number}.txt": "" for number in range(more_files)})
        path = project.env["PATH"]
        sshd = await Sshd(top / "computer", path).start()
        near, far = Network(sshd.port), Network(sshd.port, DELAY)
        container = Container(top / "container", project.root, path).start()

        def cut() -> None:
            near.cut()
            container.stop()
            container.start()

        try:
            await container.attach(project)
            await sshd.pair(project, "near", near.port)
            await sshd.pair(project, "far", far.port)
            yield project, cut
        finally:
            await project.close()
            for part in (near, far, sshd, container):
                part.stop()


async def compare_places(dialect: Any) -> None:
    times: dict[str, list[float]] = {name: [] for name in PLACES}
    async with staged(dialect) as (project, _):
        for batch in range(ROUNDS // 10):
            for name, on in PLACES.items():
                # The first two catch up with the other places' edits.
                taken = [
                    await edit_then_ask(project, dialect, on, 12 * batch + n) for n in range(12)
                ]
                times[name] += taken[2:]
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    print(f"{dialect.server} and rich, median of {ROUNDS}")
    for name, seconds in medians.items():
        print(f"  {name:<20} {seconds * 1000:6.1f} ms {seconds / medians['host']:6.2f} x host")
    trips = (medians["computer, 40 ms"] - medians["computer, no delay"]) / DELAY
    print(f"  round trips: {trips:.1f}, of which the barrier is 1")


async def compare_sizes(watch: str, names: Sequence[str]) -> None:
    dialect = languages.TY

    async def row(name: str, label: str) -> None:
        turns = [
            [await edit_then_ask(project, dialect, PLACES[name], n) for project in (small, large)]
            for n in range(ROUNDS + 1)
        ]
        few, many = (statistics.median(taken) for taken in zip(*turns[1:], strict=True))
        first = " and ".join(f"{seconds:.2f}" for seconds in turns[0])
        figures = f"{few * 1000:6.1f} ms {many * 1000:6.1f} ms {many / few:6.2f} x"
        print(f"  {label:<32} {figures}   first call {first} s", flush=True)

    print(f'watch = "{watch}": ty without and with {MORE_FILES:,} more files, median of {ROUNDS}')
    async with (
        staged(dialect, 0, watch) as (small, cut_small),
        staged(dialect, MORE_FILES, watch) as (large, cut_large),
    ):
        for name in names:
            await row(name, name)
        cut_small()
        cut_large()
        await asyncio.sleep(2)  # A call that meets the cut itself fails, as it should.
        for name in [name for name in names if name in REMOTE]:
            await row(name, f"{name}, after a cut")


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.places")
    parser.add_argument("--only", choices=("places", "sizes", "scans"))
    only = parser.parse_args().only
    if only in (None, "places"):
        await compare_places(languages.TY)
        await compare_places(languages.PYRIGHT)
    if only in (None, "sizes"):
        await compare_sizes("auto", ["host", "sandbox", *REMOTE])
        await compare_sizes("portable", ["host"])
    if only in (None, "scans"):
        await compare_sizes("scan", ["host", *REMOTE])


if __name__ == "__main__":
    asyncio.run(main())
