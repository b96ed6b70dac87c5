"""An agent at work behind the gate, through the real hooks and a real server."""

import pytest

from lspgate.api import hookimpl
from support.agents import AGENTS, Player
from support.law import FINE, GOOD, MISTYPED, PRINTS, andon_byte, evidence, gate, govern
from support.places import placed
from support.project import until


@pytest.mark.parametrize(
    ("place", "name"),
    [*(("host", name) for name in AGENTS), ("sandbox", "claude"), ("computer", "codex")],
)
async def test_the_chain_records_each_step(project, place, name):
    govern(project)
    async with placed(project, place):
        agent = Player(project, name)
        assert "HOUSE-001" in (await agent.write({"a.py": PRINTS})).text
        denied = await agent.shell("touch ran")
        assert denied.denied and not (project.root / "ran").exists()
        assert "a.py:2:5" in denied.text and "lspgate repair plan a.py HOUSE-001" in denied.text
        assert (await agent.write({"b.py": MISTYPED})).denied
        assert not (await agent.read("b.py")).denied
        assert await andon_byte(project) == "1"

        assert not (await agent.write({"a.py": GOOD})).denied
        assert not (await agent.shell("touch ran")).denied
        assert await andon_byte(project) == "0"

        assert not (await agent.write({"b.py": MISTYPED})).denied
        assert not (await agent.shell("true")).denied
        refused = await agent.stop()
        assert refused.denied and "b.py:1" in refused.text
        await agent.write({"b.py": FINE})
        assert not await agent.stop(loops=1)

        assert (await project.call("receipt.validate")).exit_code == 0
        receipts = await evidence(project, "edit", "denial", "stop")
        assert {one["conversation"] for one in receipts} == {"c1"}
        assert [(one["event"], one["outcome"], one["files"]) for one in receipts] == [
            ("edit", "problems", ["a.py"]),
            ("denial", "denied", ["a.py"]),
            ("denial", "denied", ["a.py"]),
            ("edit", "ok", []),
            ("edit", "ok", []),
            ("edit", "problems", ["b.py"]),
            ("stop", "refused", ["b.py"]),
            ("edit", "ok", []),
            ("stop", "passed", []),
        ]
        whole = (await project.call("receipt.export")).text
        assert "print(n)" not in whole and "touch ran" not in whole


async def test_a_stop_is_refused_once_for_each_set_of_findings(project):
    govern(project)
    agent = Player(project)
    await agent.write({"b.py": MISTYPED})
    assert (await agent.stop()).denied
    for loops in (1, 0):
        passed = await agent.stop(loops)
        assert not passed.denied and "b.py:1" in passed.notice
    await agent.write({"b.py": f"\n\n{MISTYPED}"})
    assert not (await agent.stop()).denied
    await agent.write({"c.py": MISTYPED})
    assert (await agent.stop()).denied
    outcomes = [one["outcome"] for one in await evidence(project, "stop")]
    assert outcomes == ["refused", *["passed-with-findings"] * 3, "refused"]


async def test_ownership_outlives_the_daemon(project):
    govern(project)
    agent = Player(project)
    await agent.write({"b.py": MISTYPED})
    await agent.write({"a.py": PRINTS})
    await project.close()
    assert (await agent.shell("true")).denied
    await agent.write({"a.py": f"# still there\n{PRINTS}"})
    assert "a.py:3:5" in (await agent.shell("true")).text
    await agent.write({"a.py": GOOD})
    assert "b.py:1" in (await agent.stop()).text
    await project.close()
    assert not (await agent.stop()).denied
    await agent.write({"b.py": FINE})
    assert not await agent.stop()


async def test_old_debt_does_not_stand_in_for_a_fixed_finding(project):
    govern(project, **{"a.py": PRINTS})
    agent = Player(project)
    await agent.write({"a.py": f"{PRINTS}print(1)\n"})
    assert (await agent.shell("true")).denied
    await project.close()
    await agent.write({"a.py": PRINTS})
    assert not (await agent.shell("true")).denied
    assert not await agent.stop()


async def test_a_persons_edit_and_a_second_agents_mistake_block_nobody_else(project):
    govern(project)
    first, second = Player(project), Player(project, "codex", id="c2")
    await first.write({"c.py": FINE})
    project.write({"b.py": f"{MISTYPED}print(1)\n"})
    await second.write({"a.py": PRINTS})
    assert (await gate(project)).data["andon"]
    assert (await second.shell("true")).denied
    assert not (await first.shell("true")).denied
    assert not (await first.write({"b.py": f"{MISTYPED}print(1)\nmore = 2\n"})).denied
    assert not (await first.stop()).denied
    assert "b.py" not in (await second.stop()).text


async def test_a_rebase_blocks_nobody(project):
    govern(project)
    project.git("config", "user.name", "test")
    project.git("config", "user.email", "test@example.invalid")
    project.git("branch", "topic")
    project.write({"a.py": PRINTS, "b.py": MISTYPED})
    project.commit()
    project.git("checkout", "--quiet", "topic")
    agent = Player(project)
    await agent.write({"c.py": FINE})
    await agent.shell("git add c.py && git commit -qm mine")
    await agent.shell("git rebase --quiet main")
    assert (project.root / "a.py").read_text() == PRINTS
    assert not (await agent.shell("true")).denied
    assert not (await agent.stop()).denied
    assert (await gate(project)).data["gate"] == "CLEAR"


@pytest.mark.parametrize(
    ("deed", "stays"),
    [
        ({"a.py": GOOD}, False),
        ({"a.py": None}, False),
        ({".lspgate/rules/house.toml": None}, False),
        ({"lspgate.toml": '[law]\nexclude = ["a.py"]\n'}, False),
        ({"lspgate.toml": '[law]\nseverity = { HOUSE-001 = "warning" }\n'}, False),
        ({"a.py": f"# a note\n{PRINTS}"}, True),
        ({"lspgate.toml": "[law]\nstrict = true\n"}, True),
    ],
)
async def test_what_a_person_does_counts_at_once(project, deed, stays):
    govern(project)
    agent = Player(project)
    await agent.write({"a.py": PRINTS})
    project.write(deed)
    assert (await agent.shell("true")).denied == stays
    assert await andon_byte(project) == str(int(stays))


@pytest.mark.parametrize("gate_was_first", [False, True])
@pytest.mark.parametrize(
    "deed",
    [
        {"lspgate.toml": '[law]\nexclude = ["a.py"]\n'},
        {"lspgate.toml": '[law]\nseverity = { HOUSE-001 = "warning" }\n'},
    ],
)
async def test_a_late_report_does_not_bring_back_an_older_rule(project, deed, gate_was_first):
    """A review runs in the background, so a person can change the rules just before it reports."""
    reports = []

    class Listener:
        @hookimpl
        def lspgate_judged(self, call, judgement):
            reports.append((call, judgement))

    project.plugins.append(Listener())
    govern(project)
    agent = Player(project)
    await agent.write({"a.py": PRINTS})
    await until(lambda: reports[-1][1].rest == "clean")
    call, report = reports[-1]
    project.write(deed)
    if gate_was_first:
        assert not (await agent.shell("true")).denied
    await project.kernel.notify("lspgate_judged", call=call.renewed(), judgement=report)
    assert await andon_byte(project) == "0"
    assert not (await agent.shell("true")).denied


async def test_a_type_error_that_a_person_fixed_while_the_daemon_was_down(project):
    govern(project)
    agent = Player(project)
    await agent.write({"b.py": MISTYPED})
    await project.close()
    project.write({"b.py": FINE})
    assert not await agent.stop()
