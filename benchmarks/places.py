"""A warm edit-then-ask in each place, against the host's in the same run.

Calls are made inside one process, so the command's start-up, which is the same in every place,
does not flatter the ratios. The places take turns, so a noisy machine slows all alike.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from support import languages, toolchain
from support.container import Container
from support.project import Project
from support.sshd import Network, Sshd

DELAY = 0.040
ROUNDS = 60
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


async def measure(top: Path, dialect: Any, more_files: int) -> dict[str, float]:
    """The median seconds in each place, in a workspace that holds the sources of `rich`."""
    project: Any = Project(top)
    dialect.prepare(project, max_servers=16)
    toolchain.copy_rich(project.root)
    project.write({f"notes/{number // 50}/{number}.txt": "" for number in range(more_files)})
    path = project.env["PATH"]
    sshd = await Sshd(top / "computer", path).start()
    near, far = Network(sshd.port), Network(sshd.port, DELAY)
    container = Container(top / "container", project.root, path).start()
    try:
        await container.attach(project)
        await sshd.pair(project, "near", near.port)
        await sshd.pair(project, "far", far.port)
        times: dict[str, list[float]] = {name: [] for name in PLACES}
        for batch in range(ROUNDS // 10):
            for name, on in PLACES.items():
                # The first two catch up with the other places' edits.
                taken = [
                    await edit_then_ask(project, dialect, on, 12 * batch + n) for n in range(12)
                ]
                times[name] += taken[2:]
        return {name: statistics.median(taken) for name, taken in times.items()}
    finally:
        await project.close()
        for part in (near, far, sshd, container):
            part.stop()


def main() -> None:
    for dialect, more_files in ((languages.TY, 0), (languages.PYRIGHT, 0), (languages.TY, 20_000)):
        with tempfile.TemporaryDirectory() as top:
            medians = asyncio.run(measure(Path(top).resolve(), dialect, more_files))
        print(f"{dialect.server}, rich and {more_files:,} more files, median of {ROUNDS}")
        for name, seconds in medians.items():
            print(f"  {name:<20} {seconds * 1000:6.1f} ms {seconds / medians['host']:6.2f} x host")
        trips = (medians["computer, 40 ms"] - medians["computer, no delay"]) / DELAY
        print(f"  round trips: {trips:.1f}, of which the barrier is 1")


if __name__ == "__main__":
    main()
