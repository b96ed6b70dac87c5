"""What stays admitted under the andon, and what an agent may never do."""

import pytest

from lspgate.api import Action, Attempt, Denial, Params, Result, hookimpl
from support.agents import Player
from support.law import GOOD, MISTYPED, PRINTS, andon_byte, evidence, gate, govern
from support.scripted import scripted


async def denial(project, command, **caller):
    call = await project.kernel.enter(project.caller(conversation="c1", **caller))
    ruling = await project.kernel.ask_gate(call, Attempt("shell", "Bash", "write", command=command))
    return ruling.data["why"] if isinstance(ruling, Denial) else None


ADMITTED = [
    *("lspgate check", "lspgate --json gate check 2>&1", ".venv/bin/lspgate agent context"),
    *("lspgate hover 'a b.py' total", "lspgate repair apply p1", "lspgate trust --help"),
    *("""lspgate tool call LspHover '{"file_path": "a.py; b"}'""", "lspgate daemon stop"),
    *("git restore a.py", "git checkout HEAD -- ./a.py", "git rm -f a.py", "rm -f a.py"),
    *("git rebase --abort", "git merge --abort", "cat a.py", "sed -n '1,20p' a.py"),
    *("sed -i 's/print(n)/pass/' a.py", "sed -i '/print/d' a.py"),
]
DENIED = [
    *("lspgate check; touch x", "lspgate check && touch x", "lspgate check | tee x", ""),
    *("lspgate check > b.py", "lspgate check $(touch x)", 'lspgate check "`touch x`"'),
    *("lspgate check\ntouch x", "lspgate check & touch x", "lspgate check <(touch x)"),
    *("lspgate-evil check", "lspgatecheck", "X=1 lspgate check", "lspgate check 'open"),
    *("lspgate server install pyright", "lspgate release attempt", "lspgate nonsense"),
    *("lspgate tool call server.install", "lspgate receipt export -o b.py", "lspgate mcp"),
    *("rm a.py b.py", "rm -r .", "rm", "git restore .", "git checkout main", "git commit -am x"),
    *("git rebase --continue", "sed -i 's/a/b/w b.py' a.py", "sed -i '1e touch x' a.py"),
    *("sed -i s/a/b/ a.py b.py", "npm uninstall left-pad", "pytest", "cat b.py"),
]


async def test_shell_lines_under_the_andon(project):
    govern(project)
    await Player(project).write({"a.py": PRINTS})
    assert [line for line in ADMITTED if await denial(project, line)] == []
    assert [line for line in DENIED if await denial(project, line) != "andon"] == []
    (project.root / "sub").mkdir()
    below = str(project.root / "sub")
    assert await denial(project, "rm a.py", directory=below)
    assert not await denial(project, "rm ../a.py", directory=below)


FOR_PEOPLE = [
    *("lspgate trust", "lspgate off", "lspgate --json diagnostics clear a.py X --reason y"),
    *("true && lspgate admission lift", "sh -c 'lspgate receipt reseal'", "echo $(lspgate off)"),
    *("python -m lspgate off", "uvx lspgate@latest off", "A=1 env B=2 lspgate trust"),
    *("lspgate tool call diagnostics.clear '{}'", "lspgate setup claude --remove"),
    *("lspgate tool call --conversation check trust", "lspgate tool call trust $A $B"),
    """lspgate tool call tool.call '{"name": "trust"}'""",
    *("bash <<EOF\nlspgate snapshot restore x\nEOF", "if true; then lspgate off; fi"),
]
PROTECTED = [
    *("echo x >> lspgate.toml", "echo x>./lspgate.toml", "rm -rf .lspgate", "mv lspgate.toml x"),
    *("sed -i s/error/hint/ .lspgate/rules/house.toml", "cp x lspgate.toml", "tee lspgate.toml"),
    *("cat > lspgate.toml <<EOF\n[law]\nEOF", "git checkout old -- lspgate.toml"),
    *("""python -c "open('lspgate.toml', 'w')" """, "bash -c 'rm lspgate.toml'"),
    "python - <<'EOF'\nopen('lspgate.toml', 'w')\nEOF",
]
HARMLESS = [
    *("cat lspgate.toml", "grep -r HOUSE .lspgate | head", "git add lspgate.toml", "ls .lspgate"),
    *("git commit -m 'Say when to run lspgate trust in lspgate.toml'", "echo lspgate off"),
    *("cp lspgate.toml /tmp/copy", "sed -n 1p lspgate.toml", "rm not-lspgate.toml", "lspgate on"),
    "cat > NOTES.md <<'EOF'\nlspgate trust\nrm lspgate.toml\nEOF",
]


async def test_no_agent_loosens_the_law(project):
    govern(project)
    for lines, why in (
        (FOR_PEOPLE, "command for people"),
        (PROTECTED, "protected file"),
        (HARMLESS, None),
    ):
        assert [line for line in lines if await denial(project, line) != why] == []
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
    for line in ("npm uninstall left-pad", "yarn remove -D left-pad", "npm prune"):
        assert not await denial(project, line)
    for line in ("npm uninstall react", "npm uninstall left-pad react", "npm install left-pad"):
        assert await denial(project, line)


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


async def test_a_reported_andon_blocks_only_finishing(project):
    govern(project, 'andon = "report"\nstrict = true')
    agent = Player(project)
    await agent.write({"a.py": PRINTS})
    assert not (await agent.shell("true")).denied
    assert (await project.call("LspHover", file_path="b.py", symbol="count")).status == "ok"
    assert (await agent.stop()).denied


class Deployer:
    @hookimpl
    def lspgate_actions(self):
        async def deploy(call, params):
            return Result(text="deployed")

        return [Action("deploy", "Deploy.", Params, deploy, effect="write")]


FIVE = [
    *((name, {"symbol": "count"}) for name in ("LspHover", "LspGoToDefinition")),
    *(("LspFindReferences", {"symbol": "count"}), ("LspDocumentSymbol", {})),
]


@pytest.mark.parametrize("strict", [False, True])
async def test_own_actions(project, strict):
    project.plugins.append(Deployer())
    govern(project, f"strict = {str(strict).lower()}")
    project.write({"b.py": MISTYPED})
    assert (await gate(project)).data["gate"] == "BLOCKED"
    assert "andon" not in (await project.call("LspHover", file_path="b.py", symbol="count")).text
    assert (await project.call("deploy")).text == "deployed"

    project.write({"a.py": f"{PRINTS}count = 1\n"})
    await project.call("LspDiagnostics", file_path="a.py")
    elsewhere = [await project.call(name, file_path="b.py", **more) for name, more in FIVE]
    for result in (*elsewhere, await project.call("LspWorkspaceSymbol", query="count")):
        assert result.status == ("refused" if strict else "ok") and "HOUSE-001" in result.text
    for name, more in FIVE:
        assert (await project.call(name, file_path="a.py", **more)).status == "ok"
    assert (await project.call("LspDiagnostics", file_path="b.py")).status == "problems"
    for name in ("state.show", "conformance.score", "server.list", "server.warm", "trust"):
        assert not (await project.call(name)).failed
    denied = await project.call("deploy")
    assert denied.reason == "gate" and denied.data["active_andon_codes"] == ["HOUSE-001"]
    install = await project.call("server.install", ids=["no-such-server"])
    assert install.reason == "gate"

    project.write({"a.py": GOOD})
    assert (await project.call("deploy")).text == "deployed"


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
