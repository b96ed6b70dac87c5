"""Each agent's files as people keep them."""

import json
import tomllib

import pyjson5
import pytest

from lspgate_agents.adapters import ADAPTERS
from support.agents import snapshot
from support.toolchain import LSPGATE

COMMENTED = (
    '// Mine.\r\n{\r\n\t"url": "https://é/*", /* Stays. */\r\n'
    '\t"%s": {\r\n\t\t// None yet.\r\n\t}%s\r\n}'
)


def setup(project, agent=None, **flags):
    return project.call("agent.setup", agent=agent, **flags)


@pytest.mark.parametrize("user", [False, True], ids=["project", "user"])
async def test_all_agents_side_by_side_leave_nothing_behind(project, user):
    project.commit()
    top = project.home if user else project.root
    for name in ADAPTERS:
        assert (await setup(project, name, user=user)).data["changed"], name
        assert not (await setup(project, name, user=user)).data["changed"], name
    assert not snapshot(project.root if user else project.home)
    assert project.git("status", "--porcelain") == ""
    assert set((await project.call("agent.hooks")).data["agents"]) == set(ADAPTERS) - {"zed"}
    await setup(project, user=user, remove=True)
    assert not snapshot(top) and [path.name for path in project.root.iterdir()] == [".git"]


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("gemini", ".gemini/settings.json", COMMENTED % ("mcpServers", "")),
        ("qwen", ".qwen/settings.json", COMMENTED % ("hooks", "")),
        ("cursor", ".cursor/hooks.json", COMMENTED % ("hooks", "")),
        ("opencode", "opencode.jsonc", COMMENTED % ("mcp", ",")),
        ("vscode", ".vscode/mcp.json", COMMENTED % ("servers", ",")),
        ("zed", ".zed/settings.json", "// Only a comment"),
        ("claude", ".claude/settings.local.json", '{"hooks": {"Stop": []}}'),
        ("claude", ".mcp.json", "{}"),
        ("claude", ".mcp.json", ""),
        ("codex", ".codex/config.toml", "# Mine.\n[mcp_servers]"),
        ("aider", ".aider.conf.yml", "# Mine.\r\nread:\r\n  - a.md"),
    ],
)
async def test_comments_stay_and_removal_gives_back_every_byte(project, agent, name, text):
    project.write({name: text})
    before = snapshot(project.root)
    assert (await setup(project, agent)).status == "ok"
    written = (project.root / name).read_text()
    assert LSPGATE in written and all(
        w in written for w in ("Mine.", "Stays.", "yet.") if w in text
    )
    assert ".json" not in name or pyjson5.decode(written)
    await setup(project, agent, read_only=True)
    await setup(project, agent, remove=True)
    assert snapshot(project.root) == before


async def test_removal_keeps_what_was_added_since(project):
    file = project.root / ".gemini/settings.json"
    project.write({file: '{\n  "hooks": {}\n}\n'})
    await setup(project, "gemini")
    file.write_text(file.read_text().replace("{\n", '{\n  "theme": "x", // New.\n', 1))
    await setup(project, "gemini", remove=True)
    assert file.read_text() == '{\n  "theme": "x" // New.\n}\n'


@pytest.mark.parametrize(
    ("agent", "name", "text", "cause"),
    [
        ("cline", ".clinerules/hooks/PostToolUse", "#!/bin/sh\n", "a command of your own"),
        ("aider", ".aider.conf.yml", "lint-cmd:\n  - ruff\n", "a command of your own"),
        ("aider", ".aider.conf.yml", "{model: x}\n", "cannot be parsed"),
        ("aider", ".aider.conf.yml", "model: [x\n", "cannot be parsed"),
        ("zed", ".zed/settings.json", '{"a": 1,,}', "line 1"),
    ],
)
async def test_a_file_that_has_no_room_is_named(project, agent, name, text, cause):
    project.write({name: text})
    result = await setup(project, agent)
    assert result.exit_code == 2 and name in result.text and cause in result.text
    assert snapshot(project.root) == {name: text.encode()}


async def test_older_entries_learn_to_pass_the_token_on(project):
    entry = {"command": "lspgate", "args": ["mcp"], "env": {"A": "b"}}
    codex, gemini = project.root / ".codex/config.toml", project.root / ".gemini/settings.json"
    project.write(
        {
            codex: '[mcp_servers.lspgate]\ncommand = "lspgate"\nenv_vars = ["A"]  # Mine.\n',
            gemini: json.dumps({"mcpServers": {"lspgate": entry}}),
        }
    )
    for agent in ("codex", "gemini"):
        await setup(project, agent)
    passed = tomllib.loads(codex.read_text())["mcp_servers"]["lspgate"]["env_vars"]
    assert passed[:2] == ["A", "LSPGATE_TOKEN"] and "# Mine." in codex.read_text()
    given = json.loads(gemini.read_text())["mcpServers"]["lspgate"]["env"]
    assert given == {"A": "b", "LSPGATE_TOKEN": "$LSPGATE_TOKEN"}
