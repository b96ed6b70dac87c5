"""The commands as a person types them."""

import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress

import pytest

from lspgate.api import Action, Command, Params, Result, hookimpl
from lspgate.core.commands import Usage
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
    for text, code, expected in [(b"", 1, b"new errors"), (b"caf\xe9", 64, b"not UTF-8")]:
        done = project.cli("check", "shop/cart.py", "--stdin", input=text, text=False)
        assert done.returncode == code and expected in done.stdout + done.stderr, done

    below = project.cli("--workspace", "..", "check", "checkout.py", cwd=project.root / "shop")
    assert below.stdout.startswith("shop/checkout.py:10:23")
    result = project.json("tool", "call", "LspDiagnostics", '{"file_path": "shop/checkout.py"}')
    [found] = result["diagnostics"]
    assert (result["status"], found["code"], found["source"]) == (
        "problems",
        "invalid-argument-type",
        "ty",
    )


def listed(page):
    """The commands of a help page, each with its summary."""
    commands = page.partition("Global flags")[0]
    rows = re.findall(r"(?m)^  (?!lspgate )(\S+(?: \S+)?)  +(.+(?:\n {4,}.+)*)", commands)
    return {words: " ".join(summary.split()) for words, summary in rows}


def usage(project, line):
    command_line = project.kernel.command_line
    with pytest.raises(Usage) as raised:
        flags, rest = command_line.split(line.split())
        command_line.parse(rest, flags.help)
    return raised.value


async def test_the_help_starts_small_and_can_show_everything(project):
    short, whole = project.cli("--help").stdout, project.cli("--help", "--all").stdout
    assert {"setup", "check", "doctor", "gate check"} <= listed(short).keys()
    assert len(listed(short)) <= 16 and len(short.splitlines()) <= 40
    assert "`lspgate --help --all`" in short

    summaries = {command.words: entry.summary for command, entry in project.kernel.command_line}
    assert listed(short).items() < summaries.items() < listed(whole).items()
    assert listed(whole).keys() - summaries.keys() == {"daemon status", "daemon stop"}
    assert max(map(len, whole.splitlines())) <= 100
    assert project.cli().stdout == short and project.cli("help", "--all").stdout == whole


async def test_another_plugins_command_is_in_the_short_help(project):
    async def count(call, params):
        return Result()

    class Plugin:
        @hookimpl
        def lspgate_actions(self):
            return [Action("todos", "Count the TODOs.", Params, count, command=Command("todos"))]

    project.plugins.append(Plugin())
    assert "From other plugins:\n  todos  Count the TODOs.\n\n" in usage(project, "--help").text
    assert "`lspgate todos`?" in usage(project, "tods").text


async def test_a_mistake_suggests_the_nearest(project):
    for line, guess in {
        "chek a.py": "`lspgate check`",
        "chek --help": "`lspgate check`",
        "def a.py total": "`lspgate definition`",
        "gat chek": "`lspgate gate check`",
        "gate chek": "`lspgate gate check`",
        "install pyright": "`lspgate server install`",
        "list server": "`lspgate server list`",
        "stop": "`lspgate server stop`",
        "lsp listn 7658": "`lspgate lsp listen`",
        "gate check --bse=main": "`--base`",
        "account add ann --rol user": "`--role`",
        "check --jsn": "`--json`",
        "--jsno check": "`--json`",
        "--all": "`--help --all`",
        "xyzzy": None,
        "list": None,
        "gate xyzzy": None,
        "check --xyzzy": None,
        "doctor -- --jsn": None,
    }.items():
        said = usage(project, line)
        found = re.search(r"Did you mean (.*)\?", said.text)
        assert said.mistake and (found and found[1]) == guess, (line, said.text)

    done = project.cli("gate", "chek")
    assert (done.returncode, done.stdout) == (64, "") and "`lspgate gate check`?" in done.stderr
