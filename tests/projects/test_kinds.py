"""Every file that holds code counts, however its language is told."""

import json

import pytest

from changes.scenes import (
    APP,
    BROKEN,
    LIB,
    assert_gate,
    assert_harmless,
    assert_refused,
    assert_told,
    commit,
)
from lspgate.api import Failure, SourceFile
from lspgate.api.notebooks import cells_of
from lspgate_servers.catalog.endings import usual_name
from support.agents import Player
from support.languages import PYRIGHT, TS5, TS7, TY, errors, for_dialects

SCRIPT = f"#!/usr/bin/env -S uv run --script\n{APP}"
CELLS = ["%matplotlib inline\nfrom lib import (\n    f,\n)", 'print("é😀\\t", f(1))']


def notebook(cells, language="python", **style):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    prose = {"cell_type": "markdown", "metadata": {}, "source": "no code"}
    cells = [prose, *({**code, "source": cell.splitlines(True)} for cell in cells)]
    about = {"nbformat": 4, "nbformat_minor": 4, "metadata": {"language_info": {"name": language}}}
    return json.dumps({"cells": cells, **about}, **{"indent": 1, **style})


def line_of(text, word):
    return text[: text.index(word)].count("\n") + 1


@pytest.mark.parametrize(
    ("name", "start", "ending"),
    [
        ("tool", "#!/usr/bin/python3.11 -u\r\n", ".py"),
        ("tool", "\ufeff#! /usr/bin/env python", ".py"),
        ("tool", "#!/usr/bin/env -S PYTHONUTF8=1 python3.13t -X dev\n", ".py"),
        ("tool", "#!/usr/bin/env -Suv run --with sh --script\n", ".py"),
        ("tool", "#!/home/sh/node/bin/python\n", ".py"),
        ("tool.cgi", "#!/usr/bin/perl -w\n", ".pl"),
        ("tool", "#!/usr/bin/env -S npx tsx\n", ".ts"),
        ("tool", "#!/bin/sh\n", ".sh"),
        ("tool", "#!/usr/bin/make -f\n# python\n", ""),
        ("tool", "# python\n", ""),
        ("tool", "#!", ""),
        ("gradlew", "#!/bin/sh\n", ""),
        ("pre-commit", "#!/usr/bin/python\n", ".py"),
        ("notes.txt", "#!/bin/sh\n", ""),
        ("window.PYW", "", ".py"),
    ],
)
def test_how_a_file_tells_its_language(name, start, ending):
    assert usual_name(name, start.encode()) == name + ending


@pytest.mark.parametrize("style", [{}, {"ensure_ascii": False}, {"indent": None}])
def test_a_place_in_a_cell_is_found_in_the_file(style):
    text = "\ufeff" + notebook(CELLS, **style).replace("\n", "\r\n")
    file = SourceFile("n.ipynb", text.encode())
    first, second = cells_of(file)
    for cell, at, rest in ((first, (2, 4), "f,"), (second, (0, 15), "f(1)"), (first, (9, 0), '"')):
        line, column = file.from_lsp(cell.in_file({"line": at[0], "character": at[1]}))
        assert file.line(line)[column - 1 :].startswith(rest)


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"cells": [{"cell_type": "code", "source": [1]}]}', notebook(["1"], "R")]
)
def test_a_notebook_that_cannot_be_checked_says_so(text):
    with pytest.raises(Failure):
        cells_of(SourceFile("n.ipynb", text.encode()))


async def test_an_old_error_in_a_notebook_stays_old(project):
    old = ["from lib import f", "f(1, 2)"]
    commit(project, {"n.ipynb": notebook(old)})
    await assert_harmless(Player(project), {"n.ipynb": notebook(["n = 1", old[0], f"{old[1]}\nn"])})


async def test_callers_in_scripts_and_notebooks_are_heard(project):
    """ty's own command takes up all but the script, so only that one does not block."""
    cells = notebook(CELLS)
    commit(project, {"app.py": None, "bin/tool": SCRIPT, "window.pyw": APP, "n.ipynb": cells})
    assert (await project.call("check", paths=["."])).data["checked"] == 4
    agent, blocking = Player(project), ("window.pyw:2", f"n.ipynb:{line_of(cells, 'f(1)')}")
    assert_told(await agent.write({"lib.py": BROKEN}), "bin/tool:3", *blocking)
    heard = await agent.stop()
    assert heard.denied and all(place in heard.text for place in blocking)
    await agent.write({"window.pyw": None, "n.ipynb": notebook(["from lib import f\nf(1, 2)"])})
    assert not (await agent.stop()).denied
    await assert_gate(project)


