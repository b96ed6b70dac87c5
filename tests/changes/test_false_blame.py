"""Old errors stay old, wherever they move, and an error that is gone blocks nobody."""

import pytest

from changes.scenes import (
    BROKEN,
    CALL,
    LIB,
    SED,
    assert_caught,
    assert_gate,
    assert_harmless,
    assert_passes,
    assert_refused,
    assert_told,
    commit,
)
from support.agents import Player

WRONG_CALL = "from lib import f\nf('s')\n"
CLASS = "class Box:\n    size: int = 'one'\n    def grow(self) -> int:\n        return nope\n"

# What is committed beside the library and its caller, and the step.
HARMLESS = {
    "a module is renamed under a wrong call": (
        {"app.py": WRONG_CALL},
        "git mv lib.py core.py && sed -i s/lib/core/ app.py",
    ),
    "a function is renamed under a wrong call": (
        {"app.py": "import lib\nlib.f(\n    's',\n)\n"},
        "sed -i 's/f(/g(/' lib.py app.py",
    ),
    "a module moves under the import of a name that it lacks": (
        {"app.py": "from lib import missing\n", "pkg/__init__.py": ""},
        "git mv lib.py pkg/core.py && sed -i s/lib/pkg.core/ app.py",
    ),
    "a module becomes a package": (
        {"app.py": WRONG_CALL},
        "mkdir lib && mv lib.py lib/__init__.py",
    ),
    "a relative import that never resolved moves": (
        {"p/old.py": "from ..gone import y\n", "q/other.py": ""},
        "git mv p/old.py q/old.py",
    ),
    "a namesake of a missing module is removed": (
        {"app.py": "from acme.utils import y\n", "scripts/utils.py": "y = 1\n"},
        "rm scripts/utils.py",
    ),
    "a class moves to a new file": (
        {"lib.py": LIB + CLASS},
        "tail -n +2 lib.py > box.py && sed -i '2,$d' lib.py",
    ),
    "a class moves to an existing file": (
        {"lib.py": LIB + CLASS},
        "tail -n +2 lib.py >> app.py && sed -i '2,$d' lib.py",
    ),
    "a class moves within its file": ({"lib.py": LIB + CLASS}, {"lib.py": CLASS + LIB}),
    "a file is moved and edited": (
        {"old.py": CLASS},
        "(echo '# A remark.'; cat old.py) > new.py && rm old.py",
    ),
    "two files swap names": (
        {"a.py": CLASS, "b.py": WRONG_CALL},
        "mv a.py t && mv b.py a.py && mv t b.py",
    ),
    "a formatter rewrites the line": ({"old.py": "x=nope\n"}, {"old.py": "x = nope\n"}),
    "the line ends change": ({"old.py": CLASS}, "sed -i 's/$/\\r/' old.py"),
    "an unrelated setting is added": ({"old.py": CLASS}, {"ty.toml": "[rules]\n"}),
    "an ignored file is written": ({".gitignore": "out/\n"}, "mkdir out && echo nope > out/a.py"),
}


@pytest.mark.parametrize("name", HARMLESS)
async def test_old_errors_are_not_news(project, name):
    files, step = HARMLESS[name]
    commit(project, files)
    await assert_harmless(Player(project), step)


async def test_a_like_error_in_the_place_of_one_that_is_gone_is_its_writers(project):
    commit(project, {"a.py": "x = 1\n"})
    first, second = Player(project), Player(project, id="second")
    assert_told(await first.write({"a.py": "x = 1\nm: int = None\n"}), "a.py:2")
    project.git("stash")
    assert_told(await second.write({"a.py": "x = 1\nn: int = None\n"}), "a.py:2")
    await assert_passes(first)
    await assert_refused(second, "a.py:2")


async def test_another_mistake_in_the_place_of_an_old_one_is_new(project):
    commit(project, {"a.py": "m: int = 'one'\n"})
    await assert_caught(
        Player(project), "echo 'n: int = None' > a.py; echo 'b = None' > b.py", "a.py:1"
    )


async def test_a_move_in_two_steps(project):
    commit(project, {"old.py": "nope\n"})
    agent = Player(project)
    await agent.write({"new.py": "nope\n"})
    assert_told(await agent.shell("rm old.py"))
    await assert_passes(agent)
    await assert_gate(project)


async def test_a_copy_of_an_old_error_is_new(project):
    commit(project, {"old.py": "nope\n"})
    await assert_caught(Player(project), "cp old.py new.py", "new.py:1")


async def test_a_new_error_in_a_moved_class_is_the_only_news(project):
    commit(project, {"lib.py": LIB + CLASS})
    command = "(tail -n +2 lib.py; echo other) > box.py && sed -i '2,$d' lib.py"
    await assert_caught(Player(project), command, "box.py:5")


async def test_an_own_error_stays_own_when_a_person_moves_it(project):
    commit(project)
    agent = Player(project)
    assert_told(await agent.write({"a.py": "x = 1\nnope\n"}), "a.py:2")
    project.write({"a.py": None, "b.py": "\nx = 1\nnope\n"})
    await assert_refused(agent, "b.py:3")


async def test_a_break_that_is_undone_after_a_restart(project):
    commit(project)
    agent = Player(project)
    assert_told(await agent.write({"lib.py": BROKEN}), CALL)
    await project.close()
    assert_told(await agent.shell("git restore lib.py"))
    await assert_passes(agent)
    await assert_gate(project)


@pytest.mark.parametrize("undone", [True, False])
async def test_a_resumed_conversation_owns_what_is_still_there(project, undone):
    commit(project)
    agent = Player(project)
    assert_told(await agent.write({"lib.py": BROKEN}), CALL)
    await agent.end()
    project.write({"lib.py": LIB} if undone else {})
    await agent.send("start", source="resume")
    await (assert_passes(agent) if undone else assert_refused(agent, CALL))


async def test_a_persons_error_between_two_steps(project):
    commit(project)
    agent = Player(project)
    assert not await agent.write({"a.py": "x = 1\n"})
    project.write({"a.py": "x = 1\nnope\n"})
    assert_told(await agent.shell(f"echo '# A remark.' >> a.py && {SED}"), CALL)
    await assert_refused(agent, CALL)
    await assert_gate(project, CALL, "a.py:2")


async def test_another_agents_wrong_call_of_a_new_function(project):
    commit(project, {"lib.py": "", "app.py": ""})
    one, two = Player(project), Player(project, id="c2")
    assert not await one.write({"lib.py": LIB})
    assert_told(await two.write({"app.py": WRONG_CALL}), CALL)
    await assert_passes(one)
    await assert_refused(two, CALL)
