"""Plans that create, move and delete files, also across a crash."""

import shutil

import pytest

from support.crashes import crash, outcomes
from support.places import PLACES, placed
from support.repairs import edit, staged, tree

FILES = {"a/b/run.txt": "old\n", "a/b/logo.bin": b"\0\1", "c/gone.txt": "x\n", "one.txt": "1\n"}


async def planned(project):
    project.write(FILES)
    for name in ("a/b/run.txt", "c/gone.txt"):
        (project.root / name).chmod(0o750)
    edits = {"x/y/run.txt": [edit(0, 0, 3, "new")], "made/new.txt": [edit(0, 0, 0, "made\n")]}
    first = [("create", "made/new.txt"), ("delete", "c/gone.txt"), ("rename", "a/b", "x/y")]
    return await staged(project, edits, first, [("rename", "one.txt", "two.txt")])


DONE = {
    **dict.fromkeys(["made", "x", "x/y"]),
    "made/new.txt": (b"made\n", 0o644),
    "two.txt": (b"1\n", 0o644),
    "x/y/logo.bin": (b"\0\1", 0o644),
    "x/y/run.txt": (b"new\n", 0o750),
}


@pytest.mark.parametrize("kind", PLACES)
async def test_all_is_undone_after_a_crash_and_then_applies(project, kind):
    async with placed(project, kind):
        plan_id = await planned(project)
        before = tree(project)
        await crash(project, "x/y", plan_id)
        assert tree(project)["x/y/run.txt"] == DONE["x/y/run.txt"]
        assert "has been rolled back" in (await project.call("rules.list")).text
        assert tree(project) == before
        result = await project.call("repair.apply", plan_id=plan_id)
        assert tree(project) == DONE, result.text
        assert result.data["files"] == ["x/y/run.txt", "c/gone.txt", "made/new.txt"]


async def test_a_crash_after_the_receipt_is_finished(project):
    await crash(project, "the receipt", await planned(project))
    assert await outcomes(project) == ["applied"]
    assert tree(project) == DONE


@pytest.mark.parametrize("work", ["staged", "recreated", "finished", "imported"])
async def test_a_move_that_was_built_on_stays(project, work):
    plan_id = await planned(project)
    project.commit()
    await crash(project, "x/y", plan_id)
    if work == "staged":
        project.git("add", "x/y/logo.bin")
    elif work == "finished":
        project.shell("mv", "one.txt", "two.txt")
    else:
        project.write({"a/b/mine.txt": ""} if work == "recreated" else {"mine.txt": "see x/y\n"})
    before = tree(project)
    assert "is not rolled back" in (await project.call("rules.list")).text
    assert tree(project) == before


async def test_git_applies_the_diff_and_a_taken_name_is_refused(project):
    plan_id = await planned(project)
    copy = shutil.copytree(project.root, project.home / "copy")
    (copy / "all.patch").write_text(
        (await project.call("repair.show", plan_id=plan_id)).text + "\n"
    )
    project.git("-C", copy, "apply", "all.patch")
    assert (copy / "x/y/run.txt").read_text() + (copy / "made/new.txt").read_text() == "new\nmade\n"
    assert sorted(path.name for path in copy.iterdir()) == ["all.patch", "made", "two.txt", "x"]
    project.write({"two.txt": "mine\n"})
    before = tree(project)
    assert (await project.call("repair.apply", plan_id=plan_id)).data["refusal"] == "exists"
    assert tree(project) == before
