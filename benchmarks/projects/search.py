"""`python -m benchmarks.projects.search`: warm references in a workspace of 20 packages."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bare import BareClient
from benchmarks.stage import McpAgent, interleaved, timed, workspace
from support.layouts import install, pyproject, tsconfig

_PACKAGES, _FILES, _NAMES = 20, 10, 40
"""Each name is used in one file of every other package. No round repeats the last ones' name."""


def _calls(package: int, file: int) -> list[str]:
    return [f"hub{n}" for n in range(_NAMES) if n % _FILES == file and (n + package) % 2]


def python(root: Path) -> dict[str, str]:
    files = {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n'}
    for p in range(_PACKAGES):
        files[f"packages/p{p}/pyproject.toml"] = pyproject(f"p{p}", *["p0"] * bool(p))
        for f in range(_FILES if p else 0):
            uses = "".join(f"from p0.lib import {name}\n{name}(1)\n" for name in _calls(p, f))
            files[f"packages/p{p}/p{p}/m{f}.py"] = f"{uses}\n\ndef own() -> None: ...\n"
    lib = "".join(f"def hub{n}(x: int) -> None: ...\n" for n in range(_NAMES))
    return {**files, "packages/p0/p0/lib.py": lib}


def typescript(root: Path) -> dict[str, str]:
    files = {"package.json": '{"workspaces": ["packages/*"]}', ".gitignore": "node_modules\n"}
    (root / "node_modules").mkdir()
    (root / "node_modules/p0").symlink_to("../packages/p0")
    for p in range(_PACKAGES):
        package = {"name": f"p{p}", "types": "lib.ts", "dependencies": {"p0": "*"} if p else {}}
        files[f"packages/p{p}/package.json"] = json.dumps(package)
        files[f"packages/p{p}/tsconfig.json"] = tsconfig()
        for f in range(_FILES if p else 0):
            uses = "".join(f'import {{ {name} }} from "p0";\n{name}(1);\n' for name in _calls(p, f))
            files[f"packages/p{p}/m{f}.ts"] = f"{uses}export function own(): void {{}}\n"
    lib = "".join(f"export function hub{n}(x: number): void {{}}\n" for n in range(_NAMES))
    return {**files, "packages/p0/lib.ts": lib}


def measure(server: str, files: Callable[[Path], dict[str, str]]) -> str:
    project: Any
    with workspace(server, lambda _: None) as project:
        project.write(files(project.root))
        if files is python:
            install(project, *(f"packages/p{p}" for p in range(_PACKAGES)))
            project.env["PATH"] = f"{project.root}/.venv/bin:{project.env['PATH']}"
        project.commit()
        [lib] = project.root.glob("packages/p0/**/lib.*")
        bare, agent = BareClient(server, project.root, project.env), McpAgent(project)
        for file in (lib, *project.root.glob("packages/*/**/m0.*")):
            bare.errors(file)  # This loads each package.
        text, counts = lib.read_text(), set()

        def ask(is_ours: bool, number: int) -> None:
            n = number % _NAMES
            column = text.splitlines()[n].index("hub")
            if is_ours:
                at = {"file_path": str(lib), "line": n + 1, "character": column + 1}
                found = int(agent.call("LspFindReferences", **at).splitlines()[-1].split()[0])
            else:
                found = bare.references(lib, n, column)
            counts.add((number, found))

        def contender(is_ours: bool, number: int) -> float:
            # After a change no answer is remembered. Both take it in before the clock runs.
            if number % _NAMES == 0:
                lib.write_text(text + "\n" * number)
                (agent if is_ours else bare).errors(lib)
            return timed(partial(ask, is_ours, number))

        both = partial(contender, False), partial(contender, True)
        theirs, ours = interleaved(3 * _NAMES, *both, warm_up=_NAMES)
        assert len(counts) == 4 * _NAMES, "The two disagree."
        bare.close()
        agent.close()
    return f"| {server} | {theirs:.1f} ms | {ours:.1f} ms | {ours / theirs:.2f} |"


if __name__ == "__main__":
    print("| Server | Bare client | lspgate | Ratio |\n|---|---|---|---|")
    for row in (("typescript-language-server", typescript), ("pyright", python), ("ty", python)):
        print(measure(*row), flush=True)
