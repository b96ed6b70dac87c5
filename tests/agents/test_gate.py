"""What the hooks ask the gate, and how each agent hears its answer."""

import pytest

from lspgate.api import Denial, Failure, Notice, hookimpl
from support.agents import AGENTS, Player

each_agent = pytest.mark.parametrize("name", AGENTS)


class Gate:
    """Rules on agents' moves as `rule` says, and keeps what it was asked and told."""

    def __init__(self):
        self.rule = lambda attempt: None
        self.asked, self.calls, self.recorded = [], [], []

    @hookimpl
    def lspgate_gate(self, call, attempt):
        if attempt.kind == "action":
            return None
        self.asked.append(attempt)
        self.calls.append(call)
        return self.rule(attempt)

    @hookimpl
    def lspgate_record(self, attempt, result):
        if attempt.kind != "action":
            self.recorded.append((attempt.kind, result.status, result.reason))


@pytest.fixture
def gate(project):
    project.plugins.append(Gate())
    return project.plugins[0]


@each_agent
async def test_a_denied_tool_does_not_run_and_the_model_reads_why(project, gate, name):
    gate.rule = lambda _: Denial('Fix <a.py> "first".')
    heard = await Player(project, name).write({"b.txt": "x"})
    assert (heard.denied, heard.text) == (True, 'Fix <a.py> "first".')
    [attempt] = gate.asked
    assert (attempt.kind, attempt.effect) == ("edit", "write")
    assert attempt.paths == [str(project.root / "b.txt")]
    assert gate.recorded == [("edit", "refused", "gate")]


@pytest.mark.parametrize(
    ("name", "tool", "given", "kind", "effect", "files"),
    [
        ("claude", "Edit", {"file_path": "a.txt"}, "edit", "write", ["a.txt"]),
        ("claude", "NotebookEdit", {"notebook_path": "n.ipynb"}, "edit", "write", ["n.ipynb"]),
        ("claude", "Write", {"file_path": 7}, "edit", "write", []),
        ("claude", "PowerShell", {"command": "ls"}, "shell", "write", []),
        ("claude", "Grep", {"pattern": "x", "path": "src"}, "read", "read", ["src"]),
        ("claude", "Agent", {"prompt": "x"}, "read", "read", []),
        ("claude", "mcp__lspgate__LspHover", {}, "read", "read", []),
        ("claude", "mcp__lspgate__LspRepairApply", {}, "read", "write", []),
        ("claude", "mcp__fs__write_file", {"path": "a.txt"}, "other", "write", ["a.txt"]),
        ("claude", "mcp__editor__list_credits", {}, "other", "read", []),
        ("gemini", "replace", {"file_path": "a.txt"}, "edit", "write", ["a.txt"]),
        ("gemini", "mcp_lspgate_LspHover", {}, "read", "read", []),
        ("cursor", "Delete", {"file_path": "a.txt"}, "edit", "write", ["a.txt"]),
        ("cursor", "MCP:LspHover", {}, "read", "read", []),
        (
            "codex",
            "apply_patch",
            {"command": "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch"},
            *("edit", "write", ["a", "b"]),
        ),
        (
            "codex",
            "Bash",
            {"command": "cd x && apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a\nE"},
            *("edit", "write", ["x/a"]),
        ),
        (
            "codex",
            "Bash",
            {"command": "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a\nE\nls"},
            *("shell", "write", ["a"]),
        ),
    ],
)
async def test_tools_are_told_apart(project, gate, name, tool, given, kind, effect, files):
    gate.rule = lambda _: Denial("no")
    agent = Player(project, name)
    await agent.run(agent.use(tool, **given))
    [attempt] = gate.asked
    assert (attempt.name, attempt.kind, attempt.effect) == (tool, kind, effect)
    assert attempt.paths == [str(project.root / file) for file in files]


async def test_the_gate_sees_through_links_and_also_sees_paths_outside(project, gate):
    gate.rule = lambda _: Denial("no")
    project.write({"lspgate.toml": ""})
    (project.root / "inside").symlink_to("lspgate.toml")
    (project.root / "out").symlink_to(project.home)
    await Player(project, "codex").write({"inside": "", "out/a": "", "../b": ""})
    expected = [project.root / "lspgate.toml", project.root / "out/a", project.root.parent / "b"]
    assert gate.asked[0].paths == [str(path) for path in expected]


async def test_a_model_named_at_the_start_outlives_the_daemon(project, gate):
    agent = Player(project, "claude", model="claude-haiku")
    await agent.start()
    await project.close()
    await agent.read("a.txt")
    await Player(project, "claude", id="another").read("a.txt")
    assert [attempt.model for attempt in gate.asked] == ["claude-haiku", None]


@each_agent
async def test_a_notice_is_heard_once_after_the_tool(project, gate, name):
    agent = Player(project, name)
    gate.rule = lambda _: Notice("Mind the gap.")
    assert "Mind the gap." in (await agent.read("a.txt")).text
    gate.rule = lambda _: None
    assert "Mind the gap." not in (await agent.read("a.txt")).text
    assert gate.recorded == [("read", "ok", None)] * 2