@for_dialects(TY, pytest.param(PYRIGHT, marks=pytest.mark.extended))
async def test_a_search_takes_in_scripts_and_names_notebooks(project, dialect):
    dialect.prepare(project)
    commit(project, {"bin/tool": SCRIPT, "other.ipynb": notebook(["1"]).replace("no code", "f")})
    for start in ("lib.py", "bin/tool"):
        result = await project.call("LspFindReferences", file_path=start, symbol="f")
        assert result.status == "ok", result.text
        assert {at.file for at in result.locations} == {"lib.py", "app.py", "bin/tool"}
    result = await project.call("repair.rename", uri="lib.py", symbol="f", new_name="g")
    assert "+g(1)" in result.text.partition("bin/tool")[2] and not result.failed, result.text
    project.write({"n.ipynb": notebook(CELLS)})
    result = await project.call("LspFindReferences", file_path="lib.py", symbol="f")
    assert result.reason == "incomplete" and "Not searched: n.ipynb" in result.text
    assert "n.ipynb" not in {at.file for at in result.locations}
    result = await project.call("repair.rename", uri="lib.py", symbol="f", new_name="g")
    assert result.failed and "Not searched: n.ipynb" in result.text


async def test_code_that_no_server_can_judge_is_named_and_never_blocks(project):
    commit(project, {"notes.md": "```py\n1 +\n```\n", "Makefile": "", "a.sql": "", "data": "\0"})
    assert (await project.call("check", paths=["."])).status == "clean"
    agent = Player(project)
    for name, text in {
        "a.groovy": "1",
        "run": "#!/bin/zsh\n",
        "r.ipynb": notebook(["1"], "R"),
    }.items():
        assert f"could not check {name}" in (await agent.write({name: text})).text
        heard = await agent.stop()
        assert not heard.denied and name in heard.notice
        for paths in (["."], []):
            result = await project.call("check", paths=paths)
            assert result.status == "unknown" and f"Not checked: {name}" in result.text
    assert (await project.call("check", paths=["."])).reason == "incomplete"
    assert "Cannot be checked on host: groovy, zsh" in (await project.call("doctor")).text
    project.write({"lspgate.toml": "[languages]\ngroovy = []\nzsh = []\n", "r.ipynb": None})
    assert (await project.call("check", paths=["."])).status == "clean"


@pytest.mark.extended
async def test_beside_pyright_ty_helps_with_notebooks_and_ruff_blocks(project):
    project.use("base")
    settings = '[tool.pyright]\n[tool.ruff.lint]\nselect = ["F"]\n'
    cells = notebook(CELLS)
    commit(project, {"app.py": None, "pyproject.toml": settings, "n.ipynb": cells, "tool": SCRIPT})
    agent, line = Player(project), line_of(cells, "f(1)")
    assert_told(await agent.write({"lib.py": BROKEN}), "tool:3", f"n.ipynb:{line}")
    assert not (await agent.stop()).denied
    await agent.write({"lib.py": LIB, "n.ipynb": cells.replace("f(1)", "g(f)")})
    await assert_refused(agent, f"n.ipynb:{line}")
    assert "jupyter, 1 file\n  works    ty" in (await project.call("doctor")).text


@pytest.mark.extended
@for_dialects(TS5, TS7)
async def test_a_node_script(project, dialect):
    dialect.prepare(project)
    project.write({"cli": "#!/usr/bin/env node\nconst n = 1;\n", "a.ts": dialect.good})
    assert (await project.call("check", paths=["."])).data["checked"] == 2
    project.write({"cli": "#!/usr/bin/env node\nconst n: number = 1;\n"})
    assert [found.line for found in errors(await project.call("check", paths=["."]))] == [2]


@pytest.mark.extended
async def test_a_shell_script(project):
    project.use("small-servers", "shellcheck")
    project.write({"deploy": "#!/bin/bash\nif true\n"})
    assert errors(await project.call("check", paths=["."]))
