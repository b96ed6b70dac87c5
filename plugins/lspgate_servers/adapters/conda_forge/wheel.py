"""Getting py-rattler, which is too large for lspgate to depend on."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_VERSION = REQUIREMENTS.read_text().splitlines()[1].split()[0].partition("==")[2]


def provide(cache: Path, scratch: Path) -> None:
    """Make the pinned version importable, from a folder that appears whole or not at all."""
    if sys.version_info < (3, 10):
        raise RuntimeError(f"py-rattler needs Python 3.10 or newer, and {sys.executable} is older.")
    if any(each.version == _VERSION for each in distributions(name="py-rattler")):
        return
    folder = cache / f"py-rattler-{_VERSION}-{sysconfig.get_platform()}"
    if not (folder / "rattler").is_dir():
        print(f"Fetching py-rattler {_VERSION}", flush=True)
        draft = scratch / "py-rattler"
        options = ["--no-deps", "--only-binary=:all:", "--require-hashes", "--quiet"]
        argv = [*_installer(), *options, "--target", str(draft), "-r", str(REQUIREMENTS)]
        if subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            raise RuntimeError(f"py-rattler {_VERSION} could not be fetched from PyPI.")
        _publish(draft, folder)
    sys.path.insert(0, str(folder))


def _installer() -> list[str]:
    """An environment that uv or pipx made has no pip, but its Python mostly carries one."""
    pip = ["install", "--no-input", "--no-user", "--no-compile", "--disable-pip-version-check"]
    if PathFinder.find_spec("pip"):
        return [sys.executable, "-m", "pip", *pip]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--python", sys.executable]
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in (bundled, sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled):
        for wheel in Path(folder).glob("pip-*.whl"):
            return [sys.executable, str(wheel / "pip"), *pip]
    raise RuntimeError(
        f"{sys.executable} has no pip to fetch py-rattler with. Put uv on PATH, or install your "
        "system's python3-venv."
    )


def _publish(draft: Path, folder: Path) -> None:
    beside = folder.with_name(f"{folder.name}~{os.getpid()}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, beside)  # The cache may be on another disk.
    try:
        beside.rename(folder)
    except OSError:  # Another install was first.
        shutil.rmtree(beside)
