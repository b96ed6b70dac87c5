"""The commands as a person types them."""

import os
import pty
import shutil
import subprocess
from contextlib import suppress

from support.toolchain import CHECKOUT, LSPGATE


def in_terminal(project, *argv):
    ours, theirs = pty.openpty()
    env = project.daemon_env() | {"TERM": "xterm"}
    with subprocess.Popen(
        [LSPGATE, *argv], cwd=project.root, env=env, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # A terminal's end is an error on Linux.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_the_example_project(project):
    shutil.copytree(CHECKOUT / "example", project.root, dirs_exist_ok=True)
    shown = in_terminal(project, "check", ".")
    assert "Starting ty" in shown and "\x1b[1;31merror\x1b[0m" in shown

    for line, code, expected in [
        ("check shop", 1, "shop/checkout.py:10:23: error:"),
        ("check shop/cart.py", 0, "clean"),
        ("check nothing.py", 2, "unknown (unreadable)"),
        ("check /etc/hostname", 3, "refused (not-authorized)"),
        ("definition shop/checkout.py:10:17", 0, "shop/cart.py:14:9: def total"),
        ("definition shop/checkout.py:5 cart --kind type", 0, "class Cart"),
        ("references shop/cart.py Cart.total", 0, "3 references in 2 files."),
        ("hover shop/cart.py total", 0, "The price in cents"),
        ("outline shop/cart.py", 0, "  14:9 method total"),
        ("symbols Cart.total", 0, "shop/cart.py:14:9: method total"),
        ("references --help", 0, "lspgate references cart.py:12:9"),
        ("--help", 0, "Exit codes"),
        ("hover shop/cart.py", 64, "give `symbol`"),
        ("chek", 64, "There is no command `chek`"),
    ]:
        done = project.cli(*line.split())
        assert done.returncode == code and expected in done.stdout + done.stderr, (line, done)
        assert "\x1b" not in done.stdout

    below = project.cli("--workspace", "..", "check", "checkout.py", cwd=project.root / "shop")
    assert below.stdout.startswith("shop/checkout.py:10:23")
    result = project.json("tool", "call", "LspDiagnostics", '{"file_path": "shop/checkout.py"}')
    [found] = result["diagnostics"]
    assert (result["status"], found["code"], found["source"]) == (
        "problems",
        "invalid-argument-type",
        "ty",
    )
