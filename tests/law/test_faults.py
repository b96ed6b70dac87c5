"""A record that cannot be trusted or written is never taken for a clear gate."""

import asyncio
import json
import random
import resource
import sqlite3
from contextlib import closing

import psutil
import pytest

import lspgate
from lspgate.core.folders import find_folders
from lspgate.core.kernel import Kernel
from lspgate_law.chain import ledger
from support.agents import Player
from support.law import PRINTS, andon_byte, database, evidence, gate, govern
from support.project import until


def refuse(project, axis="Legal"):
    return project.call("admission.refuse", uri="a.py", axis=axis, reason="marker")


def sql(statement):
    def run(project):
        with closing(sqlite3.connect(database(project))) as connection, connection:
            connection.execute(statement)

    return run


def flip_bytes(project):
    for file in database(project).parent.glob("*.sqlite3*"):
        if not file.name.endswith("-shm"):
            file.write_bytes(file.read_bytes().replace(b"marker", b"market"))


DAMAGE = {
    "evidence": sql("UPDATE log SET evidence = replace(evidence, 'owner', 'other')"),
    "entry": sql("UPDATE log SET entry = replace(entry, 'marker', 'market')"),
    "wrong type": sql("UPDATE log SET signature = 7 WHERE sequence = 1"),
    "dropped": sql("DELETE FROM log WHERE sequence = 1"),
    "cut off": sql("DELETE FROM log WHERE sequence > 1"),
    "no head": sql("DROP TABLE head"),
    "bytes": flip_bytes,
    "junk": lambda project: database(project).write_bytes(b"junk" * 2000),
    "absent": lambda project: database(project).unlink(),
    "pointer": lambda project: database(project).with_name("law.json").write_text("{"),
    "lost key": lambda project: (project.state / "state/law/signing.key").unlink(),
}
AT_REST = ("bytes", "junk")


@pytest.mark.parametrize(
    ("kind", "restart"),
    [(kind, True) for kind in DAMAGE] + [(kind, False) for kind in DAMAGE if kind not in AT_REST],
)
async def test_damage_blocks_until_the_chain_is_resealed(project, kind, restart):
    govern(project)
    await refuse(project)
    await project.call("admission.lift")
    assert (await gate(project)).exit_code == 0
    old = database(project)
    if restart:
        await project.close()
    DAMAGE[kind](project)

    blocked = await gate(project)
    assert (blocked.exit_code, blocked.data["andon"]) == (1, False)
    assert "lspgate receipt reseal" in blocked.text
    assert (await project.call("conformance.vector")).data["refused"] == ["Receipt"]
    assert (await project.call("receipt.validate")).exit_code == 1
    assert (await refuse(project)).reason == "bad-state"

    resealed = await project.call("receipt.reseal")
    assert not resealed.failed, resealed.text
    assert old.exists() == (kind != "absent") and database(project) != old
    first = (await evidence(project))[0]
    assert first["event"] == "reseal" and "reseal" in first["previous"]["damage"]
    assert first["previous"].get("discipline_id") == (None if kind == "pointer" else old.stem)
    assert (await project.call("receipt.validate")).exit_code == 0
    assert not (await gate(project)).data["obstacles"]


async def test_a_reseal_keeps_refusals_and_the_old_chain(project):
    govern(project)
    await refuse(project)
    old = (await project.call("receipt.export")).data
    await project.close()
    DAMAGE["lost key"](project)
    await project.call("receipt.reseal")
    assert (await gate(project)).exit_code == 3
    assert (await project.call("receipt.export", discipline_id=old["discipline_id"])).data == old


async def test_a_key_that_is_put_back_needs_no_reseal(project):
    govern(project)
    await gate(project)
    key = project.state / "state/law/signing.key"
    key.rename(project.home / "key")
    assert (await gate(project)).exit_code == 1
    (project.home / "key").rename(key)
    assert (await gate(project)).exit_code == 0


async def test_a_newer_format_is_refused(project):
    govern(project)
    await gate(project)
    await project.close()
    sql("PRAGMA user_version = 2")(project)
    result = await gate(project)
    assert result.exit_code == 2 and "Upgrade lspgate" in result.text
    assert (await project.call("receipt.reseal")).reason == "bad-state"


