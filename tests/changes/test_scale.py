"""Large trees, files and moves get the right answer. `benchmarks.changes` has their cost."""

import pytest

from changes.scenes import APP, BROKEN, assert_caught, commit
from support.agents import Player


@pytest.mark.parametrize("count", [1000, pytest.param(30_000, marks=pytest.mark.extended)])
async def test_a_caller_behind_many_modules(project, count):
    commit(project, {f"g/m{n}.py": "" for n in range(count)} | {"app.py": None, "zapp.py": APP})
    await assert_caught(Player(project), {"lib.py": BROKEN}, "zapp.py:2")


async def test_every_other_line_of_a_long_file_changes(project):
    def pairs(value):
        return "".join(f"a{n} = {value}\nb{n} = 0\n" for n in range(1000))

    commit(project, {"long.py": f"{pairs(1)}old\n"})
    await assert_caught(Player(project), {"long.py": f"new\n{pairs(2)}old\n"}, "long.py:1")


async def test_many_folders_move_at_once(project):
    files = {f"d/p{n}/m.py": f"x = {n}\n" if n % 10 else "old\n" for n in range(150)}
    commit(project, files | {"user.py": "import d.p1.m\n"})
    await assert_caught(Player(project), "mkdir e && mv d/* e/", "user.py:1")
