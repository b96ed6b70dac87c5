"""Agents that move between a repository's checkouts, while their MCP server stays in one."""

import pytest
from mcp import Client, StdioServerParameters

from support.agents import Player
from support.toolchain import LSPGATE

ASKED = {"file_path": "app.py"}


@pytest.fixture
def tree(project):
    project.write({"app.py": "x = 1\n"})
    project.commit()
    project.git("worktree", "add", "--quiet", "../tree")
    (project.root.with_name("tree") / "app.py").write_text("nope\n")
    return project.root.with_name("tree")


def client(project, *flags, cwd=None):
    options = {"env": project.daemon_env(), "cwd": cwd or project.root}
    return Client(StdioServerParameters(command=LSPGATE, args=["mcp", *flags], **options))


async def diagnose(mcp, **meta):
    return (await mcp.call_tool("LspDiagnostics", ASKED, meta=meta)).content[0].text


async def test_a_tool_answers_for_the_checkout_of_its_hook(project, tree):
    parent = Player(project, cli=True)
    child = parent.subagent()
    child.cwd = tree
    uses = [
        one.use("mcp__plugin_lspgate_lspgate__LspDiagnostics", **ASKED) for one in (child, parent)
    ]
    for agent, use in zip((child, parent), uses, strict=True):
        assert not await agent.send("before", **use)
    async with client(project) as mcp:
        ids = [use["tool_use_id"] for use in uses] + ["unheard"]
        there, here, unsure = [await diagnose(mcp, **{"claudecode/toolUseId": id}) for id in ids]
    assert "app.py:1:1: error" in there and here.startswith("clean") and "note" not in here
    assert f"mean {project.root}, not another of its worktrees" in unsure

    # A server that all projects share has no checkout of its own, and never guesses one.
    async with client(project, "--follow-hooks", cwd=project.home) as mcp:
        assert "did not tell which project" in await diagnose(mcp)
        await child.send("before", **uses[0])
        assert "app.py:1:1: error" in await diagnose(mcp)
        assert "did not tell which project" in await diagnose(mcp)


async def test_codex_gets_its_hooks_where_it_reads_them(project, tree):
    there = project.caller(workspace=str(tree), directory=str(tree))
    hooks = project.root / ".codex/hooks.json"

    async def is_set_up(**flags):
        await project.call("agent.setup", there, agent="codex", **flags)
        return (await project.call("agent.hooks", there)).data["installed"]

    assert await is_set_up() and hooks.exists() and (tree / ".codex/config.toml").exists()
    assert project.git("status", "--porcelain") == ""
    assert not await is_set_up(remove=True) and not hooks.exists()
    assert "another worktree" in (await project.call("agent.setup", agent="codex")).text
    assert not (await project.call("agent.hooks", there)).data["installed"]
    assert await is_set_up() and not await is_set_up(remove=True) and hooks.exists()


async def test_gemini_is_to_start_where_its_settings_are(project, tree):
    project.write({"src/a.txt": ""})
    below = project.caller(workspace=None, directory=str(project.root / "src"))
    said = (await project.call("agent.setup", below, agent="gemini")).text
    assert f"Start Gemini CLI anew in {project.root}," in said
