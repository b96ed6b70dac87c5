"""mypy behind its adapter gives what the `mypy` command gives, also where dmypy would not."""

import os
import re
import subprocess
import sys

import pytest

from support.agents import Player
from support.languages import TY, errors
from support.toolchain import folders

pytestmark = pytest.mark.extended


@pytest.fixture(params=["new", "old"])
def mypy(request, project):
    """The errors of the project's own command."""
    own = folders("mypy1")[0] if request.param == "old" else os.path.dirname(sys.executable)
    project.env["PATH"] = os.pathsep.join([own, project.env["PATH"]])

    def run(*targets):
        argv = ["mypy", f"--cache-dir={os.devnull}", "--no-pretty", *targets]
        env = {**project.env, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(argv, cwd=project.root, env=env, capture_output=True, text=True)
        found = re.findall(r"(?m)^(.+?):(\d+): error: .*\[([\w-]+)\]$", done.stdout)
        return sorted((file, int(line), code) for file, line, code in found)

    return run


async def found(project, path):
    result = await project.call("check", paths=[path])
    assert not result.failed, result.text
    return sorted((each.file, each.line, each.code) for each in errors(result))


async def test_the_projects_configuration_decides(project, mypy):
    configuration = """[tool.mypy]
packages = ["app"]
mypy_path = "src:more"
exclude = ["skipped"]
follow_imports = "silent"
pretty = true
junit_xml = "junit.xml"
[[tool.mypy.overrides]]
module = "app.strict"
disallow_untyped_defs = true
"""
    partial = "class A:\n    late = None\n    def set(self) -> None:\n        self.late = 1\n"
    project.write(
        {
            "pyproject.toml": configuration,
            "more/lib.py": TY.library + TY.bad,
            "src/app/__init__.py": "",
            "src/app/skipped.py": TY.bad,
            "src/app/strict.py": "def f(): ...\n",
            "src/app/partial.py": partial,
            "src/app/main.py": TY.caller + 'total("one")\n',
            "src/app/marked é.py": '\ufeffa = "é😀"\r\nb: int = a\r\n',
            "src/app/latin.py": '# coding: latin-1\na: int = "é"\n'.encode("latin-1"),
        }
    )
    result = await project.call("check", paths=["."])
    assert "Not checked: more/lib.py and 1 more" in result.text
    assert [each.character for each in errors(result) if "marked" in each.file] == [10]
    assert (await project.call("check", paths=["more/lib.py"])).status == "unknown"
    project.write({"more/lib.py": TY.changed_library + TY.bad})
    ours = await found(project, ".")
    assert sorted(path.name for path in project.root.iterdir()) == ["more", "pyproject.toml", "src"]
    assert ours == mypy() and len(ours) >= 5


async def test_edits_that_dmypy_would_miss(project, mypy):
    project.write({"mypy.ini": "[mypy]\n", "caller.py": TY.caller})
    for round in range(4):
        project.write({"lib.py": TY.library.replace("total", "other" if round % 2 else "total")})
        os.utime(project.root / "lib.py", (1, 1))
        assert len(await found(project, "caller.py")) == round % 2
    project.write({"lib.py": None})
    assert await found(project, "caller.py") == [("caller.py", 1, "import-not-found")]

    project.write({"lib.py": TY.library, "broken.py": "def (\n"})
    assert {code for _, _, code in await found(project, "broken.py")} == {"syntax"}
    hidden = await project.call("check", paths=["caller.py"])
    assert hidden.status == "unknown" and "mypy stopped at broken.py:1" in hidden.text

    fixture = "from helper import value\nnumber: int = value\n"
    project.write({"broken.py": None, "a/conftest.py": fixture, "a/helper.py": "value = 1\n"})
    project.write({"b/conftest.py": fixture, "b/helper.py": "value = ''\n"})
    assert await found(project, ".") == mypy("b") == [("b/conftest.py", 2, "assignment")]


async def test_a_changed_plugin_or_configuration_counts_at_once(project, mypy):
    plugin = """from mypy.plugin import Plugin
def ban(context):
    context.api.fail("Banned", context.context)
    return context.default_return_type
class Mine(Plugin):
    def get_function_hook(self, name):
        return ban if name == "lib.total" else None
def plugin(version):
    return Mine
"""
    project.write({"mypy.ini": "[mypy]\nfiles = caller.py\nplugins = mine.py\n", "mine.py": plugin})
    project.write({"lib.py": TY.library, "caller.py": TY.caller})
    assert await found(project, "caller.py") == [("caller.py", 3, "misc")]
    project.write({"mine.py": plugin.replace("lib.total", "lib.other")})
    assert await found(project, "caller.py") == []
    assert not (project.root / "__pycache__").exists()
    for text, words in {
        "[mypy]\nplugins = gone.py\n": "gone.py",
        "[mypy]\nfiles = nowhere.py\n": "nowhere.py",
        "[mypy\nstrict": "mypy.ini",
    }.items():
        project.write({"mypy.ini": text})
        result = await project.call("check", paths=["caller.py"])
        assert result.status == "unknown" and words in result.text, result.text


async def test_a_stop_goes_by_the_command_where_the_daemon_differs(project, mypy):
    """In a circle of imports, what mypy can infer depends on where it begins."""
    first = "import b\n\ndef make() -> int:\n    return 1\n\nONE = make()\nTWO = b.THREE\n"
    second = "import a\n\nTHREE = a.make()\nFOUR = a.ONE\n"
    project.write({"mypy.ini": "[mypy]\nwarn_unused_ignores = True\n"})
    project.write({"a.py": first, "b.py": second})
    [(file, line, _)] = mypy(".")
    bare = (project.root / file).read_text()
    lines = bare.splitlines()
    lines[line - 1] += "  # type: ignore[has-type]"
    ignoring = "\n".join([*lines, ""])
    project.write({file: ignoring})
    project.commit()
    assert await found(project, ".") == []

    agent = Player(project)
    assert not await agent.write({file: bare})
    heard = await agent.stop()
    assert heard.denied and "[mypy has-type]" in heard.text
    assert "dmypy and mypy differ" in (await project.call("server.logs", id="mypy")).text
    await agent.write({file: ignoring})
    assert not await agent.stop()

    # What a daemon left unconfirmed at its end is withdrawn too.
    await project.call("server.reload")
    assert await found(project, ".") == []
    assert not await agent.write({file: f"{bare}# Again.\n"})
    await project.call("server.stop", id="mypy")
    assert (await agent.stop()).denied
    project.write({file: ignoring})

    # The gate finds that out by itself.
    await project.call("server.reload")
    assert await found(project, ".") == []
    project.write({file: bare})
    assert "[mypy has-type]" in (await project.call("gate.check")).text
