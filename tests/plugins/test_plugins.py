"""Plugins from outside the wheel, in a real daemon."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lspgate
from lspgate import api
from lspgate.api import Denial, Notice, hookimpl, hookspecs
from support.agents import Player
from support.project import until
from support.scripted import check, is_alive, scripted
from support.toolchain import CHECKOUT

PAGE = "".join(
    (CHECKOUT / "docs" / page).read_text() for page in ("guides/plugins.md", "reference/python.md")
)


@pytest.fixture
def site(project):
    """A folder of packages on the daemon's path."""
    folder = project.home / "site"
    folder.mkdir()
    project.env["PYTHONPATH"] = str(folder)
    return folder


def install(site, source):
    (site / "foreign.py").write_text(f"from lspgate.api import hookimpl\n{source}\n")
    about = site / "foreign-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: foreign\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[lspgate]\nforeign = foreign\n")


async def test_the_manuals_sample_adds_a_tool_and_denies_another(project, site, monkeypatch):
    project.write({"cart.py": "x: int = ''  # TODO TODO\n", "vault/keys.py": "secret = 1\n"})
    assert project.cli("todos", "cart.py").returncode == 64

    sample = project.home / "sample"
    sample.mkdir()
    for name, text in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        (sample / name).write_text(text)
    uv = Path(sys.executable).with_name("uv")
    installing = [uv, "pip", "install", "--no-deps", "--python", sys.executable, "--target", site]
    subprocess.run([*installing, sample], check=True, capture_output=True)

    for command, output in re.findall(r"^\$ lspgate (.*)\n(.*\n)", PAGE, re.MULTILINE):
        assert project.cli(*command.split()).stdout == output
    assert project.cli("check", "vault/keys.py").returncode == 3
    assert project.json("todos", "cart.py")["todos"] == 2
    assert "CountTodos" in [tool["name"] for tool in project.json("tool", "list")["tools"]]
    assert project.json("todos", "../state/config.toml")["reason"] == "not-authorized"
    heard = await Player(project, cli=True).write({"vault/keys.py": "secret = 2\n"})
    assert heard.denied and "is in the vault" in heard.text

    monkeypatch.chdir(project.root)
    monkeypatch.setattr(os, "environ", project.daemon_env())
    names = {}
    exec(re.search(r"```python\n(import lspgate\n.*?)```", PAGE, re.DOTALL)[1], names)
    assert len(await names["errors"]()) == 1


def test_a_gate_that_raises_denies_until_it_is_uninstalled(project, site):
    project.write({"a.py": "x = 1\n"})
    install(site, "@hookimpl\ndef lspgate_gate(): return 1 / 0")
    result = project.json("check", "a.py")
    assert (result["status"], result["reason"]) == ("refused", "gate")
    assert "plugin foreign" in result["text"] and "ZeroDivisionError" in result["text"]
    shutil.rmtree(site / "foreign-1.dist-info")
    assert project.json("check", "a.py")["status"] == "clean"


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("@hookimpl\ndef lspgate_gaet(): ...", "lspgate_gaet"),
        ("@hookimpl\ndef lspgate_gate(atempt): ...", "atempt"),
        ("def lspgate_gate(): ...", "lacks @hookimpl"),
    ],
)
def test_a_misspelt_hook_keeps_the_daemon_from_starting(project, site, source, told):
    install(site, source)
    done = project.cli("check", ".")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "`foreign`" in done.stderr and told in done.stderr


async def test_an_upgrade_replaces_the_daemon_and_its_servers(project, site):
    package = shutil.copytree(Path(lspgate.__file__).parent, site / "lspgate")
    server = scripted(project)
    project.write({"a.my": "BAD\n"})
    assert project.cli("check", "a.my").returncode == 1
    old = project.json("daemon", "status")
    assert project.json("daemon", "status")["pid"] == old["pid"]
    front = package / "__init__.py"
    front.write_text(front.read_text().replace(f'"{lspgate.__version__}"', '"999.0"'))
    assert project.json("daemon", "status")["version"] == "999.0"
    await until(lambda: not is_alive(old["pid"]) and not server.alive, 5)


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("no", [Denial("no"), True, RuntimeError("no")], ids=repr)
async def test_no_approval_hides_a_denial(project, first, no):
    class Gate:
        def __init__(self, answer):
            self.answer = answer

        @hookimpl
        async def lspgate_gate(self):
            if isinstance(self.answer, Exception):
                raise self.answer
            return self.answer

    gates = [Gate(no), Gate(Notice("fine by me")), Gate(None)]
    project.plugins += gates if first else reversed(gates)
    server = scripted(project)
    project.write({"a.my": "fine\n"})
    assert (await check(project)).reason == "gate" and not server.launches


def test_the_manual_names_every_hook_and_only_names_that_exist():
    documented = set(re.findall(r"`(lspgate_\w+)[(`]", PAGE))
    assert documented == {name for name in vars(hookspecs) if name.startswith("lspgate_")}
    stable = PAGE.partition("## The stable part")[2].partition("\n## ")[0]
    cells = " ".join(re.findall(r"^\| (`.*?) \|", stable, re.MULTILINE))
    assert set(re.findall(r"`(\w+)", cells)) <= set(api.__all__)
