"""Whose findings count: the project's own checker's, and who hears when that is missing."""

import pytest

from support.agents import Player
from support.editing import Editor, places
from support.editor import codes, editing
from support.languages import TY, errors
from support.places import placed
from support.verified import BIOME, ESLINT, OXLINT, narrow_path

# ty reads the bodies of functions without annotations, and by default mypy does not.
ONLY_TY_MINDS = 'def loose():\n    return "a" + 1\n'
NO_MYPY = '[[server]]\nid = "mypy"\ncommand = ["mypy-that-is-not-installed"]'


def running(project):
    return sorted(server["id"] for server in project.servers())


async def test_a_project_that_chose_mypy_is_judged_by_mypy_alone(project):
    configuration = "[metadata]\r\nname = a\r\n\r\n[mypy]\r\nfiles = src\r\npretty = True\r\n"
    project.write({"setup.cfg": configuration, "src/lib.py": TY.library})
    project.write({"src/caller.py": TY.caller + TY.bad})
    project.commit()
    agent = Player(project)
    assert not await agent.write({"src/loose.py": ONLY_TY_MINDS})
    assert not await agent.stop()

    heard = await agent.write({"src/lib.py": TY.changed_library})
    assert "1 new error" in heard.text and "src/caller.py:3:1" in heard.text
    assert "[mypy call-arg]" in heard.text and (await agent.stop()).denied
    await agent.write({"src/lib.py": TY.library, "tests/outside.py": TY.bad})
    assert not await agent.stop()
    assert running(project) == ["mypy"]

    hover = await project.call("LspHover", file_path="src/lib.py", symbol="total")
    assert "a: int" in hover.text and running(project) == ["mypy", "ty"]
    project.write({"setup.py": ""})  # The topmost file, which mypy leaves out.
    doctor = await project.call("doctor")
    assert "ty serves navigation only" in doctor.text and "fails" not in doctor.text
    project.write({"setup.py": None})
    assert project.git("status", "--short", "--ignored").split() == [
        *("??", "src/loose.py", "??", "tests/")
    ]


async def test_several_missing_checkers_make_one_note_and_one_command(project):
    project.configure(f'{NO_MYPY}\n[[server]]\nid = "ruff"\ncommand = ["no-such-ruff"]\n')
    project.write({"pyproject.toml": "[tool.mypy]\n[tool.ruff]\n", "a.py": ""})
    *_, warning, way = (await project.call("agent.setup", agent="claude")).text.splitlines()
    assert "not judging by mypy, ruff," in warning and warning.count("stands in") == 1
    assert way == "To install what is missing: lspgate server install mypy ruff"


async def test_the_person_hears_once_that_the_gate_is_not_judging(project):
    narrow_path(project, "sh", "git")
    project.configure(NO_MYPY)
    project.write({"pyproject.toml": "[tool.mypy]\n", "a.py": "", "main.go": ""})
    project.commit()
    mend, mend_go = "`lspgate server install mypy`", "`lspgate server install gopls`"
    setup = await project.call("agent.setup", agent="claude")
    assert mend in setup.text and mend_go in setup.text and not project.servers()

    agent = Player(project)
    await agent.write({"a.py": TY.good})
    heard = await agent.stop()
    assert "not judging by mypy" in heard.notice and mend in heard.notice and not heard.denied
    assert not await agent.stop()
    await agent.write({"a.py": TY.bad})
    heard = await agent.stop()
    assert "1 error at a.py:1" in heard.notice and not heard.denied
    assert not await agent.stop()
    assert mend in (await project.call("gate.check")).text
    await agent.write({"main.go": "package main\n"})
    assert mend_go in (await agent.stop()).notice
    await agent.write({"other.go": "package main\n"})
    assert not await agent.stop()

    project.write({"main.go": None, "other.go": None})
    doctor = await project.call("doctor")
    assert doctor.exit_code == 1 and mend in doctor.text and "Every server" not in doctor.text


@pytest.mark.extended
async def test_a_project_with_two_checkers_has_both(project):
    project.use("base")
    project.write({"pyproject.toml": '[tool.mypy]\nfiles = "a.py"\n[tool.pyright]\n'})
    project.write({"a.py": TY.bad, "b.py": TY.good})
    assert (await project.call("check", paths=["b.py"])).status == "clean"
    found = errors(await project.call("check", paths=["a.py"]))
    assert sorted(each.source for each in found) == ["mypy", "pyright"]


@pytest.mark.extended
@pytest.mark.parametrize("kind", ["sandbox", "computer"])
async def test_mypy_in_other_places(project, kind):
    project.use("mypy1")
    project.write({"part/mypy.ini": "[mypy]\nstrict = true\n", "part/a.py": "def f(): ...\n"})
    async with placed(project, kind):
        [found] = errors(await project.call("check", paths=["part/a.py"]))
        assert found.code == "no-untyped-def"
        heard = await Editor(project).shell("mv part/a.py part/b.py; echo 'x' >> part/b.py")
        assert places(heard) == [("part/b.py", 2)] and "may be older" not in heard.text


@pytest.mark.extended
async def test_an_editor_sees_mypy_on_unsaved_text(project):
    project.write({"mypy.ini": "[mypy]\n", "lib.py": TY.library})
    project.write({"caller.py": TY.caller + ONLY_TY_MINDS})
    async with editing(project) as editor:
        editor.open("caller.py")
        assert await editor.diagnostics("caller.py") == []
        editor.change("caller.py", TY.bad)
        assert codes(await editor.diagnostics("caller.py")) == ["assignment"]


@pytest.mark.extended
@pytest.mark.parametrize("sample", [ESLINT, BIOME, OXLINT], ids=lambda sample: sample.server)
async def test_a_linter_joins_where_the_project_has_and_configures_it(project, sample):
    project.use("base", "linters")
    old = "/* é😀 */ debugger;\n"
    project.write({**sample.others, "my é.js": old, "dist/built.js": old})
    result = await project.call("check", paths=["my é.js"])
    assert result.status == "clean" and "`npm install`" in result.text  # PATH's is not its own.

    sample.prepare(project)
    project.use("base")
    project.configure("")
    project.write({".gitignore": "node_modules\n"})
    project.commit()
    before = project.git("status", "--short", "--ignored")
    editor = Editor(project)
    heard = await editor.write({"my é.js": old + "if (globalThis.a) { debugger; }\n"})
    assert places(heard) == [("my é.js", 2)] and "may be older" not in heard.text
    result = await project.call("check", paths=["my é.js", "dist/built.js"])
    assert not result.failed, result.text
    assert [(d.file, d.line, d.character) for d in errors(result)] == [
        ("my é.js", 1, 10),
        ("my é.js", 2, 21),
    ]
    project.write({"my é.js": old})
    assert project.git("status", "--short", "--ignored") == before

    project.write(dict.fromkeys(sample.others, "{ broken"))
    result = await project.call("check", paths=["main.js"])
    assert result.status == "unknown" and sample.server in result.text
