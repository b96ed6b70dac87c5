"""An apply that is cut off. A crash is a real one: the host's process kills itself."""

import asyncio
import itertools

import pytest

from lspgate.api import Failure
from lspgate_law.law import Law
from support.crashes import EDITS, OLD, contents, crash, outcomes
from support.places import PLACES, placed
from support.project import until
from support.repairs import staged


@pytest.mark.parametrize("kind", PLACES)
async def test_a_crash_between_two_files_is_rolled_back(project, kind):
    async with placed(project, kind):
        plan_id = await crash(project, "b.txt")
        assert contents(project) == ["new", "new", "old"]
        project.write({".lspgate-x1.tmp": "ne"})
        assert "has been rolled back" in (await project.call("rules.list")).text
        assert contents(project) == ["old"] * 3
        assert sorted(path.name for path in project.root.iterdir()) == [*OLD]
        assert (await project.call("repair.apply", plan_id=plan_id)).status == "ok"
        assert contents(project) == ["new"] * 3
        assert await outcomes(project) == ["rolled-back", "applied"]


async def test_the_next_start_rolls_back_without_any_call(project):
    await crash(project, "c.txt")
    assert contents(project) == ["new"] * 3
    assert project.kernel
    await until(lambda: contents(project) == ["old"] * 3)


async def test_a_crash_after_the_receipt_is_complete(project):
    await crash(project, "the receipt")
    assert await outcomes(project) == ["applied"]
    assert contents(project) == ["new"] * 3
    assert not list(project.state.rglob("journal.json"))


async def test_a_rollback_waits_for_a_locked_file_and_spares_later_work(project):
    await crash(project, "b.txt")
    project.write({"a.txt": "mine\r\n"})
    (project.root / "b.txt").chmod(0o444)
    vector = await project.call("conformance.vector")
    assert "Repair" in vector.data["refused"]
    assert "b.txt cannot be written" in vector.text
    (project.root / "b.txt").chmod(0o644)
    vector = await project.call("conformance.vector")
    assert "left as they are, so check them: a.txt" in vector.text
    assert "Repair" not in vector.data["refused"]
    assert contents(project) == ["mine", "old", "old"]


async def test_no_change_stays_without_a_receipt(project, monkeypatch):
    def full_disk(*_, **__):
        assert contents(project) == ["new"] * 3
        raise Failure("bad-state", "The disk is full.")

    project.write(OLD)
    plan_id = await staged(project, EDITS)
    monkeypatch.setattr(Law, "record", full_disk)
    assert "The disk is full" in (await project.call("repair.apply", plan_id=plan_id)).text
    assert contents(project) == ["old"] * 3


@pytest.mark.parametrize("kind", PLACES)
@pytest.mark.parametrize("drafts_before", [0, 4])
async def test_a_draft_whose_name_never_came_back_is_removed(
    project, monkeypatch, kind, drafts_before
):
    project.write(OLD)
    async with placed(project, kind):
        plan_id = await staged(project, EDITS)
        place = type((await project.kernel.enter(project.caller())).place)
        draft, numbers = place.draft, itertools.count()

        async def draft_and_lose_the_answer(self, path, data):
            made = await draft(self, path, data)
            if next(numbers) == drafts_before:
                raise Failure("unavailable", "The place has ended.")
            return made

        monkeypatch.setattr(place, "draft", draft_and_lose_the_answer)
        assert "has ended" in (await project.call("repair.apply", plan_id=plan_id)).text
        assert contents(project) == ["old"] * 3
        assert sorted(path.name for path in project.root.iterdir()) == [*OLD]


async def test_a_draft_that_could_not_be_removed_at_once_does_not_stay(project, monkeypatch):
    project.write(OLD)
    plan_id = await staged(project, EDITS)
    place = type((await project.kernel.enter(project.caller())).place)
    write, removals = place.write, itertools.count()

    async def lose_the_first_removal(self, path, data):
        if data is None and next(removals) == 0:
            raise Failure("unavailable", "The place has ended.")
        await write(self, path, data)

    monkeypatch.setattr(place, "write", lose_the_first_removal)
    result = await project.call("repair.apply", plan_id=plan_id)
    assert sorted(path.name for path in project.root.iterdir()) == [*OLD]
    assert "has ended" in result.text and contents(project) == ["old"] * 3


async def test_a_caller_who_gives_up_leaves_no_half(project, monkeypatch):
    project.write(OLD)
    plan_id = await staged(project, EDITS)
    place = type((await project.kernel.enter(project.caller())).place)
    write = place.write

    async def write_and_give_up(self, path, data):
        await write(self, path, data)
        applying.cancel()
        await asyncio.sleep(0)

    monkeypatch.setattr(place, "write", write_and_give_up)
    applying = asyncio.create_task(project.call("repair.apply", plan_id=plan_id))
    await asyncio.wait([applying])
    assert applying.cancelled()
    assert await outcomes(project) == ["applied"]
    assert contents(project) == ["new"] * 3


async def test_a_reader_is_told_and_writes_nothing(project):
    """In a sandbox, since on the host the start itself would roll back."""
    grants = {"root": [str(project.root)], "place": ["sandbox"]}
    made = await project.call("account.add", name="r", role="reader", **grants)
    async with placed(project, "sandbox"):
        await crash(project, "a.txt")
        told = await project.call("rules.list", project.caller(token=made.data["token"]))
        assert "half applied" in told.text
        assert contents(project) == ["new", "old", "old"]
