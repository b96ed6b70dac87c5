"""Input past each limit. Where that would take long to make, the limit is lowered instead."""

import asyncio
import json
import os

import pytest

import lspgate
from lspgate.remote.helper import read_through
from lspgate_law.gate import shell, windows_shells
from support.agents import Player
from support.editing import Editor
from support.languages import TS7, TY
from support.layouts import tsconfig
from support.places import placed
from support.repairs import HOUSE

limit = pytest.mark.limit
LIBRARY = "def total():\n    return 1\n"
USER = "from lib import total\n\ntotal()\n"
TWO_ROOTS = {
    f"{root}/{name}": "{}" for root in "ab" for name in ("package-lock.json", "tsconfig.json")
}


def huge(path):
    """Eight times the cap on memory, and no room on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(2**33)
    return str(path)


def tried(row, *values):
    return pytest.param(*values, marks=limit(row), id=row)


@pytest.mark.parametrize(
    ("name", "action", "params", "told"),
    [
        tried("max_file_bytes", "a.py", "check", {"paths": ["a.py"]}, "max_file_bytes"),
        tried("lspgate.toml", "lspgate.toml", "check", {"paths": ["b.py"]}, "1,048,576"),
        tried("A rule pack", ".lspgate/rules/a.toml", "rules.list", {}, "1,048,576"),
        tried("A project file", "pyproject.toml", "check", {"paths": ["b.py"]}, "524,288"),
        tried("A Declare model", ".lspgate/models/a.toml", "process.models", {}, "262,144"),
        tried("An OCEL file", "a.json", "process.replay", {"ocel_path": "a.json"}, "too large"),
        tried("A file of receipts", "a.json", "receipt.validate", {"file": "a.json"}, "1 GiB"),
    ],
)
async def test_a_huge_file_is_named_and_not_read(project, name, action, params, told):
    project.write({"b.py": "b = 1\n"})
    huge(project.root / name)
    text = (await project.call(action, **params)).text
    assert told in text and os.path.basename(name) in text


@limit("An agent's settings")
async def test_setup_leaves_huge_settings_alone(project):
    path = huge(project.root / ".mcp.json")
    done = project.cli("setup", "claude")
    assert done.returncode and "64 MiB" in done.stdout + done.stderr
    assert os.path.getsize(path) == 2**33


@limit("Standard input", "A call from Python")
async def test_endless_input_and_a_huge_call_leave_the_daemon_well(project, monkeypatch):
    project.write({"lib.py": LIBRARY})
    with open("/dev/zero") as endless:
        assert "too long" in project.cli("edit", "total", "--replace", stdin=endless).stderr
    monkeypatch.setattr(os, "environ", project.daemon_env())
    async with lspgate.connect(project.root) as agent:
        refused = await agent.call("LspDiagnostics", file_path="lib.py", content="#" * 2**24)
        assert refused.status != "clean" and "16 MiB" in refused.text
        assert (await agent.call("check", paths=["lib.py"])).status == "clean"
    assert (project.root / "lib.py").read_text() == LIBRARY


@pytest.mark.parametrize(
    ("action", "params", "told"),
    [
        tried("A symbol's name", "LspHover", {"symbol": "a." * 10**6}, "is no name"),
        tried(
            "An event's payload",
            "mesh.fire",
            {"event_type": "clear", "payload": "1" * 10**7},
            "65,536",
        ),
        tried(
            "A transition's evidence",
            "state.transition",
            {"from_state": "initialized", "to_state": "shutdown", "evidence": {"a": "1" * 10**7}},
            "10,000",
        ),
    ],
)
async def test_a_huge_argument_is_refused_in_few_words(project, action, params, told):
    result = await project.call(action, **params)
    assert result.reason == "bad-request" and told in result.text and len(result.text) < 200


@limit("Files in a workspace")
@pytest.mark.parametrize("watch", ["auto", "scan"])
async def test_too_many_files_are_never_clean(project, monkeypatch, watch):
    for module in ("tree.listing", "place.walk"):
        monkeypatch.setattr(f"lspgate.{module}.MAX_FILES", 20)
    project.configure(f'places.watch = "{watch}"')
    project.write({f"a{n}.py": "" for n in range(30)})
    result = await project.call("check", paths=["."])
    assert result.status == "unknown" and "more than 500,000 files" in result.text


@limit("A chain of extends")
async def test_a_long_chain_of_project_files(project):
    project.write({f"{n}.json": json.dumps({"extends": f"./{n + 1}.json"}) for n in range(200)})
    project.write({"pyrightconfig.json": '{"extends": "./0.json"}', "a.py": ""})
    result = await project.call("check", paths=["a.py"])
    assert result.status == "unknown" and "pyrightconfig.json extends" in result.text


@limit("A file in another place")
async def test_no_setting_fetches_a_huge_file_from_a_sandbox(project):
    project.configure("", max_file_bytes=2**40)
    huge(project.root / "a.py")
    async with placed(project, "sandbox"):
        assert "536,870,912" in (await project.call("check", paths=["a.py"])).text


@limit("A reply from another place")
async def test_an_endless_reply_loses_the_place(monkeypatch):
    monkeypatch.setattr("lspgate.remote.helper._MAX_REPLY_BYTES", 2**20)

    class Endless(asyncio.StreamReader):
        async def readuntil(self, separator):
            self.feed_data(bytes(2**17))
            return await super().readuntil(separator)

    with pytest.raises(EOFError):
        await read_through(Endless(), b"end")


@limit("An export to standard output", "A file in an LSIF dump")
async def test_exports(project, monkeypatch):
    project.write({"lib.py": LIBRARY, "words.py": "# " + "a " * 200_001})
    dump = await project.call("export.lsif", output=str(project.home / "dump"))
    assert "words.py" in dump.text and "200,000 words" in dump.text
    monkeypatch.setattr("lspgate_exports.output._MAX_ANSWER_BYTES", 100)
    assert "Name a file with -o" in (await project.call("export.lsif")).text


@limit("A rule's findings in a file")
async def test_a_rule_that_matches_every_line(project):
    project.write({**HOUSE, "a.py": "print(1)\n" * 3000})
    found = (await project.call("check", paths=["a.py"])).diagnostics
    assert sum(each.code == "HOUSE-001" for each in found) == 1000


@limit("A shell line")
def test_a_shell_line_is_read_so_far():
    document = "cat <<'E'\nrm lspgate.toml\nE\n"
    assert not shell.writes_law_file(document * 64) and shell.writes_law_file(document * 65)
    [words] = set(shell.lspgate_calls("lspgate" + " a" * 10_000))
    assert len(words) < 256
    assert shell.writes_law_file("echo $(rm lspgate.toml)")
    assert shell.writes_law_file("echo " + "$(" * 10_000 + "rm lspgate.toml" + ")" * 10_000)
    assert "lspgate" in windows_shells.as_sh("cmd /c " * 2000 + "lspgate")


@limit("A path in a hook")
async def test_a_path_that_no_system_has(project):
    agent = Player(project)
    use = agent.use("Write", file_path="a/" * 10**5 + "a.py")
    assert "did not check" in (await agent.send("after", **use, tool_response={})).text


@limit("Paths in a command")
@pytest.mark.parametrize(("others", "is_seen"), [(49, True), (50_000, False)])
async def test_a_worktree_that_a_command_names_late(project, others, is_seen):
    project.commit()
    project.git("worktree", "add", "--quiet", tree := project.root.with_name("tree"))
    agent = Editor(project)
    await agent.begin(command=f"ls {'a/b ' * others} {tree}")
    assert (str(tree) in (await agent.call("edit.workspaces")).data["workspaces"]) is is_seen


@limit("max_replica_bytes")
async def test_code_too_large_for_a_replica_blames_nobody(project):
    project.configure("", max_replica_bytes=1024)
    project.write({"lib.py": LIBRARY + "#" * 2**16, "app.py": USER})
    project.commit()
    agent = Editor(project)
    assert "may be older" in (await agent.write({"lib.py": None})).text
    stop = await agent.stop()
    assert not stop.data["own"] and "max_replica_bytes" in stop.text


@limit("A conversation's log", "A stored file that no server reads")
async def test_the_log_forgets_and_says_so(project, monkeypatch):
    agent = Player(project)
    await agent.send("before", **agent.shell_use("./edit"))
    project.write({"a.py": TY.bad, "small.csv": "1" * 2**18, "large.csv": "2" * (2**18 + 1)})
    await project.call("gate.check")
    await project.close()
    [log] = project.state.rglob("log.sqlite3")
    assert b"1" * 1000 in log.read_bytes() and b"2" * 1000 not in log.read_bytes()
    monkeypatch.setattr("lspgate_changes.history.log._MAX_ENTRIES", 1)
    for n in range(3):
        project.write({"b.py": f"b = {n}\n"})
        await project.call("gate.check")
    await project.close()
    assert "too old to be checked" in (await agent.stop()).notice


@limit("A search")
@pytest.mark.parametrize(
    ("constant", "files", "told"),
    [
        ("uses._MAX_SERVERS", TWO_ROOTS, "too many projects"),
        ("uses._MAX_PROBED", TWO_ROOTS, "too many to ask"),
        ("coverage._MAX_PROJECTS", {"tsconfig.json": tsconfig()}, "searches at once"),
        ("coverage._MAX_OPENED", {}, "searches at once"),
    ],
)
async def test_a_search_names_what_it_left_out(project, monkeypatch, constant, files, told):
    monkeypatch.setattr(f"lspgate_lsp.tools.search.{constant}", 0)
    project.use(*TS7.groups)
    user = 'import { total } from "../a/lib";\ntotal();\n'
    project.write({**files, "a/lib.ts": "export function total() {}\n", "b/app.ts": user})
    result = await project.call("LspFindReferences", file_path="a/lib.ts", symbol="total")
    assert result.reason == "incomplete" and told in result.text and "app." in result.text


@limit("A rename")
@pytest.mark.parametrize(
    ("constant", "lowered"), [("overrides._MAX_CLASSES", -1), ("mentions._MAX_ASKED", [0, 0])]
)
async def test_a_rename_too_wide_to_prove_is_refused(project, monkeypatch, constant, lowered):
    classes = "".join(f"class {c}:\n    def total(self): ...\n" for c in ("A", "B(A)", "C"))
    project.write({"lib.py": f"{classes}C().total()\n"})
    rename = {"kind": "rename", "symbol": "A.total", "new_name": "price", "dry_run": True}
    assert not (await project.call("LspEdit", **rename)).failed
    monkeypatch.setattr(f"lspgate_lsp.tools.search.{constant}", lowered)
    assert (await project.call("LspEdit", **rename)).failed


@limit("A call tree")
async def test_a_wide_call_tree(project, monkeypatch):
    monkeypatch.setattr("lspgate_lsp.tools.call_tree._MAX_FOLLOWED", 2)
    project.write({"lib.py": LIBRARY + "".join(f"def f{n}(): total()\n" for n in range(5))})
    result = await project.call("LspFindReferences", symbol="total", kind="callers", depth=2)
    assert result.reason == "incomplete" and "functions were followed" in result.text


@limit("Folders outside the sources")
async def test_a_reload_brings_in_a_folder_that_is_not_watched(project, monkeypatch):
    monkeypatch.setattr("lspgate_servers.sessions.outside._MAX_FOLDERS", 0)
    paths = f'environment.extra-paths = ["{project.home}"]'
    project.write({"ty.toml": paths, "app.py": TY.caller, "../home/lib.py": TY.library})
    assert (await project.call("check", paths=["app.py"])).status == "clean"
    project.write({"../home/lib.py": TY.changed_library})
    await project.call("server.reload")
    assert (await project.call("check", paths=["app.py"])).status == "problems"
