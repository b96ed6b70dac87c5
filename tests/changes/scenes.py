"""A library with one caller, and what an agent, its stop and the gate make of changes to them."""

import re
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from support.agents import Player

LIB = "def f(x: int) -> int: return x\n"
BROKEN = "def f(x: int, y: int) -> int: return x\n"
APP = "from lib import f\nf(1)\n"
SED = "sed -i 's/x: int/x: int, y: int/' lib.py"
"""Turns LIB into BROKEN."""
CALL = "app.py:2"
"""Where that breaks APP."""


def commit(project, files=None, then="true"):
    """Commit LIB and APP with these files over them, and what the shell line `then` makes."""
    files = {"lib.py": LIB, "app.py": APP, **(files or {})}
    project.write({name: text for name, text in files.items() if text is not None})
    sh(project, f"git init -q && {then} && git add -A && git commit -q --allow-empty -m work")


def sh(project, line):
    """What a person does, outside any tool call."""
    project.shell("sh", "-c", line)


def branch(project, name, files):
    """Commit these files on a new branch, and go back."""
    project.git("switch", "--quiet", "--create", name)
    project.write(files)
    sh(project, f"git add -A && git commit -qm {name} && git switch -q -")


def commit_with_submodule(project):
    """`lib.py` is in the submodule `sub`, whose origin is `../origin`."""
    origin = "mkdir ../origin && mv lib.py ../origin && cd ../origin && git init -q"
    adding = f"({origin} && git add -A && git commit -qm lib) && git submodule -q add ../origin sub"
    commit(project, {"app.py": APP.replace("lib", "sub.lib")}, adding)


def make_venv(folder):
    """A virtual environment without packages. Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    return packages


async def act(agent, step):
    """A shell line, or the files for an edit tool."""
    return await (agent.shell(step) if isinstance(step, str) else agent.write(step))


async def begin(agent, step):
    """Only the first hook of a shell line, or of a write of one file. Returns the tool."""
    if isinstance(step, str):
        tool = agent.shell_use(step)
    else:
        [(name, content)] = step.items()
        tool = agent.use("Write", file_path=str(agent.project.root / name), content=content)
    assert not await agent.send("before", **tool)
    return tool


async def finish(agent, tool):
    return await agent.send("after", **tool, tool_response={})


async def warmed(project):
    """An agent in a project whose every file has had a verdict."""
    result = await project.call("check", paths=["."])
    assert result.status in ("clean", "problems"), result.text
    return Player(project)


@contextmanager
def paused(project):
    """The project's one server answers nothing meanwhile."""
    [server] = project.servers()
    process = psutil.Process(server["pid"])
    process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def errors(text):
    """`path:line` of each error that a text lists, as often as it does. None may be in doubt."""
    assert "may be older" not in text, text
    return sorted(re.findall(r"(?m)^(\S.*?:\d+):\d+: error: ", text))


def assert_told(heard, *places):
    assert not heard.denied and errors(heard.text) == sorted(places), heard


async def assert_refused(agent, *places):
    heard = await agent.stop()
    assert heard.denied and errors(heard.text) == sorted(places), heard


async def assert_passes(agent):
    heard = await agent.stop()
    assert not heard, heard


async def assert_unknown(agent):
    heard = await agent.stop()
    assert not heard.denied and "unknown" in heard.notice, heard


async def assert_gate(project, *places, **params):
    """BLOCKED by exactly these errors, or CLEAR if there are none."""
    result = await project.call("gate.check", **params)
    found = sorted(f"{d.file}:{d.line}" for d in result.diagnostics if d.severity == "error")
    expected = "BLOCKED" if places else "CLEAR"
    assert (result.data.get("gate"), found) == (expected, sorted(places)), result.text


async def assert_caught(agent, step, *places):
    """The step is told, refuses the stop and blocks the gate, with exactly these errors."""
    assert_told(await act(agent, step), *places)
    await assert_refused(agent, *places)
    await assert_gate(agent.project, *places)


async def assert_harmless(agent, step):
    heard = await act(agent, step)
    assert not heard, heard
    await assert_passes(agent)
    await assert_gate(agent.project)
