"""What a recorded release stored opens whole. `state` in recording.py tells how it came about.

In `work`, conversation `c1` broke a call in `app.py`, wrote `waived.py`, and ended; a person waived
the second error. In `quiet` the hooks are off and a refusal stands. In `cut` a repair was cut off.
"""

import base64
import json
import re
from pathlib import Path

import pytest

from compatibility import breaks
from compatibility.releases import RELEASES, TOP, recorded, unpack
from support.agents import Player
from support.container import Container
from support.sshd import Sshd

CALL = "app.py:2"


@pytest.fixture(params=RELEASES)
def old(request, project):
    """The release's record, with its files in place around `project`."""
    record = recorded(request.param, "state")
    project.write(record["committed"])
    project.commit()
    unpack(request.param, project.root.parent)
    return record


@pytest.fixture
def agent(project, old):
    return Player(project, id="c1")


async def ok(project, name, caller=None, /, **params):
    result = await project.call(name, caller, **params)
    assert result.status == "ok", result.text
    return result.data


def within(project, name):
    folder = str(project.root.with_name(name))
    return project.caller(workspace=folder, directory=folder)


def errors(text):
    return sorted(re.findall(r"(?m)^(\S.*?:\d+):\d+: error: ", text))


async def assert_refused(agent, *places):
    heard = await agent.stop()
    assert heard.denied and errors(heard.text) == sorted(places), heard


async def assert_gate(project, *places):
    result = await project.call("gate.check")
    found = sorted(f"{d.file}:{d.line}" for d in result.diagnostics if d.severity == "error")
    assert (result.data.get("gate"), found) == ("BLOCKED" if places else "CLEAR", sorted(places))


async def test_all_is_listed_and_shown_as_the_release_did(project, old):
    was, new = {}, {}
    for name, one in old["answers"].items():
        said = json.dumps((await project.call(name, **one["params"])).to_json())
        was[name], new[name] = (
            one["answer"],
            json.loads(said.replace(str(project.root.parent), TOP)),
        )
    assert list(breaks.in_each(breaks.in_answer, was, new)) == []


async def test_new_receipts_go_on_from_the_chain_under_its_key(project, old):
    last = old["answers"]["receipt.list"]["answer"]["receipts"][-1]
    key = old["answers"]["receipt.validate"]["answer"]["public_key"]
    new = await ok(project, "admission.refuse", uri="lib.py", axis="Domain", reason="Later")
    await project.close()
    await ok(project, "receipt.validate", id=new["receipt_id"], public_key=key)
    following = (await ok(project, "receipt.export"))["receipts"][last["seq"] + 1]
    assert f"rcpt-{following['prev_hash']}" == last["receipt_id"]


@pytest.mark.parametrize("name", ["chain.json", "bundle.json"])
async def test_an_export_still_validates(project, old, name):
    key = old["answers"]["receipt.validate"]["answer"]["public_key"]
    (project.root.with_name("exported") / name).rename(project.root / name)
    assert (await ok(project, "receipt.validate", file=name, public_key=key))["valid"]


async def test_the_recorded_error_refuses_only_its_own_conversation(project, agent):
    assert not await Player(project, id="c2").stop()
    await assert_refused(agent, CALL)
    await ok(project, "receipt.validate")


@pytest.mark.parametrize("where", ["app.py", "lib.py"])
async def test_the_stop_passes_once_the_recorded_error_is_fixed(project, old, agent, where):
    fixes = old["committed"] | {"app.py": "from lib import f\nf(1, 2)\n"}
    await assert_refused(agent, CALL)
    heard = await agent.write({where: fixes[where]})
    assert not heard.denied and not errors(heard.text), heard
    assert not await agent.stop()
    await assert_gate(project)


async def test_a_person_fixed_it_before_the_first_hook(project, old, agent):
    project.write({"lib.py": old["committed"]["lib.py"]})
    assert not await agent.stop()


