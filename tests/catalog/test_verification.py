"""No `clean` on trust from a record that is not verified, and `server verify`."""

import pytest

from support.languages import TY
from support.places import EVERY_PLACE, placed
from support.scripted import PULL, check, lines, scripted

UNVERIFIED = "ols"
TY_IN_ITS_PLACE = f"""
[[server]]
id = "{UNVERIFIED}"
command = ["ty", "server"]
language = "python"
extensions = [".py"]
[languages]
python = ["{UNVERIFIED}"]
"""
OWN_SAMPLE = {
    "file": "a.my",
    "good": "use b.my",
    "fault": "BAD",
    "others": {"b.my": "fine"},
    "breaking": {"b.my": "PRIVATE"},
}


def in_the_catalog(project, record=None, **script):
    """The catalog's record, with a scripted server for its program."""
    return scripted(project, record, id=UNVERIFIED, **script)


def off_the_host(kind):
    return pytest.param(kind, marks=[pytest.mark.extended] * (kind != "host"))


@pytest.mark.parametrize("kind", [*map(off_the_host, EVERY_PLACE)])
async def test_a_sound_server_earns_clean_and_passes(project, kind):
    project.configure(TY_IN_ITS_PLACE)
    project.write({"lib.py": TY.library, "main.py": TY.caller})
    async with placed(project, kind):
        # The fault that is put into one of them must not show in the other.
        assert (await project.call("check", paths=["lib.py", "main.py"])).status == "clean"
        project.write({"lib.py": TY.changed_library})
        assert lines(await check(project, "main.py")) == [3]
        result = await project.call("server.verify", id=UNVERIFIED)
        assert result.status == "ok" and "28 right verdicts, with changed" in result.text
        assert len(project.servers()) == 1
    assert sorted(path.name for path in project.root.iterdir()) == ["lib.py", "main.py"]
    assert not [*project.state.glob("**/samples/*")]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({}, "missed a fault"),
        ({"mode": "push"}, "missed a fault"),
        ({"fault": ")", "keeps": ""}, "missed a fault"),
        ({"fault": ")", "keeps": ")"}, "kept to a fault"),
    ],
)
async def test_one_that_fails_gives_its_findings_and_never_clean(project, script, cause):
    in_the_catalog(project, **script)
    project.write({"a.my": "fine\n", "b.my": "fine\nBAD)\n"})
    for _ in range(2):
        result = await check(project)
        assert result.reason == "unconfirmed" and cause in result.text
    assert lines(await check(project, "b.my")) == [2]


async def test_one_that_has_passed_is_not_believed_later(project):
    server = in_the_catalog(project, fault=")")
    project.write({"a.my": "fine\n"})
    assert lines(await check(project)) == []
    asked = len(server.received(PULL))
    assert lines(await check(project)) == [] and len(server.received(PULL)) == asked
    server.set(keeps="")
    project.write({"a.my": ")\n"})
    assert (await check(project)).reason == "unconfirmed"


async def test_whoever_names_the_barrier_is_believed(project):
    server = in_the_catalog(project, {"barrier": "pull"})
    project.write({"a.my": "fine\n"})
    assert lines(await check(project)) == [] and len(server.received(PULL)) == 1


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ({}, "28 right verdicts"),
        ({"fault": "other"}, "after a cold start: it calls the file clean"),
        ({"keeps": ""}, "after edit 1: it reports line 2, and the fault is on line 4"),
        ({"mode": "unversioned"}, "no way to confirm"),
    ],
)
async def test_verify_judges_a_record_of_ones_own(project, script, told):
    scripted(project, {"samples": [OWN_SAMPLE]}, **script)
    result = await project.call("server.verify", id="script")
    assert told in result.text and result.exit_code == bool(script)


async def test_verify_survives_a_malformed_finding(project):
    scripted(project, replies={PULL: {"items": [{"message": "where?"}]}})
    assert "malformed" in (await project.call("server.verify", id="script")).text


async def test_the_list_says_which_are_verified(project):
    rows = (await project.call("server.list")).data["servers"]
    verified = {row["id"] for row in rows if row["verified"]}
    assert "ty" in verified and UNVERIFIED not in verified


async def test_verify_makes_do_without_a_sample(project):
    scripted(project, fault=")")
    result = await project.call("server.verify", id="script")
    assert "22 right verdicts, without changed imports" in result.text


@pytest.mark.parametrize("name", ["../a.my", "/a.my", "C:a.my", "b\\..\\..\\a.my"])
async def test_a_sample_stays_in_its_folder(project, name):
    scripted(project, {"samples": [{"file": name}]})
    assert (await project.call("server.verify", id="script")).reason == "bad-config"
