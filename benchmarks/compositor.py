"""What `lspgate lsp` adds to a warm hover, beside the same hover sent straight to the server."""

import asyncio
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.bare import COMMANDS
from benchmarks.stage import workspace
from support.editor import piped
from support.toolchain import copy_rich, copy_rxjs

_ROUNDS, _WARM_UP = 400, 120
_CLIENT = {"textDocument": {"hover": {"contentFormat": ["markdown"]}}}
_TSSERVER = {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}}
_CASES: list[tuple[str, Callable[[Path], None], str]] = [
    ("ty", copy_rich, "rich/table.py"),
    ("pyright", copy_rich, "rich/table.py"),
    ("typescript-language-server", copy_rxjs, "src/internal/Observable.ts"),
]


async def medians(project: Any, server: str, name: str) -> list[float]:
    """Milliseconds through lspgate and straight. One client speaks to both, in turns."""
    text = (project.root / name).read_text()
    spots = [
        {"line": number, "character": call.start()}
        for number, line in enumerate(text.splitlines())
        for call in re.finditer(r"(?<=self\.|this\.)\w+", line)
    ][:40]
    async with piped(project) as ours, piped(project, *COMMANDS[server]) as bare:
        await ours.initialize(_CLIENT)
        folders = [{"uri": bare.uri(""), "name": "work"}]
        options = _TSSERVER if name.endswith(".ts") else {}
        await bare.initialize(
            _CLIENT, processId=None, workspaceFolders=folders, initializationOptions=options
        )
        bare.notify("workspace/didChangeConfiguration", {"settings": {}})
        for editor in (ours, bare):
            editor.open(name, language="typescript" if options else "python")
        await ours.diagnostics(name)
        times: dict[Any, list[float]] = {ours: [], bare: []}
        for number in range(_WARM_UP + _ROUNDS):
            said = []
            for editor in (ours, bare)[:: 1 if number % 2 else -1]:
                params = editor.about(name, position=spots[number % len(spots)])
                began = time.perf_counter()
                hover = await editor.ask("textDocument/hover", params)
                times[editor].append((time.perf_counter() - began) * 1000)
                said.append(
                    hover and hover["contents"]["value"].removesuffix(f"({server})").strip()
                )
            assert number < _WARM_UP or said[0] == said[1], said
        for editor in (ours, bare):
            await editor.ask("shutdown")
            editor.notify("exit")
    return [statistics.median(own[_WARM_UP:]) for own in times.values()]


def main() -> None:
    print(
        f"{'Warm hover, median ms':<28} {'straight':>9} {'lspgate':>8} {'added':>6} {'allowed':>8}"
    )
    for server, fill, name in _CASES:
        with workspace(server, fill) as project:
            ours, bare = asyncio.run(medians(project, server, name))
        allowed = max(2, bare / 4)
        met = "met" if ours - bare <= allowed else "MISSED"
        print(
            f"{server:<28} {bare:>9.2f} {ours:>8.2f} {ours - bare:>6.2f} {allowed:>8.2f}  {met}",
            flush=True,
        )


if __name__ == "__main__":
    main()