@each_agent
async def test_a_stop_is_refused_once_for_one_reason(project, gate, name):
    agent = Player(project, name)
    gate.rule = lambda _: Denial("Not yet.")
    first, second = await agent.stop(), await agent.stop(loops=1)
    assert first.denied and "Not yet." in first.text
    assert not second.denied and "Not yet." in second.notice
    assert gate.recorded == [("stop", "refused", "gate"), ("stop", "ok", None)]


@each_agent
@pytest.mark.limit("Refused stops in a row")
async def test_no_gate_can_keep_an_agent_in_a_loop(project, gate, name):
    agent = Player(project, name)
    gate.rule = lambda _: Denial(f"Reason {len(gate.asked)}.")
    assert [(await agent.stop(loops)).denied for loops in range(5)] == [True] * 3 + [False] * 2
    assert (await agent.stop()).denied, "a new turn starts afresh"
    await project.close()
    assert not (await agent.stop(loops=1)).denied, "a new daemon cannot know the loop's age"


async def test_a_turn_that_the_person_cut_short_is_not_resumed(project, gate):
    gate.rule = lambda _: Denial("Not yet.")
    assert not await Player(project, "cursor").send("stop", status="aborted", loop_count=0)
    assert gate.asked == []


@each_agent
@pytest.mark.limit("A hook's reply")
async def test_a_huge_and_unencodable_denial_still_fits(project, gate, name):
    gate.rule = lambda _: Denial("bad \udcff name\n" + "漢字\x1b\n" * 300_000 + "The way out.")
    heard = await Player(project, name).shell("true")
    assert heard.denied and heard.text.startswith("bad ? name\n漢字")
    assert "characters left out" in heard.text and heard.text.endswith("\nThe way out.")


async def test_a_gate_that_raises_denies(project, gate):
    gate.rule = lambda _: 1 / 0
    heard = await Player(project).shell("true")
    assert heard.denied and "ZeroDivisionError" in heard.text


async def test_a_denial_stands_when_it_cannot_be_recorded(project, gate):
    class FullDisk:
        @hookimpl
        def lspgate_record(self):
            raise Failure("bad-state", "The disk is full.")

    project.plugins.append(FullDisk())
    gate.rule = lambda _: Denial("No.")
    heard = await Player(project).shell("true")
    assert (heard.denied, heard.text) == (True, "No.") and "disk is full" in heard.notice


async def test_the_workspace_follows_the_payload_and_survives_a_cd(project, gate):
    project.write({"src/a.txt": "", "vendor/lib/.git/HEAD": ""})
    project.git("init", "--quiet")
    project.git("add", "src")
    project.git("commit", "--quiet", "--message=work")
    project.git("worktree", "add", "--quiet", ".claude/worktrees/b")
    env = {**project.env, "CLAUDE_PROJECT_DIR": str(project.root)}
    agent = Player(project, directory=str(project.home), env=env)
    folders = [project.root / name for name in ("src", "vendor/lib", ".claude/worktrees/b")]
    for agent.cwd in folders:
        await agent.read("a.txt")
    assert [call.place.directory for call in gate.calls] == [str(path) for path in folders]
    workspaces = [project.root, project.root, folders[2]]
    assert [call.workspace for call in gate.calls] == [str(path) for path in workspaces]


async def test_an_agent_that_names_no_project_stays_where_it_began(project, gate):
    project.write({"src/a.txt": ""})
    agent = Player(project, "codex")
    await agent.start()
    for agent.cwd in (project.root / "src", project.home):
        await agent.shell("true")
    assert [call.workspace for call in gate.calls] == [str(project.root)] * 2


async def test_cursor_works_in_the_root_that_holds_the_file(project, gate):
    roots = [str(project.home), str(project.root)]
    agent = Player(project, "cursor")
    tool = agent.use("Read", file_path=str(project.root / "a.txt"))
    await agent.send("before", **tool, workspace_roots=roots, cwd="")
    await agent.send("before", **tool, workspace_roots=[])
    assert [call.workspace for call in gate.calls] == [str(project.root)] * 2


@each_agent
async def test_the_end_settles_the_conversation(project, name):
    agent = Player(project, name, id="the-id")
    await agent.read("a.txt")
    [conversation] = project.kernel.conversations.all()
    assert conversation.id == "the-id"
    assert not await agent.end()
    assert conversation.ended and project.kernel.conversations.all() == []


@each_agent
async def test_off_silences_this_workspace_at_once(project, gate, name):
    gate.rule = lambda _: Denial("No.")
    agent = Player(project, name)
    project.write({"lspgate.toml": "not = [toml"})
    assert (await project.call("agent.off")).status == "ok"
    assert not any([await agent.start(), await agent.write({"a.py": "x: int = ''"})])
    assert not await agent.stop()
    assert (await Player(project, name, workspace=str(project.home)).shell("true")).denied
    project.write({"lspgate.toml": None})
    await project.call("agent.on")
    assert (await agent.shell("true")).denied
