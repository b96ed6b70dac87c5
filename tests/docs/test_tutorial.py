"""The tutorial and `make demo`, run as a newcomer would."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.project import PATIENCE
from support.toolchain import CHECKOUT, LSPGATE

MARK = "-- next command --"


def steps():
    """Each command of the page, with the output shown below it."""
    page = (CHECKOUT / "docs/tutorial.md").read_text()
    sessions = "".join(re.findall(r"(?ms)^```console\n(.*?)^```", page))
    found = re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", sessions)
    return [(command.replace("\n> ", "\n"), shown) for command, shown in found]


def as_pattern(shown):
    """`…` stands for any text in a line, or alone on a line for any lines."""
    return "".join(
        r"(?:.*\n)+" if line == "…\n" else ".*".join(map(re.escape, line.split("…")))
        for line in shown.splitlines(keepends=True)
    )


@pytest.mark.parametrize("installs", [False, pytest.param(True, marks=pytest.mark.extended)])
def test_the_tutorial_prints_what_it_shows(project, installs):
    env = project.daemon_env()
    programs = project.home / "bin"
    programs.mkdir()
    env["PATH"] += f"{os.pathsep}{programs}"
    chosen = steps()
    if installs:
        # The developer's own settings say where the package index is.
        index = r"UV_|PIP_|SSL_|(?i:\w+_proxy)"
        env |= {key: value for key, value in os.environ.items() if re.match(index, key)}
        env |= {"UV_PYTHON": str(Path(LSPGATE).with_name("python"))}
        (programs / "uv").symlink_to(Path(LSPGATE).with_name("uv"))
    else:
        assert chosen.pop(0)[0].startswith("uv tool install")
        (programs / "lspgate").symlink_to(LSPGATE)

    script = "".join(f"{command}echo '{MARK}'\n" for command, _ in chosen)
    printed = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}lspgate daemon stop"],
        cwd=CHECKOUT,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        timeout=PATIENCE,
    ).stdout
    *outputs, last = printed.split(f"{MARK}\n")
    for (command, shown), output in zip(chosen, outputs, strict=True):
        assert re.fullmatch(as_pattern(shown), output), f"$ {command}{output}"
    assert len(chosen) > 10 and last == "Stopped the daemon.\n"


def test_the_demo_prints_the_mistake_and_nothing_else(project):
    # The project's environment has none of the variables of a `make` that runs this test.
    done = subprocess.run(
        ["make", "demo"], cwd=CHECKOUT, env=project.env, capture_output=True, text=True
    )
    shown = (
        "$ lspgate check example/shop\nshop/checkout.py:10:23: error: …\n1 error in 3 files (ty).\n"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(as_pattern(shown), done.stdout), done.stdout
