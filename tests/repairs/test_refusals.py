"""The edit gate and the law's gate. Each refusal leaves every file untouched."""

import asyncio
import json

import pytest

from lspgate.api import Failure
from support.places import PLACES, placed
from support.repairs import HOUSE, applied, edit, snapshot, staged

FILES = {"a.txt": "one\n", "b.txt": "two\n"}
BOTH = {name: [edit(0, 0, 3, "new")] for name in FILES}


async def refused(project, plan_id, caller=None, **more):
    before = snapshot(project)
    result = await project.call("repair.apply", caller, plan_id=plan_id, **more)
    assert result.failed
    assert snapshot(project) == before
    return result


@pytest.mark.parametrize("kind", PLACES)
async def test_stale_and_read_only_files(project, kind):
    project.write(FILES)
    async with placed(project, kind):
        plan_id = await staged(project, BOTH)
        for changed in ("two\r\n", None):
            project.write({"b.txt": changed})
            result = await refused(project, plan_id)
            assert (result.exit_code, result.data["refusal"]) == (3, "stale")
        project.write(FILES)
        (project.root / "b.txt").chmod(0o444)
        assert "b.txt is read-only" in (await refused(project, plan_id)).text
        (project.root / "b.txt").chmod(0o644)
        assert (await project.call("repair.apply", plan_id=plan_id)).status == "ok"
        assert "already holds this repair" in (await refused(project, plan_id)).text


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({"b.txt": [edit(0, 0, 2, "x"), edit(0, 1, 3, "y")]}, "two edits overlap on line 1"),
        ({"b.txt": [edit(7, 0, 1, "x")]}, "names line 8"),
        ({"../home/c.txt": [edit(0, 0, 1, "x")]}, "outside the allowed roots"),
        ({"node_modules/c/c.js": [edit(0, 0, 1, "x")]}, "not the project's own source"),
        ({"b.txt": [{"range": {}, "newText": "x"}]}, "malformed edit"),
    ],
)
async def test_a_bad_proposal_is_never_staged(project, edits, said):
    project.write({**FILES, "../home/c.txt": "c", "node_modules/c/c.js": "c"})
    with pytest.raises(Failure, match=said):
        await staged(project, {**BOTH, **edits})
    assert not list(project.state.rglob("plan-*"))


async def test_a_file_that_became_a_link_out_of_the_workspace(project):
    project.write({**FILES, "../home/b.txt": "two\n"})
    plan_id = await staged(project, BOTH)
    project.write({"b.txt": None})
    (project.root / "b.txt").symlink_to(project.home / "b.txt")
    assert (await refused(project, plan_id)).reason == "not-authorized"


async def test_a_reader_plans_but_does_not_apply(project):
    project.write({**HOUSE, "a.py": "print(1)\n"})
    made = await project.call("account.add", name="r", role="reader", root=[str(project.root)])
    reader = project.caller(token=made.data["token"])
    plan = await project.call("repair.plan", reader, uri="a.py", diagnosticCode="HOUSE-001")
    assert (await refused(project, plan.data["plan_id"], reader)).reason == "not-authorized"


async def test_plans_that_cannot_be_loaded(project):
    project.write(FILES)
    plan_id = await staged(project, BOTH)
    assert (await refused(project, "plan-000000000000")).reason == "bad-request"
    assert (await refused(project, "../trust")).reason == "bad-request"
    assert "has 1 transaction" in (await refused(project, plan_id, transaction_index=1)).text
    [stored] = project.state.rglob(f"{plan_id}.json")
    stored.write_text(json.dumps({**json.loads(stored.read_text()), "version": 3}))
    assert "Upgrade lspgate" in (await refused(project, plan_id)).text


async def test_of_two_rival_plans_one_wins(project):
    project.write(FILES)
    plans = [await staged(project, {n: [edit(0, 0, 3, word)] for n in FILES}) for word in "xy"]
    results = await asyncio.gather(*(project.call("repair.apply", plan_id=each) for each in plans))
    assert sorted(result.status for result in results) == ["ok", "refused"]
    assert (project.root / "a.txt").read_text() == (project.root / "b.txt").read_text()


async def test_under_the_andon_only_a_blocking_file_is_repaired(project):
    project.write({**HOUSE, **FILES, "a.py": "import logging\n"})
    project.commit()
    project.write({"a.py": "import logging\nprint(1)\n"})
    assert (await project.call("gate.check")).data["andon"] is True
    other = await staged(project, BOTH)
    denial = await refused(project, other)
    assert (denial.reason, "HOUSE-001" in denial.text) == ("gate", True)
    await applied(
        project, await project.call("repair.plan", uri="a.py", diagnosticCode="HOUSE-001")
    )
    assert (await project.call("repair.apply", plan_id=other)).status == "ok"


async def test_no_repair_edits_the_law(project):
    project.write({**FILES, "lspgate.toml": "# a\n"})
    plan_id = await staged(project, {**BOTH, "lspgate.toml": [edit(0, 2, 3, "b")]})
    assert (await refused(project, plan_id)).reason == "gate"
