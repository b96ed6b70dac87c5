"""Each route through the gate, for real. test_rulings.py has the whole table of rulings."""

import pytest

from lspgate.api import Action, Attempt, Command, Denial, Params, Result, hookimpl
from support.agents import Player
from support.law import GOOD, MISTYPED, PRINTS, andon_byte, evidence, gate, govern
from support.scripted import scripted


async def denial(project, command, **caller):
    call = await project.kernel.enter(project.caller(conversation="c1", **caller))
    ruling = await project.kernel.ask_gate(call, Attempt("shell", "Bash", "write", command=command))
    return ruling.data["why"] if isinstance(ruling, Denial) else None


async def test_a_shell_line_under_the_andon_names_files_from_its_directory(project):
    govern(project)
    await Player(project).write({"a.py": PRINTS})
    assert not await denial(project, "lspgate --json gate check 2>&1")
    assert not await denial(project, "git checkout HEAD -- ./a.py")
    (project.root / "sub").mkdir()
    below = str(project.root / "sub")
    assert await denial(project, "rm a.py", directory=below)
    assert not await denial(project, "rm ../a.py", directory=below)


async def test_no_agent_loosens_the_law(project):
    govern(project)
    assert await denial(project, "true && lspgate trust") == "command for people"
    (project.root / "link").symlink_to("lspgate.toml")
    for name in ("lspgate.toml", ".lspgate/rules/new.toml", "link"):
        assert "only a person" in (await Player(project).write({name: ""})).text


async def test_any_change_to_the_law_gets_a_receipt(project):
    govern(project)
    await Player(project).shell("true")
    project.write({"lspgate.toml": "[law]\n# a note\n", ".lspgate/rules/house.toml": None})
    await Player(project).shell("true")
    await project.call("trust")
    first, second = await evidence(project, "law-change")
    assert second["content"][".lspgate/rules/house.toml"] is None
    assert second["content"]["lspgate.toml"] != first["content"]["lspgate.toml"]
    assert [one["action"] for one in await evidence(project, "action")] == ["trust"]


@pytest.mark.parametrize("way", ["edit", "restore", "delete", "repair", "waiver"])
async def test_no_andon_is_a_dead_end(project, way):
    govern(project, "strict = true")
    agent = Player(project)
    await agent.write({"a.py": PRINTS})
    assert (await agent.shell("true")).denied
    if way == "edit":
        await agent.write({"a.py": GOOD})
    elif way == "repair":
        plan = await project.call("repair.plan", uri="a.py", diagnosticCode="HOUSE-001")
        applied = await project.call("repair.apply", plan_id=plan.data["plan_id"])
        assert not applied.failed, applied.text
    elif way == "waiver":
        await project.call("diagnostics.clear", uri="a.py", code="HOUSE-001", reason="a demo")
    else:
        await agent.shell("git restore a.py" if way == "restore" else "rm a.py")
    assert not (await agent.shell("true")).denied
    assert not (await agent.stop()).denied
    assert (await gate(project)).data["gate"] == "CLEAR"


async def test_a_forbidden_package_can_be_removed(project):
    govern(project, 'forbidden = ["left-pad"]')
    await Player(project).write({"package.json": '{"dependencies": {"left-pad": "1.0.0"}}\n'})
    assert not await denial(project, "npm uninstall left-pad")
    assert await denial(project, "npm uninstall react")


async def test_an_andon_code_of_a_server_that_then_dies(project):
    server = scripted(project, {"andon_code_prefixes": ["E"]})
    govern(project, **{"a.my": "fine\n"})
    agent = Player(project)
    await agent.write({"a.my": "BAD\n"})
    assert (await agent.shell("true")).denied
    project.configure(server.record(command=["false"], andon_code_prefixes=["E"]))
    assert (await project.call("LspDiagnostics", file_path="a.my")).status == "unknown"
    assert (await agent.shell("true")).denied, "silence took a blocking finding back"
    await agent.write({"a.my": "fine again\n"})
    assert not (await agent.shell("true")).denied
    assert (await gate(project)).data["gate"] == "UNKNOWN"


async def test_a_refusal_stops_every_agent_until_it_is_lifted(project):
    govern(project)
    await project.call("admission.refuse", uri="a.py", axis="security", reason="look again")
    agent = Player(project)
    assert "lspgate admission lift a.py Security" in (await agent.shell("true")).text
    assert not (await agent.write({"a.py": f"{GOOD}\n"})).denied
    stop = await agent.stop()
    assert not stop.denied and "look again" in stop.notice
    assert (await gate(project)).exit_code == 3
    assert (await project.call("release.attempt")).exit_code == 3
    await project.call("admission.lift")
    assert not (await agent.shell("true")).denied
    assert (await gate(project)).exit_code == 0