@pytest.mark.parametrize(("fault", "strict"), [("chain", False), ("chain", True), ("pack", True)])
async def test_a_hook_on_an_unknown_gate(project, fault, strict):
    govern(project, f"strict = {str(strict).lower()}")
    await gate(project)
    if fault == "chain":
        DAMAGE["evidence"](project)
    else:
        project.write({".lspgate/rules/house.toml": "id = "})
    agent, way_out = Player(project), "receipt reseal" if fault == "chain" else "house.toml"
    heard = await agent.shell("true")
    assert heard.denied == strict and way_out in heard.text
    assert not (await agent.read("a.py")).denied
    assert not (await agent.send("before", **agent.shell_use("lspgate gate check"))).denied
    assert not (await project.call("LspDiagnostics", file_path="a.py")).failed
    assert [(await agent.stop()).denied, (await agent.stop()).denied] == [strict, False]
    result = await gate(project)
    assert result.data["gate"] == ("BLOCKED" if fault == "chain" else "UNKNOWN")
    assert way_out in result.text
    assert await andon_byte(project) == str(int(strict and fault == "chain"))


async def test_a_locked_database_loses_nothing(project, monkeypatch):
    monkeypatch.setattr(ledger, "LOCK_SECONDS", 0.02)
    govern(project)
    await gate(project)
    agent = Player(project)
    with closing(sqlite3.connect(database(project))) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in (await refuse(project)).text
        project.write({"c.py": ""})
        assert (await gate(project)).data["gate"] == "UNKNOWN"
        assert "HOUSE-001" in (await agent.write({"a.py": PRINTS})).text
        heard = await agent.shell("true")
        assert not heard.denied and "unknown, not clear" in heard.text
    assert "HOUSE-001" in (await agent.shell("true")).text
    assert not await evidence(project, "refusal")
    assert (await project.call("receipt.validate")).exit_code == 0


async def test_a_disk_that_takes_no_more_leaves_no_unreceipted_change(project):
    project.write({"a.txt": ""})
    refusing = "admission", "refuse", "a.txt", "Legal", "--reason", "x"
    before = project.json("state", "show")
    daemon = psutil.Process(project.json("daemon", "status")["pid"])
    usual = daemon.rlimit(resource.RLIMIT_FSIZE)
    daemon.rlimit(resource.RLIMIT_FSIZE, (1, usual[1]))
    failed = project.cli(*refusing)
    assert failed.returncode == 2 and "Free space" in failed.stdout
    assert project.json("gate", "check")["gate"] == "UNKNOWN"
    daemon.rlimit(resource.RLIMIT_FSIZE, usual)
    assert project.json("state", "show")["refusals"] == before["refusals"] == []
    assert project.cli(*refusing).returncode == 0
    assert project.cli("receipt", "validate").returncode == 0


async def test_two_daemons_share_one_chain(project):
    project.write({"a.py": ""})
    second = Kernel(find_folders(str(project.state)))

    def other(name, **params):
        return second.call(project.caller(), name, params)

    for n in range(5):
        await refuse(project, f"A{n}")
        await other("admission.refuse", uri="a.py", axis=f"B{n}", reason="x")
    assert (await other("state.show")).data == (await project.call("state.show")).data
    assert len((await other("state.show")).data["refusals"]) == 10
    resealed = await other("receipt.reseal")
    await project.call("admission.lift", uri="a.py")
    seen = (await other("state.show")).data
    assert (seen["discipline_id"], seen["refusals"]) == (resealed.data["discipline_id"], [])
    await second.close()
    assert (await project.call("receipt.validate")).data["count"] == 2


@pytest.mark.timeout(900)
@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.extended)])
async def test_every_acknowledged_receipt_survives_a_kill(project, kills, monkeypatch):
    for name, value in project.daemon_env().items():
        monkeypatch.setenv(name, value)
    project.write({"a.txt": ""})
    acknowledged, chance = [], random.Random(kills)

    async def write(axis, killed):
        async with lspgate.connect(workspace=str(project.root)) as agent:
            while not killed.is_set():
                result = await agent.call("admission.refuse", uri="a.txt", axis=axis, reason="x")
                if result.status != "ok":
                    assert killed.is_set(), result.text
                else:
                    acknowledged.append(result.receipt_id)

    for _ in range(kills):
        daemon, killed = psutil.Process(project.json("daemon", "status")["pid"]), asyncio.Event()
        writers = [asyncio.create_task(write(f"Axis{n}", killed)) for n in range(4)]
        goal = len(acknowledged) + chance.randrange(5, 40)
        await until(lambda goal=goal, w=writers: len(acknowledged) >= goal or w[0].done())
        killed.set()
        daemon.kill()
        await asyncio.gather(*writers)
    assert project.cli("receipt", "validate").returncode == 0
    kept = json.loads(project.cli("receipt", "export").stdout)["receipts"]
    assert len(set(acknowledged)) == len(acknowledged) >= 5 * kills
    assert set(acknowledged) <= {receipt["receipt_id"] for receipt in kept}
    print(f"{len(acknowledged)} acknowledged, {len(kept)} kept")