async def test_the_recorded_error_stands_beside_a_new_one_after_a_restart(project, agent):
    assert errors((await agent.shell("echo other >> app.py")).text) == ["app.py:3"]
    await project.close()
    await assert_refused(agent, CALL, "app.py:3")


async def test_the_waiver_holds_for_its_content(project, old):
    await assert_gate(project, CALL)
    project.write({"waived.py": "\nnope\n"})
    await assert_gate(project, CALL, "waived.py:2")


async def test_the_snapshot_brings_its_refusal_back(project, old):
    await ok(project, "snapshot.restore", id=old["kept"]["snapshot"])
    assert (await ok(project, "admission.lift"))["lifted"] == [
        {"file": "app.py", "axis": "Security"}
    ]


async def test_the_refusal_stands_and_the_hooks_stay_off(project, old):
    quiet = within(project, "quiet")
    assert (await project.call("gate.check", quiet)).exit_code == 3
    assert (await ok(project, "agent.hooks", quiet))["off"]


async def test_a_conversation_keeps_the_model_that_it_started_with(project, old):
    assert (await Player(project, id="small").write({"new.py": ""})).denied
    assert not (await Player(project, id="c2").write({"new.py": ""})).denied


async def test_the_token_authenticates_with_its_role_and_roots(project, old):
    ann = project.caller(token=old["kept"]["token"])
    await ok(project, "rules.list", ann)
    assert "ann is a reader" in (await project.call("trust", ann)).text
    outside = await project.call("LspDiagnostics", ann, file_path="../quiet/lib.py")
    assert outside.reason == "not-authorized"


async def test_the_workspaces_file_stays_trusted_until_it_changes(project, old):
    async def servers():
        return {row["id"] for row in (await ok(project, "server.list"))["servers"]}

    assert "own" in await servers()
    project.write({"lspgate.toml": old["committed"]["lspgate.toml"].replace("own-ls", "other")})
    assert "own" not in await servers()


async def test_the_users_config_applies_and_its_server_is_still_installed(project, old):
    assert (await project.call("LspDiagnostics", file_path="../quiet/lib.py")).status == "clean"
    again = await ok(project, "server.install", ids=["my"])
    assert [row["outcome"] for row in again["servers"]] == ["unchanged"]


async def test_the_staged_plan_applies(project, old):
    await ok(project, "repair.apply", plan_id=old["kept"]["plan"])
    assert (project.root / "noisy.py").read_text() == "repr(1)\n"


async def test_a_repair_that_was_cut_off_is_told_and_loses_no_old_bytes(project, old):
    """Its file is restored, or named along with the place of its old bytes."""
    file, before = project.root.with_name("cut") / "app.py", old["committed"]["app.py"].encode()
    assert file.read_bytes() != before
    told = (await project.call("check", within(project, "cut"), paths=["lib.py"])).text
    assert "was cut off" in told
    if file.read_bytes() != before:
        [kept] = re.findall(r"/\S+\.json", told)
        assert "app.py" in told and base64.b64encode(before) in Path(kept).read_bytes()


async def test_the_attached_container_is_entered(project, old):
    container = Container(project.root.with_name("container"), project.root).start()
    try:
        found = await project.call("check", project.caller(on="sandbox:box"), paths=["app.py"])
        assert errors(found.text) == [CALL], found.text
    finally:
        await project.close()
        container.stop()


async def test_the_paired_computer_is_reached(project, old):
    """No private key of SSH is recorded, so the pairing gets this server's port and host key."""
    [paired] = old["answers"]["computer.list"]["answer"]["computers"]
    computer = await Sshd(project.root.with_name("computer")).start()
    try:
        host_key = " ".join(computer.host_key.with_suffix(".pub").read_text().split()[:2])
        file = project.state / "state/computers.json"
        text = file.read_text().replace(paired["host_key"], host_key)
        file.write_text(text.replace(paired["address"], f"guest@127.0.0.1:{computer.port}"))
        found = await project.call("check", project.caller(on="computer:box"), paths=["app.py"])
        assert errors(found.text) == [CALL], found.text
    finally:
        await project.close()
        computer.stop()
