"""No way of breaking another file goes unnoticed."""

import os

import pytest

from changes.scenes import (
    APP,
    BROKEN,
    CALL,
    LIB,
    SED,
    assert_caught,
    assert_gate,
    assert_refused,
    assert_told,
    commit,
    make_venv,
    warmed,
)
from support.agents import Player
from support.languages import TS5, TS7, TSCONFIG, for_dialects
from support.project import PATIENCE

IMPORT = "app.py:1"

# What is committed beside the library and its caller, the step, and the error that it brings.
BREAKS = {
    "a new stub": ({}, {"lib.pyi": "def f(x: int, y: int) -> int: ...\n"}, CALL),
    "a removed stub": (
        {"lib.py": BROKEN, "lib.pyi": "def f(x: int) -> int: ...\n"},
        "rm lib.pyi",
        CALL,
    ),
    "a package that hides the module": ({}, {"lib/__init__.py": BROKEN}, CALL),
    "a module that begins to resolve": ({"lib.py": None}, {"lib.py": BROKEN}, CALL),
    "another encoding": ({}, "iconv -t UTF-16 lib.py > t && mv t lib.py", IMPORT),
    "an emptied module": ({}, ": > lib.py", IMPORT),
    "a module that becomes a folder": ({}, "rm lib.py && mkdir lib.py", IMPORT),
    "an edit that keeps size and time": (
        {},
        "cp -p lib.py ../was && sed s/int/str/g ../was > lib.py && touch -r ../was lib.py",
        CALL,
    ),
    "a caller behind a star import": (
        {"hub.py": "from lib import *\n", "app.py": APP.replace("lib", "hub")},
        SED,
        CALL,
    ),
    "a caller that never names what changed": (
        {
            "lib.py": "class Box:\n    size: int = 1\n",
            "hub.py": "import lib\ndef make() -> lib.Box: return lib.Box()\n",
            "app.py": "from hub import make\nmake().size\n",
        },
        "sed -i s/size/width/ lib.py",
        CALL,
    ),
    "an attribute that only a body declares": (
        {
            "lib.py": "class Box:\n    def __init__(self) -> None:\n        self.size = 1\n",
            "app.py": "from lib import Box\nBox().size\n",
        },
        "sed -i s/size/width/ lib.py",
        CALL,
    ),
    "a shorter __all__": (
        {"lib.py": f"__all__ = ['f']\n{LIB}", "app.py": "from lib import *\nf(1)\n"},
        "sed -i \"s/'f'//\" lib.py",
        CALL,
    ),
    "a stricter rule": (
        {"app.py": "from lib import f\nf(1) + 1 / 0\n"},
        {"ty.toml": '[rules]\ndivision-by-zero = "error"\n'},
        CALL,
    ),
    "a removed search path": (
        {"lib.py": None, "far/lib.py": LIB, "ty.toml": '[environment]\nextra-paths = ["far"]\n'},
        "rm ty.toml",
        IMPORT,
    ),
}


@pytest.mark.parametrize("name", BREAKS)
async def test_a_break_in_an_untouched_file(project, name):
    files, step, place = BREAKS[name]
    commit(project, files)
    await assert_caught(Player(project), step, place)


@pytest.mark.parametrize(
    "name", ["a new stub", "a package that hides the module", "a stricter rule"]
)
async def test_a_break_voids_earlier_verdicts(project, name):
    files, step, place = BREAKS[name]
    commit(project, files)
    await assert_caught(await warmed(project), step, place)


async def test_every_form_of_import(project):
    callers = {
        "guarded.py": "try: from lib import f\nexcept ImportError: raise\nf(1)\n",
        "continued.py": "import os, \\\n    lib\nlib.f(1)\n",
        "linked.py": "\nfrom alias import f\nf(1)\n",
        "inner.py": "def g() -> None:\n    import lib as other\n    other.f(1)\n",
        "second.py": "\nimport os; from lib import f\nf(1)\n",
    }
    commit(project, callers, "ln -s lib.py alias.py")
    await assert_caught(Player(project), {"lib.py": BROKEN}, CALL, *(f"{n}:3" for n in callers))


@pytest.mark.parametrize(
    ("command", "place"),
    [("rm vendor", IMPORT), ("ln -sfn other vendor", CALL), (f"cd real && {SED}", CALL)],
    ids=["removed", "pointed elsewhere", "edited behind"],
)
async def test_a_link_to_a_folder(project, command, place):
    files = {"real/lib.py": LIB, "other/lib.py": BROKEN, "app.py": APP.replace("lib", "vendor.lib")}
    commit(project, files, "ln -s real/ vendor")
    assert (await project.call("check", paths=["app.py"])).status == "clean"
    await assert_caught(Player(project), command, place)
    assert (await project.call("check", paths=["app.py"])).status == "problems"


async def test_a_command_that_writes_hundreds_of_files(project):
    commit(project)
    command = "for n in $(seq 321); do echo x = $n > m$n.py; done; echo nope > z.py"
    await assert_caught(Player(project), command, "z.py:1")


async def test_large_untracked_files_cost_no_baseline(project):
    commit(project)
    project.write({f"data{n}.csv": f"{n:03},row\n" * 2**17 for n in range(40)})
    agent = Player(project)
    assert not await agent.write({"lib.py": f"{LIB}# A remark.\n"})
    await assert_caught(agent, SED, CALL)


async def test_the_same_break_is_told_again(project):
    commit(project)
    agent = Player(project)
    assert_told(await agent.write({"lib.py": BROKEN}), CALL)
    assert_told(await agent.shell("git restore lib.py"))
    await assert_caught(agent, {"lib.py": BROKEN}, CALL)