class EachPolicy:
    """A third party's actions, named as the law's own might be."""

    POLICIES = None, "open", "waits", "navigation", "recovery", "human-only"

    @hookimpl
    def lspgate_actions(self):
        async def run(call, params):
            return Result(text="done")

        def action(policy):
            effect = "read" if policy == "navigation" else "write"
            more = {"effect": effect, "command": Command(f"third {policy}"), "policy": policy}
            return Action(f"state.{policy}", "Do it.", Params, run, **more)

        return [action(policy) for policy in self.POLICIES]


async def test_a_third_partys_action_gets_the_policy_that_it_declares(project):
    async def outcomes():
        found = {}
        for policy in EachPolicy.POLICIES:
            result = await project.call(f"state.{policy}")
            called = result.data.get("why") or ("done" if result.text == "done" else "notice")
            found[policy] = called, await denial(project, f"lspgate third {policy}")
            assert found[policy][1] == await denial(project, f"lspgate tool call state.{policy}")
        return found

    project.plugins.append(EachPolicy())
    govern(project)
    for_people = {"human-only": ("done", "command for people")}
    assert await outcomes() == dict.fromkeys(EachPolicy.POLICIES, ("done", None)) | for_people
    await Player(project).write({"a.py": PRINTS})
    assert await outcomes() == for_people | {
        None: ("andon", "andon"),
        "waits": ("andon", "andon"),
        "open": ("done", "andon"),
        "navigation": ("notice", None),
        "recovery": ("done", None),
    }
    assert "state.recovery" in {one["action"] for one in await evidence(project, "action")}

    before = len(await evidence(project, "denial"))
    forwarded = await project.call("tool.call", name="state.waits")
    assert forwarded.data["active_andon_codes"] == ["HOUSE-001"]
    assert [one["action"] for one in await evidence(project, "denial")][before:] == ["state.waits"]


FIVE = [
    *((name, {"symbol": "count"}) for name in ("LspHover", "LspGoToDefinition")),
    *(("LspFindReferences", {"symbol": "count"}), ("LspDocumentSymbol", {})),
]


@pytest.mark.parametrize("strict", [False, True])
async def test_own_actions(project, strict):
    project.plugins.append(EachPolicy())
    govern(project, f"strict = {str(strict).lower()}")
    project.write({"b.py": MISTYPED})
    assert (await gate(project)).data["gate"] == "BLOCKED"
    assert "andon" not in (await project.call("LspHover", file_path="b.py", symbol="count")).text
    assert (await project.call("state.waits")).text == "done"

    project.write({"a.py": f"{PRINTS}count = 1\n"})
    await project.call("LspDiagnostics", file_path="a.py")
    elsewhere = [await project.call(name, file_path="b.py", **more) for name, more in FIVE]
    for result in (*elsewhere, await project.call("LspWorkspaceSymbol", query="count")):
        assert result.status == ("refused" if strict else "ok") and "HOUSE-001" in result.text
    for name, more in FIVE:
        assert (await project.call(name, file_path="a.py", **more)).status == "ok"
    for symbol, status in (("a.count", "ok"), ("b.count", "refused" if strict else "ok")):
        assert (await project.call("LspGoToDefinition", symbol=symbol)).status == status
    assert (await project.call("LspDiagnostics", file_path="b.py")).status == "problems"
    for name in ("state.show", "conformance.score", "server.list", "server.warm", "trust"):
        assert not (await project.call(name)).failed
    install = await project.call("server.install", ids=["no-such-server"])
    assert install.reason == "gate"

    project.write({"a.py": GOOD})
    assert (await project.call("state.waits")).text == "done"


async def test_old_debt_seen_by_a_plain_check_blocks_nobody(project):
    govern(project, "strict = true", **{"a.py": PRINTS})
    for text in (PRINTS, f"# moved\n{PRINTS}"):
        project.write({"a.py": text})
        assert (await project.call("LspDiagnostics", file_path="a.py")).exit_code == 1
        assert await andon_byte(project) == "0"
        assert (await project.call("LspHover", file_path="b.py", symbol="count")).status == "ok"


async def test_read_only_models_and_readers(project):
    govern(project, 'read_only_models = ["*haiku*"]')
    added = await project.call("account.add", name="r", role="reader", root=[str(project.root)])
    small = Player(project, "codex", model="Claude-Haiku-9")
    for agent in (small, Player(project, id="c2", token=added.data["token"])):
        assert "may not edit" in (await agent.write({"a.py": PRINTS})).text
        assert (await agent.shell("lspgate check")).denied
        assert not (await agent.read("a.py")).denied
        assert not (await agent.stop()).denied
    project.write({"a.py": PRINTS})
    plan = (await project.call("repair.plan", uri="a.py", diagnosticCode="HOUSE-001")).data
    same = project.caller(conversation="c1")
    repair = await project.call("repair.apply", same, plan_id=plan["plan_id"])
    assert repair.data["why"] == "read-only model"
    assert not (await Player(project, "codex", "c3", "large").shell("true")).denied
    assert not (await Player(project, "gemini", "c4", "haiku").shell("true")).denied
