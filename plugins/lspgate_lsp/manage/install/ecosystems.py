"""conda-forge, npm, pip and go, run so that all they install lands in one folder."""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import Call, Place
from lspgate_lsp.manage.install.steps import program, run
from lspgate_paths import WINDOWS
from lspgate_servers.catalog import adapters
from lspgate_servers.catalog.installs import BUILD, Installed
from lspgate_servers.catalog.recipes import Install

_PREFIX = "conda"
_MAX_BYTES = 2**16


async def build(call: Call, folder: str, install: Install, lacking: Sequence[str]) -> Installed:
    """`lacking` names the runtimes to bring."""
    place, join = call.place, call.place.rules.join
    # This makes the folder, and keeps npm from taking a project above it for its own.
    await place.write(join(folder, "package.json"), b'{"private": true}\n')
    built = Installed(folder, install.packages, lacking)
    if install.conda or lacking:
        built = await _from_conda_forge(call, built, install)
    env, path = built.variables(), built.search_path(place)
    if install.pip:
        await run(call, "Making a virtualenv", [await _python(place), "-m", "venv", folder], folder)
        inner = join(folder, "Scripts/python.exe" if place.rules is WINDOWS else "bin/python")
        pip = [inner, "-m", "pip", "install", "--no-input", "--disable-pip-version-check"]
        await run(call, _step("pip", install.pip), [*pip, "--no-user", *install.pip], folder)
    if install.npm:
        npm = [await program(place, ["npm"], path), "install", "--prefix", folder, "--global=false"]
        npm += ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        npm += ["--save-exact", "--loglevel=error"]
        await run(call, _step("npm", install.npm), [*npm, *install.npm], folder, env, path)
    for module in install.go:
        go = [await program(place, ["go"], path), "install", module]
        into = {**env, "GOBIN": join(folder, "bin")}
        await run(call, _step("go", [module]), go, folder, into, path)
    return built


async def _from_conda_forge(call: Call, built: Installed, install: Install) -> Installed:
    place, rules = call.place, call.place.rules
    prefix, answer = rules.join(built.folder, _PREFIX), rules.join(built.folder, "activated.json")
    runtimes = install.runs_on.items()
    specs = [*install.conda, *(each.conda for name, each in runtimes if name in built.runtimes)]
    request = {
        "specs": specs,
        "without": [each.conda for name, each in runtimes if name not in built.runtimes],
        "prefix": prefix,
        "answer": answer,
        "cache": rules.join(place.cache_folder, "conda"),
    }
    await adapters.provide(place, "conda_forge")
    above, module = rules.split(adapters.folder_of(place, "conda_forge"))
    argv, step = [await _python(place), "-m", module], _step("py-rattler", specs)
    await run(call, step, argv, above, {"PYTHONUTF8": "1"}, request=json.dumps(request).encode())
    for name, text in install.files.items():
        await place.write(rules.join(prefix, name), text.encode())
    activated = json.loads(await place.read(answer, _MAX_BYTES))
    return replace(
        built,
        path=[f"{_PREFIX}/{name}" for name in (*install.folders, *activated["path"])],
        env={name: text.replace(built.folder, BUILD) for name, text in activated["env"].items()},
    )


async def _python(place: Place) -> str:
    return sys.executable if place.on_host else await program(place, ["python3", "python"])


def _step(installer: str, packages: Sequence[str]) -> str:
    return f"Fetching {' '.join(packages)} with {installer}"
