"""`gate check`, as CI and a pre-commit hook use it."""

import json
import shlex
import venv

from support.law import FINE, GOOD, MISTYPED, PRINTS, andon_byte, evidence, gate, govern
from support.scripted import PULL, scripted
from support.toolchain import CHECKOUT


def outcome(result):
    found = [(one["file"], one["code"]) for one in result.data["findings"]]
    return result.exit_code, result.data["gate"], found


async def test_only_what_changed_is_judged(project):
    govern(project, **{"old.py": f"{MISTYPED}print(1)\n"})
    assert outcome(await gate(project)) == (0, "CLEAR", [])
    project.write({"old.py": f"# moved\n{MISTYPED}print(1)\n", "README.md": "Hello.\n"})
    project.write({"logo.png": b"\x89PNG\0"})
    assert outcome(await gate(project)) == (0, "CLEAR", [])
    project.write({"new é.py": "\ufeff" + PRINTS.replace("\n", "\r\n")})
    blocked = await gate(project)
    assert outcome(blocked) == (1, "BLOCKED", [("new é.py", "HOUSE-001")])
    assert blocked.data["families"] == [{"family": "HOUSE-", "count": 1}]
    assert blocked.data["andon"] and await andon_byte(project) == "1"
    project.commit()
    assert outcome(await gate(project)) == (0, "CLEAR", [])
    assert await andon_byte(project) == "0"
    assert outcome(await gate(project, base="HEAD~1")) == outcome(blocked)
    assert len((await gate(project, all=True)).data["findings"]) == 3
    assert (await gate(project, base="nowhere")).exit_code == 64
    assert project.git("status", "--porcelain", "--ignored") == ""


async def test_an_error_in_an_untouched_caller_blocks_but_pulls_no_andon(project):
    govern(project, **{"user.py": "from a import total\n\ntotal(1)\n"})
    project.write({"a.py": GOOD.replace("int", "str")})
    result = await gate(project)
    assert outcome(result) == (1, "BLOCKED", [("user.py", "invalid-argument-type")])
    assert not result.data["andon"]
    assert (await gate(project, gate_id="andon")).exit_code == 0
    gates = (await project.call("gate.list")).data["gates"]
    assert {one["gate_id"]: one["gate"] for one in gates} == {
        "andon": "CLEAR",
        "release": "BLOCKED",
    }


async def test_outside_git_every_finding_counts(project):
    project.write({"b.py": MISTYPED, "vendor/c.py": MISTYPED})
    project.write({"lspgate.toml": '[law]\nexclude = ["vendor/**"]\n'})
    assert outcome(await gate(project)) == (1, "BLOCKED", [("b.py", "invalid-assignment")])
    assert (await gate(project, base="main")).exit_code == 64
    project.write({"lspgate.toml": '[law]\nseverity = { invalid-assignment = "warning" }\n'})
    assert outcome(await gate(project))[:2] == (0, "CLEAR")


async def test_a_source_file_that_cannot_be_checked_is_unknown(project):
    govern(project)
    project.write({"main.go": "package main\n"})
    result = await gate(project)
    assert outcome(result) == (2, "UNKNOWN", []) and "main.go could not be checked" in result.text
    vector = (await project.call("conformance.score")).data
    assert vector["unknown"] == ["Protocol", "Type"] and vector["admits_release"]
    assert not (await project.call("conformance.score", strict_mode=True)).data["admits_release"]
    project.write({"b.py": MISTYPED})
    assert (await gate(project)).exit_code == 1


async def test_a_repeat_asks_no_server_and_writes_nothing(project):
    server = scripted(project)
    govern(project)
    project.write({"a.my": "BAD\n"})
    first = await gate(project)
    asked, receipts = len(server.received(PULL)), len(await evidence(project))
    assert (await gate(project)).to_json() == first.to_json()
    for name in ("conformance.vector", "agent.context", "state.show", "snapshot.create"):
        assert not (await project.call(name)).failed
    assert len(server.received(PULL)) == asked
    await project.call("LspDiagnostics", file_path="a.my")
    await project.close()
    assert (await gate(project)).data["receipt_id"] == first.data["receipt_id"]
    assert len(await evidence(project)) == receipts


async def test_a_commit_in_a_linked_worktree_moves_the_base(project):
    govern(project)
    tree = project.root.with_name("tree")
    project.git("worktree", "add", "--quiet", str(tree))
    (tree / "b.py").write_text(MISTYPED)
    there = project.caller(workspace=str(tree), directory=str(tree))
    assert (await project.call("gate.check", there)).exit_code == 1
    assert (await gate(project)).exit_code == 0
    project.git("-C", str(tree), "commit", "--quiet", "--all", "--message=debt")
    assert (await project.call("gate.check", there)).exit_code == 0
    project.git("-C", str(tree), "reset", "--soft", "HEAD~1")
    assert (await project.call("gate.check", there)).exit_code == 1


async def test_formats(project):
    govern(project)
    project.write({"50%, a b.py": PRINTS})
    context = json.loads((await gate(project, format="agent-context")).text)
    assert context["active_andon_codes"] == ["HOUSE-001"]
    assert context["governing_axes"] == ["Domain"]
    assert shlex.split(context["available_repairs"][0]["command"])[3] == "50%, a b.py"
    assert context["since_seq"] == len(await evidence(project)) - 1

    github = await gate(project, format="github")
    assert github.exit_code == 1
    assert github.text.splitlines()[0] == (
        "::error file=50%25%2C a b.py,line=2,col=5,endColumn=13,endLine=2,title=house HOUSE-001"
        "::50%25, a b.py:2:5: Log instead of printing."
    )
    [run] = json.loads((await gate(project, format="sarif")).text)["runs"]
    [location] = run["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "50%25%2C%20a%20b.py"
    assert "protocol" in run["tool"]["driver"]["rules"][0]["fullDescription"]["text"]


async def test_the_pre_commit_entry_on_the_command_line(project):
    definition = (CHECKOUT / ".pre-commit-hooks.yaml").read_text()
    [entry] = [line.split()[2:] for line in definition.splitlines() if "entry:" in line]
    govern(project)
    project.write({"b.py": MISTYPED})
    project.git("add", "b.py")
    blocked = project.cli(*entry)
    assert blocked.returncode == 1 and blocked.stdout.startswith("BLOCKED: 1 error")
    assert {"gate", "andon", "families", "findings", "receipt_id"} <= project.json(*entry).keys()
    project.write({"b.py": FINE})
    assert project.cli(*entry).returncode == 0

    # pre-commit puts the hook's own environment before the one that has the project's packages.
    hooks, mine = project.home / "py_env-python3", project.home / "mine"
    for folder in (hooks, mine):
        venv.create(folder, symlinks=True)
    (next(mine.glob("lib/*/site-packages")) / "dep.py").touch()
    project.write({"b.py": "import dep\n"})
    path = f"{hooks}/bin:{mine}/bin:{project.env['PATH']}"
    project.env |= {"PRE_COMMIT": "1", "VIRTUAL_ENV": str(hooks), "PATH": path}
    assert project.cli(*entry).stdout.startswith("CLEAR")
