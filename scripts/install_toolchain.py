"""Install the programs that the tests drive, into `.tools/GROUP`.

Each table in `scripts/toolchain/*.toml` is a group with lists of `conda` (conda-forge), `npm`,
`pip` and `debian` packages. A group with `extended = true` is installed only with `--extended`
or by name. One with `windows = true` gets that system's conda and pip packages, to run in Wine.
`files` are texts that the conda packages lack.
Only Debian packages go outside `.tools`, and only those need root or sudo.
"""

import argparse
import asyncio
import fcntl
import functools
import json
import os
import shutil
import subprocess
import sys
import threading
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rattler

SCRIPTS = Path(__file__).resolve().parent
TOOLS = (SCRIPTS.parent / ".tools").resolve()


def run(*argv: str | Path) -> None:
    path = os.pathsep.join([str(TOOLS / "base/conda/bin"), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(argv, check=True, env=env, stdout=subprocess.DEVNULL)


run_once = functools.cache(run)
has_npm = threading.Event()
"""Set once `base` has brought npm, or has failed to."""


@contextmanager
def locked(name: str) -> Iterator[None]:
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


async def install_conda(specs: list[str], prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)


async def install_conda_for_windows(specs: list[str], prefix: Path) -> None:
    records = await rattler.solve(["conda-forge"], specs, platforms=["win-64", "noarch"])
    await rattler.install(records, prefix, show_progress=False)


def install_debian(packages: list[str]) -> None:
    if shutil.which("apt-get") is None:
        print(f"  No apt-get here. Install these another way: {', '.join(packages)}")
        return
    apt = [*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "-qq"]
    with locked("debian"):
        run_once(*apt, "update")
        run_once(*apt, "install", "--yes", "--no-install-recommends", *packages)


def is_installed(name: str, group: dict[str, Any]) -> bool:
    stamp = TOOLS / name / "installed.json"
    return stamp.exists() and stamp.read_text() == json.dumps(group, sort_keys=True)


def install(name: str, group: dict[str, Any], debian: list[str]) -> None:
    """`debian` has the packages of all groups, since each run of apt costs seconds by itself."""
    if is_installed(name, group):
        return
    folder = TOOLS / name
    print(f"Installing {name} into {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if "conda" in group:
        conda = install_conda_for_windows if group.get("windows") else install_conda
        asyncio.run(conda(group["conda"], folder / "conda"))
    for path, text in group.get("files", {}).items():
        (folder / path).write_text(text)
    if name == "base":
        has_npm.set()
    if "npm" in group:
        has_npm.wait()
        quiet = ("--no-audit", "--no-fund", "--loglevel=error")
        run("npm", "install", *quiet, "--prefix", folder, *group["npm"])
    if "pip" in group:
        uv = (sys.executable, "-m", "uv", "--quiet")
        run(*uv, "venv", "--python", sys.executable, folder / "pip")
        system = ["--python-platform", "windows"] if group.get("windows") else []
        run(*uv, "pip", "install", "--python", folder / "pip/bin/python", *system, *group["pip"])
    if "debian" in group:
        install_debian(debian)
    (folder / "installed.json").write_text(json.dumps(group, sort_keys=True))


def main() -> None:
    groups: dict[str, dict[str, Any]] = {}
    for file in sorted(SCRIPTS.glob("toolchain/*.toml")):
        groups |= tomllib.loads(file.read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extended", action="store_true")
    parser.add_argument("group", nargs="*")
    arguments = parser.parse_args()
    usual = [name for name in groups if arguments.extended or not groups[name].get("extended")]
    wanted = set(arguments.group or usual)
    if any("npm" in groups[name] for name in wanted):
        wanted.add("base")
    missing = [name for name in sorted(wanted) if not is_installed(name, groups[name])]
    if "base" not in missing:
        has_npm.set()
    debian = [package for name in missing for package in groups[name].get("debian", [])]
    TOOLS.mkdir(exist_ok=True)

    def provide(name: str) -> None:
        try:
            with locked(name):
                install(name, groups[name], debian)
        finally:
            if name == "base":
                has_npm.set()

    # All at once, because much of the time goes into waiting for downloads.
    with ThreadPoolExecutor(len(groups)) as pool:
        list(pool.map(provide, missing))


if __name__ == "__main__":
    main()