async def test_an_edit_mends_one_call_and_breaks_another(project):
    g = "def g({}) -> None: ...\n"
    commit(
        project, {"lib.py": LIB + g.format("x: int"), "app.py": "from lib import *\nf(1)\ng()\n"}
    )
    await assert_caught(Player(project), {"lib.py": BROKEN + g.format("")}, CALL)


async def test_a_second_error_like_an_old_one(project):
    commit(project, {"app.py": "nope\nx = 1\n"})
    await assert_caught(Player(project), {"app.py": "nope\nx = 1\nnope\n"}, "app.py:3")


@for_dialects(TS5, TS7)
async def test_typescript_dependents_that_name_no_source_file(project, dialect):
    dialect.prepare(project)
    options = '"paths": {"@core": ["./src/engine.ts"]}, "resolveJsonModule": true, "strict"'
    project.write(
        {
            "tsconfig.json": TSCONFIG.replace('"strict"', options),
            "src/engine.ts": dialect.library,
            "aliased.ts": dialect.caller.replace("./lib", "@core"),
            "globals.d.ts": "type Id = number;\n",
            "global.ts": "export const id: Id = 1;\n",
            "data.json": '{"size": 1}\n',
            "reader.ts": 'import data from "./data.json";\nexport const n: number = data.size;\n',
            "inferred.ts": "export function one() {\n  return 1;\n}\n",
            "caller.ts": 'import { one } from "./inferred";\nexport const n: number = one();\n',
        }
    )
    project.commit()
    steps = {
        "aliased.ts:3": {"src/engine.ts": dialect.changed_library},
        "global.ts:1": {"globals.d.ts": "type Id = string;\n"},
        "reader.ts:2": {"data.json": '{"size": "one"}\n'},
        "caller.ts:2": {"inferred.ts": 'export function one() {\n  return "one";\n}\n'},
    }
    agent = Player(project)
    for place, files in steps.items():
        assert_told(await agent.write(files), place)
    await assert_refused(agent, *steps)
    await assert_gate(project, *steps)


@for_dialects(TS5, TS7)
async def test_a_stricter_tsconfig(project, dialect):
    dialect.prepare(project)
    loose = "export const box{}: {{ size?: number }} = {{ size: undefined }};\n"
    project.write(
        {f"m{n}.ts": "".join(map(loose.format, range(10))) + dialect.bad for n in range(3)}
    )
    project.commit()
    agent = Player(project)
    stricter = TSCONFIG.replace('"strict"', '"exactOptionalPropertyTypes": true, "strict"')
    assert "30 new errors" in (await agent.write({"tsconfig.json": stricter})).text
    assert (await agent.stop()).denied
    report = await project.call("edit.report", project.caller(conversation=agent.id), wait=PATIENCE)
    places = sorted(f"m{n}.ts:{line}" for n in range(3) for line in range(1, 11))
    assert sorted(f"{found['file']}:{found['line']}" for found in report.data["own"]) == places
    assert report.data["unchecked"] == []
    await assert_gate(project, *places)


async def test_the_gate_sees_a_package_leave_an_environment_outside(project):
    commit(project)
    venv = project.root.with_name("venv")
    package = make_venv(venv) / "dep.py"
    package.write_text("")
    project.env["VIRTUAL_ENV"] = str(venv)
    project.write({"n.py": "import dep\n"})
    await assert_gate(project)
    package.unlink()
    await assert_gate(project, "n.py:1")


async def test_callers_with_different_variables_get_their_own_verdicts(project):
    commit(project, {"a.py": "nope\n"})
    settings = project.home / "lenient/ty/ty.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text('[rules]\nunresolved-reference = "ignore"\n')
    lenient = project.caller(env={**project.env, "XDG_CONFIG_HOME": str(settings.parents[1])})
    callers = [lenient, project.caller(), lenient]
    results = [await project.call("check", caller, paths=["a.py"]) for caller in callers]
    assert [result.status for result in results] == ["clean", "problems", "clean"]


async def test_a_name_that_is_not_utf8_is_unchecked_and_harms_no_other_file(project):
    commit(project, {"old.py": "nope\n"})
    project.write({os.fsdecode(b"caf\xe9.py"): "x = 1\n"})
    everything = await project.call("check", paths=["."])
    assert [found.file for found in everything.diagnostics] == ["old.py"], everything.text
    assert "caf" in everything.text
    gate = await project.call("gate.check")
    assert gate.data["gate"] == "UNKNOWN" and "caf" in gate.text
    assert (await project.call("check", paths=["app.py"])).status == "clean"
    assert_told(await Player(project).shell(SED), CALL)


@pytest.mark.parametrize("end", ["\r", "\r\n"])
async def test_a_break_in_files_with_other_line_ends(project, end):
    texts = {"lib.py": LIB, "app.py": APP}
    commit(project, {name: f"# A note.\n{texts[name]}".replace("\n", end) for name in texts})
    await assert_caught(Player(project), SED, "app.py:3")


async def test_a_caller_that_reaches_a_submodule_through_its_package(project):
    files = {"pkg/__init__.py": "from .lib import g\n", "pkg/lib.py": f"{LIB}g = 1\n"}
    commit(project, files | {"lib.py": None, "app.py": "import pkg\npkg.lib.f(1)\n"})
    await assert_caught(Player(project), {"pkg/lib.py": f"{BROKEN}g = 1\n"}, CALL)
