"""A rollback never destroys what a person has done since."""

import base64
import hashlib
import json

import pytest

from lspgate_repairs.journal import journal_path
from support.crashes import EDITS, OLD, contents, crash, outcomes
from support.places import EVERY_PLACE, PLACES, enter, placed
from support.repairs import snapshot, staged

NEW = "new\r\n"


async def told_without_a_write(project):
    before = snapshot(project)
    told = (await project.call("rules.list")).text
    assert snapshot(project) == before
    assert "is not rolled back" in told
    [kept] = project.state.rglob("undone-*.json")
    assert str(kept) in told
    saved = json.loads(kept.read_text())["records"]["files"].values()
    assert [base64.b64decode(each["before"]) for each in saved] == [b"old\r\n"] * 3
    assert await outcomes(project) == ["left"]
    return told


async def apply_while_saving(project, monkeypatch, files):
    """Someone saves these files once the repair has written its first."""
    project.write(OLD)
    plan_id = await staged(project, EDITS)
    place = type(await enter(project))
    write = place.write

    async def write_and_save(self, path, data):
        await write(self, path, data)
        monkeypatch.setattr(place, "write", write)
        project.write(files)

    monkeypatch.setattr(place, "write", write_and_save)
    return await project.call("repair.apply", plan_id=plan_id)


@pytest.mark.parametrize("kind", PLACES)
async def test_a_repair_that_was_finished_by_hand_stays(project, kind):
    async with placed(project, kind):
        await crash(project, "a.txt")
        project.write({"b.txt": NEW, "c.txt": NEW})
        assert "check them: a.txt, b.txt, c.txt" in await told_without_a_write(project)


@pytest.mark.parametrize("kind", PLACES)
async def test_what_was_committed_stays(project, kind):
    project.write(OLD)
    project.commit()
    async with placed(project, kind):
        await crash(project, "b.txt")
        project.commit()
        assert "a.txt has been staged or committed" in await told_without_a_write(project)


@pytest.mark.parametrize("kind", EVERY_PLACE)
async def test_the_same_bytes_saved_again_are_no_longer_the_repairs(project, kind):
    async with placed(project, kind):
        await crash(project, "a.txt")
        project.write({"a.txt": NEW})
        assert "a.txt holds its change" in await told_without_a_write(project)


@pytest.mark.parametrize("name", ["a.txt", "c.txt", "unplanned.txt"])
async def test_later_work_that_uses_the_new_name_keeps_the_repair(project, name):
    await crash(project, "b.txt")
    project.write({name: "new and more\r\n"})
    assert f"rolled back: {name}" in await told_without_a_write(project)


async def test_work_and_commits_that_owe_the_repair_nothing_do_not_keep_it(project):
    project.write({**dict.fromkeys(OLD, NEW), "older.txt": NEW})
    project.commit()
    await crash(project, "b.txt")
    project.write({"other.txt": "mine\n"})
    project.git("add", "other.txt")
    project.git("commit", "--message=other")
    assert "has been rolled back" in (await project.call("rules.list")).text
    assert contents(project) == ["old"] * 3
    assert not [*project.state.rglob("undone-*"), *project.state.rglob("writes-*")]


@pytest.mark.parametrize("written", [0, 2])
async def test_a_journal_of_format_1_undoes_nothing(project, written):
    project.write(OLD | dict.fromkeys(list(OLD)[:written], NEW))
    path = journal_path(await project.kernel.enter(project.caller()))
    await project.close()
    saved = {"before": "b2xkDQo=", "after": hashlib.sha256(NEW.encode()).hexdigest()}
    records = {"place": "host", "workspace": str(project.root), "run": "0" * 16, "since": 0}
    records |= {"plan_id": "plan-" + "0" * 12, "files": {f"{project.root}/{n}": saved for n in OLD}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, "records": records}))
    if written:
        assert "check them: a.txt, b.txt." in await told_without_a_write(project)
    else:
        assert await outcomes(project) == ["rolled-back"]
    assert not path.exists()


@pytest.mark.parametrize("kind", PLACES)
async def test_the_same_change_saved_during_the_apply_stays(project, monkeypatch, kind):
    async with placed(project, kind):
        result = await apply_while_saving(project, monkeypatch, {"c.txt": NEW})
        assert result.status == "ok", result.text
        assert contents(project) == ["new"] * 3
        assert sorted(path.name for path in project.root.iterdir()) == [*OLD]


@pytest.mark.parametrize("kind", PLACES)
@pytest.mark.parametrize(
    ("saved", "others", "said"),
    [("mine", "old", "has been rolled back."), ("new and mine", "new", "is not rolled back")],
)
async def test_another_save_during_the_apply(project, monkeypatch, kind, saved, others, said):
    async with placed(project, kind):
        result = await apply_while_saving(project, monkeypatch, {"c.txt": f"{saved}\r\n"})
        assert (result.exit_code, result.data["refusal"]) == (3, "stale")
        assert f"had written 2 files, and {said}" in result.text
        assert "Nothing was written" not in result.text
        assert contents(project) == [others, others, saved]
        assert sorted(path.name for path in project.root.iterdir()) == [*OLD]


async def test_a_place_without_drafts_rolls_back_what_it_recorded(project, monkeypatch):
    monkeypatch.setattr("lspgate_repairs.writes.drafting", lambda _: None)
    result = await apply_while_saving(project, monkeypatch, {"c.txt": "mine\r\n"})
    assert "had written 2 files, and has been rolled back" in result.text
    assert contents(project) == ["old", "old", "mine"]
