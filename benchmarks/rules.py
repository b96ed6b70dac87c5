"""What the rules add to a check, against parsing the file once. Also what the canary warns of.

The times are CPU time, for the files of `rich` and `rxjs` scaled to 1,000 lines.
"""

import asyncio
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from lspgate.api import Call, SourceFile
from lspgate_rules.document import Document
from lspgate_rules.source import loaded_packs, rule_source
from support import repairs, toolchain
from support.project import Project

MIN_LINES = 200
LAW = '[law]\nforbidden = ["left-pad"]\nversion_scheme = "semver"\n'


async def examine(call: Call, files: list[SourceFile]) -> list[float]:
    """Milliseconds for each file."""
    source, taken = rule_source(call), []
    for file in files:
        began = time.process_time()
        await source.examine(call, file)
        taken.append((time.process_time() - began) * 1000)
    return taken


def parse(files: list[SourceFile]) -> list[float]:
    taken = []
    for file in files:
        began = time.process_time()
        Document(file.path, file.text).tree()
        taken.append((time.process_time() - began) * 1000)
    return taken


async def measure(project: Any) -> None:
    toolchain.copy_rich(project.root)
    toolchain.copy_rxjs(project.root)
    project.write({"lspgate.toml": LAW})
    call = await project.kernel.enter(project.caller())
    paths = [path for path in project.root.rglob("*") if path.suffix in (".py", ".ts")]
    files = [await call.read(str(path)) for path in paths]
    long = [file for file in files if len(file.lines) >= MIN_LINES]
    await examine(call, [SourceFile(paths[0].as_posix(), b"# type: ignore\n")])  # The imports.
    rows = {"one parse": parse(long), "canary, new content": await examine(call, long)}
    rows["same content again"] = await examine(call, long)
    found: Counter[str] = Counter()
    for file in files:
        part = await rule_source(call).examine(call, file)
        for each in part.diagnostics if part else ():
            found[f"{each.file.partition('/')[0]}/: {each.severity} {each.code}"] += 1
    project.write(repairs.HOUSE)
    call = call.renewed()
    await loaded_packs(call)
    rows["canary and one pattern rule"] = await examine(call, long)

    print(f"{len(long)} files of {MIN_LINES} lines or more; ms per 1,000 lines")
    print(f"{'':30}{'median':>8}{'mean':>8}{'of a parse':>12}")
    scaled = {
        name: [ms * 1000 / len(file.lines) for ms, file in zip(taken, long, strict=True)]
        for name, taken in rows.items()
    }
    for name, taken in scaled.items():
        ratio = sum(taken) / sum(scaled["one parse"])
        print(f"{name:30}{statistics.median(taken):8.2f}{statistics.mean(taken):8.2f}{ratio:12.3f}")
    print(f"\nThe canary on all {len(files)} files: {dict(found)}")


async def main() -> None:
    with tempfile.TemporaryDirectory() as top:
        project: Any = Project(Path(top).resolve())
        try:
            await measure(project)
        finally:
            await project.close()


if __name__ == "__main__":
    asyncio.run(main())
