"""The law's commands, on real state."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from lspgate_law.hookspecs import Effect, LawHook, lawimpl
from lspgate_law.registry import Laws
from support.law import FINE, GOOD, MISTYPED, PRINTS, andon_byte, evidence, gate, govern
from support.toolchain import LSPGATE

USUAL = ["Protocol", "Type", "Receipt", "Security", "Domain"]


async def data(project, name, /, **params):
    result = await project.call(name, **params)
    assert not result.failed and result.text, result.text
    return result.data


async def test_the_vector_and_its_deltas_follow_the_files(project):
    govern(project)
    first = await data(project, "conformance.vector")
    assert (first["admitted"], first["admitted_bits"], first["score"]) == (USUAL, 1411, 1)
    token = "ghp_" + "Zq3xV8nB1mK7cR5tY9wL2sD4fG6hJ0aE8uP1"
    project.write({"b.py": MISTYPED, "keys.py": f'TOKEN = "{token}"\n'})
    second = await data(project, "conformance.score")
    assert (second["refused"], second["admits_release"]) == (["Type", "Security"], False)
    assert (await data(project, "conformance.vector", uri="b.py"))["refused"] == ["Type"]
    assert (await data(project, "conformance.vector", uri=".lspgate"))["unknown"] == USUAL[:2]
    status = await data(project, "admission.status", uri="a.py", axes=["type", "Fixture"])
    assert status["axes"] == {"Type": "admitted", "Fixture": "unknown"}

    project.write({"b.py": FINE})
    delta = await data(project, "conformance.delta", since_seq=first["seq"])
    assert [row["changes"] for row in delta["deltas"]] == [
        {"Type": "refused", "Security": "refused"},
        {"Type": "admitted"},
    ]
    assert (await data(project, "conformance.delta", since_seq=delta["seq"]))["deltas"] == []
    await project.close()
    for file in project.state.glob("state/law/*/*"):
        assert token.encode() not in file.read_bytes()


async def test_an_axis_without_evidence_is_unknown(project):
    govern(project, 'axes = ["Fixture", "Documentation", "Release", "Hook", "Repair", "Legal"]')
    vector = await data(project, "conformance.vector")
    assert vector["admitted"] == ["Release", "Repair"]
    assert vector["unknown"] == ["Fixture", "Documentation", "Hook", "Legal"]
    await data(project, "agent.setup", agent="claude")
    project.write({"b.py": MISTYPED})
    vector = await data(project, "conformance.vector")
    assert (vector["admitted"], vector["refused"]) == (["Hook", "Repair"], ["Type", "Release"])


async def test_each_axis_that_rules_or_settings_feed_can_be_refused(project):
    axes = ["Documentation", "Release", "Autopoiesis"]
    rule = '[[rule]]\ncode = "{0}-1"\naxis = "{0}"\nmessage = "No."\nregex = "{0}!"\n'
    pack = 'id = "more"\nversion = "1"\n' + rule.format(axes[0]) + rule.format(axes[2])
    law = f'axes = {axes}\nversion_scheme = "semver"'
    govern(project, law, **{".lspgate/rules/more.toml": pack})
    assert (await data(project, "conformance.vector"))["admitted"] == axes
    project.write({"version.py": '__version__ = "1.0"  # Documentation! Autopoiesis!\n'})
    vector = await data(project, "conformance.vector")
    assert vector["admitted"] == [] and vector["refused"] == [*axes, "Domain"]
    assert vector["reasons"]["Release"] == "a version is not semver"


async def test_a_waiver_holds_for_exactly_that_content(project):
    govern(project)
    project.write({"a.py": PRINTS})
    explained = await data(project, "diagnostics.explain", uri="a.py", code="HOUSE-001")
    assert explained["why"] == "Standard output carries the protocol." and explained["andon"]
    clear = {"uri": "a.py", "code": "HOUSE-001", "reason": "a demo"}
    wrong = await project.call("diagnostics.clear", **clear | {"code": "HOUSE-002"})
    assert wrong.exit_code == 64 and "HOUSE-001" in wrong.text
    assert (await project.call("diagnostics.clear", **clear | {"reason": " "})).exit_code == 64
    waived = await data(project, "diagnostics.clear", **clear)
    assert await andon_byte(project) == "0" and (await gate(project)).exit_code == 0
    assert (
        "a demo"
        in (await data(project, "receipt.show", receipt_id=waived["receipt_id"]))["evidence"]
    )
    listed = await data(project, "diagnostics.list")
    assert (listed["findings"], len(listed["waivers"])) == ([], 1)
    project.write({"a.py": f"{PRINTS}\n"})
    assert (await gate(project)).exit_code == 1
    listed = await data(project, "diagnostics.list")
    assert ([found["axis"] for found in listed["findings"]], listed["waivers"]) == (["Domain"], [])


async def test_snapshots(project):
    govern(project)
    await gate(project)
    await data(project, "admission.refuse", uri="a.py", axis="Legal", reason="ask")
    then = await data(project, "snapshot.create")
    await data(project, "admission.lift", uri="a.py", axis="Legal")
    assert (await data(project, "snapshot.create"))["refusals"] == []
    assert await data(project, "snapshot.create", timestamp=then["timestamp"]) == then
    assert await data(project, "snapshot.show", id=then["snapshot_id"]) == then
    assert await data(project, "snapshot.show", uri=f"max://snapshot/{then['timestamp']}") == then
    restored = await data(project, "snapshot.restore", id=then["snapshot_id"])
    now = await data(project, "state.show")
    assert (now["refusals"], now["receipt_id"]) == (then["refusals"], restored["receipt_id"])
    assert (await project.call("snapshot.show", uri="max://gate")).text.startswith("BLOCKED")
    for workspace in ("work", project.root, project.root.as_uri()):
        vector = await data(project, "snapshot.show", uri=f"max://conformance/{workspace}")
        assert vector["refused"] == ["Legal"]
    assert "mermaid" in (await project.call("snapshot.show", uri="anti-llm://process-model")).text
    for name, params in (
        ("snapshot.create", {"timestamp": "yesterday"}),
        ("snapshot.create", {"timestamp": 5}),
        ("snapshot.restore", {"id": "snap-0000000000"}),
        ("snapshot.show", {"uri": "max://nothing"}),
    ):
        assert (await project.call(name, **params)).exit_code == 64


async def test_phases_move_forward_and_last_for_one_run(project):
    def move(start, goal, caller=None, **more):
        return project.call("state.transition", caller, from_state=start, to_state=goal, **more)

    govern(project)
    assert (await move("initialized", "initializing")).exit_code == 3
    assert (await move("uninitialized", "initialized")).exit_code == 3
    assert (await move("initialized", "asleep")).exit_code == 64
    editor = project.caller(conversation="editor")
    assert not (await move("uninitialized", "initializing", editor, connection=True)).failed
    assert (await project.call("gate.check", editor)).exit_code == 1
    assert (await gate(project)).exit_code == 0
    assert not (await move("Initializing", "Initialized", editor)).failed

    project.write({"b.py": MISTYPED})
    assert "b.py:1" in (await move("initialized", "shut-down")).text
    assert not (await move("initialized", "exited", editor, connection=True)).failed
    project.write({"b.py": FINE})
    assert not (await move("initialized", "ShutDown", evidence={"by": "me"})).failed
    last = (await evidence(project, "transition"))[-1]
    assert (last["phase_before"], last["phase_after"]) == ("initialized", "shut-down")
    assert "daemon stop" in (await gate(project)).text
    await project.close()
    assert (await gate(project)).exit_code == 0


async def test_a_release_runs_its_evidence_and_binds_it_to_the_content(project):
    command = json.dumps([sys.executable, "-B", "-c", "import b; assert b.count == 1, 'off'"])
    govern(project, f'axes = ["Type", "Fixture"]\nevidence = {{ Fixture = {command} }}')
    untrusted = await project.call("release.attempt")
    assert untrusted.data["unknown"] == ["Fixture"] and "lspgate trust" in untrusted.text
    assert (await project.call("release.attempt", strict_mode=True)).exit_code == 3
    await data(project, "trust")
    assert (await data(project, "conformance.vector"))["unknown"] == ["Fixture"]
    assert not await evidence(project, "evidence")
    passed = await data(project, "release.attempt", strict_mode=True)
    assert passed["admitted"] == ["Type", "Fixture"]

    project.write({"REPORT.md": "All tests pass.\n"})
    assert not (await project.call("LspDiagnostics", file_path="REPORT.md")).diagnostics
    project.write({"b.py": "count: int = 2\n"})
    assert (await project.call("LspDiagnostics", file_path="REPORT.md")).diagnostics
    assert (await data(project, "conformance.vector"))["unknown"] == ["Fixture"]
    failed = await project.call("release.attempt")
    assert failed.exit_code == 3 and "AssertionError: off" in failed.text
    assert failed.data["content_hash"] != passed["content_hash"]
    assert (await gate(project)).exit_code == 1
    project.write({"b.py": MISTYPED})
    assert (await project.call("release.attempt")).exit_code == 3
    assert [one["exit_code"] for one in await evidence(project, "evidence")] == [0, 1]
    project.write({"b.py": FINE, "REPORT.md": None})
    assert (await data(project, "release.attempt"))["content_hash"] == passed["content_hash"]
    assert (await project.call("receipt.list")).text.endswith("release: admitted")


@pytest.mark.parametrize(
    ("argv", "ending"),
    [
        (["no-such-program"], "could not be started"),
        (["sleep", "60"], "did not end"),
        (["sh", "-c", "echo more >> notes.txt"], "notes.txt changed while it ran"),
    ],
)
async def test_evidence_that_proves_nothing_is_unknown(project, argv, ending):
    project.configure(f'[law]\naxes = ["Fixture"]\nevidence = {{ Fixture = {json.dumps(argv)} }}')
    project.write({"notes.txt": ""})
    caller = project.caller(timeout=0.2) if "sleep" in argv else None
    result = await project.call("release.attempt", caller, strict_mode=True)
    assert result.exit_code == 3 and result.data["unknown"] == ["Fixture"] and ending in result.text


async def test_firing_events(project):
    govern(project)
    finding = {"file": "a.py", "code": "GGEN-007"}
    fired = await data(project, "mesh.fire", event_type="diagnostic", payload=json.dumps(finding))
    assert [effect["kind"] for effect in fired["effects"]] == ["register", "score", "receipt"]
    assert (await gate(project)).data["families"] == [{"family": "GGEN-", "count": 1}]
    await data(project, "mesh.fire", event_type="clear", payload=finding)
    assert (await gate(project)).exit_code == 0
    await data(project, "mesh.fire", event_type="diagnostic", payload=finding)
    project.write({"a.py": f"{GOOD}\n"})
    assert (await gate(project)).exit_code == 0
    for kind, payload in (("waiver", "{}"), ("other", "{}"), ("clear", "{"), ("clear", "{}")):
        assert (await project.call("mesh.fire", event_type=kind, payload=payload)).exit_code == 64


class Tally:
    @lawimpl
    def law_hooks(self):
        def count(state, event):
            total = state.notes.get("tally", 0) + event.detail["payload"]["by"]
            yield Effect("keep", ["notes", "tally"], total)
            yield Effect("receipt", [], {"tally": total, "account": "someone else"})

        return [LawHook("tally", ["count", "never"], ["keep", "receipt"], count, ["count"])]


async def test_a_plugins_law_hook(project):
    govern(project, 'axes = ["Hook"]')
    Laws.of(project.kernel).extensions.manager.register(Tally())
    for payload in ({"by": 2}, {}, {"by": 3}):
        result = await project.call("mesh.fire", event_type="count", payload=payload)
        assert payload or "`tally` failed" in result.text
    told = await evidence(project, "count")
    assert [(one["tally"], one["account"]) for one in told] == [(2, "owner"), (5, "owner")]
    graph = await data(project, "mesh.graph")
    assert {"event": "count", "handler": "tally", "effects": ["keep", "receipt"]} in graph["edges"]
    assert graph["dangling"] == ["never"]
    assert (await data(project, "conformance.vector"))["refused"] == ["Hook"]


async def test_propagation_never_carries_an_admission(project):
    govern(project, **{"b.py": MISTYPED, "main.go": "package main\n"})
    carried = await data(project, "mesh.propagate", source_uri="b.py", target_uri="a.py")
    assert carried["carried"] == {"Type": "refused"} and carried["refused"] == ["Type"]
    carried = await data(project, "mesh.propagate", source_uri="main.go", target_uri="a.py")
    assert (carried["refused"], carried["unknown"]) == (["Type"], ["Protocol"])
    project.write({"b.py": FINE})
    assert (await data(project, "conformance.vector", uri="a.py"))["refused"] == []
    carried = await data(project, "mesh.propagate", source_uri="b.py", target_uri="main.go")
    assert (carried["carried"], carried["unknown"]) == ({}, ["Protocol", "Type"])


async def test_upkeep_and_overviews(project):
    govern(project)
    assert (await data(project, "workspace.list"))["workspaces"] == []
    project.write({"a.py": PRINTS})
    assert (await data(project, "mesh.run", action="flush"))["gate"] == "BLOCKED"
    drained = await data(project, "mesh.run", action="drain_ocel")
    assert len(json.loads(Path(drained["path"]).read_text())["events"]) == drained["events"] > 0
    mesh = await data(project, "mesh.show")
    assert [server["id"] for server in mesh["servers"]] == ["ty"] and len(mesh["hooks"]) == 6
    assert [(row["workspace"], row["andon"]) for row in mesh["workspaces"]] == [
        (str(project.root), True)
    ]
    assert "survey: BLOCKED  a.py HOUSE-001" in (await project.call("receipt.list")).text
    await data(project, "mesh.run", action="checkpoint")
    before = await data(project, "state.show")
    await project.close()
    assert await data(project, "state.show") == before

    token = (await data(project, "account.add", name="x", role="user", root=[str(project.home)]))[
        "token"
    ]
    stranger = project.caller(token=token, workspace=None, directory=None)
    assert (await project.call("workspace.list", stranger)).data["workspaces"] == []


async def test_watching(project):
    govern(project)
    argv = LSPGATE, "diagnostics", "watch", "--format", "json"
    watcher = await asyncio.create_subprocess_exec(
        *argv, cwd=project.root, env=project.daemon_env(), stdout=asyncio.subprocess.PIPE
    )

    async def told():
        line = json.loads(await watcher.stdout.readline())
        return line.get("gate") or (line["change"], line["code"])

    try:
        assert await told() == "CLEAR"
        for content, change, state in ((PRINTS, "added", "BLOCKED"), (GOOD, "cleared", "CLEAR")):
            (project.home / "draft").write_text(content)
            (project.home / "draft").replace(project.root / "a.py")
            assert [await told(), await told()] == [(change, "HOUSE-001"), state]
    finally:
        watcher.kill()
        await watcher.wait()
