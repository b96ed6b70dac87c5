"""`lspgate setup`, and what it leaves of the files that it touches."""

import json
import os
import subprocess
import tomllib

import pytest

from support.agents import AGENTS, EVENTS, Player, hear, snapshot
from support.toolchain import LSPGATE

FILES = {
    "claude": (".claude/settings.local.json", ".mcp.json"),
    "codex": (".codex/hooks.json", ".codex/config.toml"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json"),
    "cursor": (".cursor/hooks.json", ".cursor/mcp.json"),
}
USER_FILES = {**FILES, "claude": (".claude/settings.json", ".claude.json")}
THEIR_HOOK = {"type": "command", "command": "echo 'lspgate is no hook of mine' é"}
THEIR_TOML = '# Mine.\nmodel = "x"  # Stays.\n\n[mcp_servers.other]\ncommand = "other"\n'

each_agent = pytest.mark.parametrize("agent", AGENTS)


def setup(project, agent, **flags):
    return project.call("agent.setup", agent=agent, **flags)


def load(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8-sig"))


def hooks_of(agent, path):
    """Each event's hooks, out of their groups."""
    return {
        event: [hook for entry in entries for hook in entry.get("hooks", [entry])]
        for event, entries in load(path)["hooks"].items()
    }


def theirs(agent):
    """Files that the person already has, by name."""
    hooks_file, servers_file = FILES[agent]
    entry = THEIR_HOOK if agent == "cursor" else {"matcher": "Bash", "hooks": [THEIR_HOOK]}
    files = {servers_file: {"mcpServers": {"other": {"command": "other"}}}}
    files.setdefault(hooks_file, {}).update(
        version=1, theme="dünkel", hooks={EVENTS[agent]["before"]: [entry], "Unheard": []}
    )
    return {
        name: THEIR_TOML if name.endswith(".toml") else json.dumps(v, indent=4, ensure_ascii=False)
        for name, v in files.items()
    }


@each_agent
@pytest.mark.parametrize("user", [False, True], ids=["project", "user"])
async def test_setup_registers_every_event_and_the_server_once(project, agent, user):
    top, other = (project.home, project.root) if user else (project.root, project.home)
    names = (USER_FILES if user else FILES)[agent]
    result = await setup(project, agent, user=user)
    assert result.status == "ok" and all(name in result.text for name in names)
    assert set(snapshot(top)) == set(names) and not snapshot(other)

    hooks = hooks_of(agent, top / names[0])
    subagents = ["SubagentStop"] if agent in ("claude", "codex") else []
    assert set(hooks) == {*EVENTS[agent].values(), *subagents}
    [stop], [end] = hooks[EVENTS[agent]["stop"]], hooks[EVENTS[agent]["end"]]
    unit = 1000 if agent == "gemini" else 1
    assert (stop["timeout"], end["timeout"]) == (90 * unit, 3 * unit)
    server = load(top / names[1])["mcp_servers" if agent == "codex" else "mcpServers"]["lspgate"]
    assert [server["command"], *server["args"][:3]] == [
        LSPGATE,
        "mcp",
        "--state",
        str(project.state),
    ]
    assert server["args"][-1] == "--edit"
    assert (await project.call("agent.hooks")).data["agents"] == [agent]

    before = snapshot(top)
    assert "already" in (await setup(project, agent, user=user)).text
    assert snapshot(top) == before
    await setup(project, agent, user=user, remove=True)
    assert not snapshot(top) and not (await project.call("agent.hooks")).data["installed"]
    assert "was not set up" in (await setup(project, agent, user=user, remove=True)).text


@each_agent
@pytest.mark.parametrize(
    "saved",
    [lambda t: t, lambda t: "\ufeff" + t.replace("\n", "\r\n"), lambda t: t.replace("    ", "\t")],
    ids=["plain", "bom-crlf", "tabs"],
)
async def test_all_else_is_kept_and_removal_restores_every_byte(project, agent, saved):
    project.write({name: saved(text) for name, text in theirs(agent).items()})
    before = snapshot(project.root)
    assert (await setup(project, agent)).status == "ok"
    hooks = hooks_of(agent, project.root / FILES[agent][0])[EVENTS[agent]["before"]]
    assert hooks[0] == THEIR_HOOK and len(hooks) == 2
    servers = load(project.root / FILES[agent][1])
    assert set(servers.get("mcp_servers") or servers["mcpServers"]) == {"other", "lspgate"}
    await setup(project, agent, remove=True)
    assert snapshot(project.root) == before


@pytest.mark.parametrize(
    ("agent", "index", "content", "cause"),
    [
        ("claude", 1, '{"mcpServers": {},}', "line 1"),
        ("claude", 1, '{"mcpServers": []}', "`mcpServers` is not a table"),
        ("claude", 0, "[]", "not a JSON object"),
        ("claude", 0, '{"hooks": {"Stop": {}}}', "`hooks.Stop` is not a list"),
        ("claude", 0, '{"a": 1, "a": 2}', "`a` appears twice"),
        ("cursor", 0, "{}".encode("utf-16"), "utf-8"),
        ("claude", 0, "// A comment.\n{}", "line 1"),
        ("gemini", 0, '// A comment.\n{"a": 1,}', "line 2"),
        ("codex", 1, "[mcp_servers", "line 1"),
        ("codex", 1, "mcp_servers = 3", "`mcp_servers` is not a table"),
    ],
)
async def test_one_file_that_cannot_be_parsed_stops_all(project, agent, index, content, cause):
    project.write({FILES[agent][index]: content})
    before = snapshot(project.root)
    result = await setup(project, agent)
    assert result.exit_code == 2 and FILES[agent][index] in result.text and cause in result.text
    assert snapshot(project.root) == before


async def test_a_read_only_file_a_pipe_and_a_link_out_stop_all(project):
    servers = project.root / ".mcp.json"
    servers.write_text("{}")
    servers.chmod(0o444)
    assert "read-only" in (await setup(project, "claude")).text
    servers.unlink()
    os.mkfifo(servers)
    assert "not a regular file" in (await setup(project, "claude")).text
    servers.unlink()
    servers.symlink_to(project.home / "private.json")
    assert (await setup(project, "claude")).reason == "not-authorized"
    assert not snapshot(project.root) and not snapshot(project.home)


async def test_a_users_link_and_mode_stay(project):
    real, link = project.home / "dotfiles.json", project.home / "moved/settings.json"
    real.write_text("")
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    project.env["CLAUDE_CONFIG_DIR"] = str(link.parent)
    await setup(project, "claude", user=True)
    assert link.is_symlink() and "hooks" in load(real) and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("agent", ["claude", "codex"])
async def test_settings_without_a_subagents_stop_count_and_are_completed(project, agent):
    await setup(project, agent)
    path = project.root / FILES[agent][0]
    whole, older = load(path), load(path)
    del older["hooks"]["SubagentStop"]
    path.write_text(json.dumps(older))
    assert (await project.call("agent.hooks")).data["agents"] == [agent]
    assert "+ hooks SubagentStop:" in (await setup(project, agent)).text
    assert load(path) == whole


async def test_only_a_new_entry_gets_the_tool_that_writes(project):
    async def writes(**given):
        await setup(project, "claude", **given)
        return "--edit" in load(project.root / ".mcp.json")["mcpServers"]["lspgate"]["args"]

    assert [await writes(), await writes(), await writes(read_only=True)] == [True, True, False]
    assert not await writes()
    await setup(project, "claude", remove=True)
    assert not await writes(read_only=True)


async def test_entries_of_another_installation_are_replaced(project):
    old = {"type": "command", "command": "'/old place/lspgate' --state /x hook claude"}
    server = {"command": "lspgate", "args": ["mcp", "--repairs"], "env": {"A": "b"}}
    project.write(
        {
            FILES["claude"][0]: json.dumps({"hooks": {"Stop": [{"hooks": [old, THEIR_HOOK]}]}}),
            ".mcp.json": json.dumps({"mcpServers": {"lspgate": server}}),
        }
    )
    project.on = "sandbox"
    await setup(project, "claude")
    kept, new = hooks_of("claude", project.root / FILES["claude"][0])["Stop"]
    assert kept == THEIR_HOOK and new["command"].endswith("--on sandbox")
    server = load(project.root / ".mcp.json")["mcpServers"]["lspgate"]
    assert server["args"][-3:] == ["--on", "sandbox", "--repairs"] and server["env"] == {"A": "b"}


@pytest.mark.parametrize(
    "content", ['mcp_servers = {a = {command = "a"}}', 'mcp_servers.a.b = "a"']
)
async def test_other_spellings_of_a_toml_table_stay_valid(project, content):
    project.write({".codex/config.toml": f'{content}\nmodel = "x"\n'})
    await setup(project, "codex")
    settings = load(project.root / ".codex/config.toml")
    assert set(settings["mcp_servers"]) == {"a", "lspgate"} and settings["model"] == "x"


@each_agent
async def test_a_colleague_is_not_disturbed(project, agent):
    project.commit()
    excluded = (project.root / ".git/info/exclude").read_bytes()
    await setup(project, agent)
    assert project.git("status", "--porcelain") == ""

    [hook] = hooks_of(agent, project.root / FILES[agent][0])[EVENTS[agent]["before"]]
    elsewhere = hook["command"].replace(LSPGATE, "/not/installed/lspgate")
    done = subprocess.run(elsewhere, shell=True, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    await setup(project, agent, remove=True)
    assert (project.root / ".git/info/exclude").read_bytes() == excluded
    assert os.listdir(project.root) == [".git"]


async def test_a_tracked_file_is_pointed_out(project):
    project.write(theirs("gemini"))
    project.commit()
    assert "git tracks this file" in (await setup(project, "gemini")).text


async def test_the_registered_command_runs_with_any_state_folder(project):
    state = project.home / "it's $(here); é"
    project.env["LSPGATE_STATE"] = str(state)
    assert project.cli("setup", "cursor").returncode == 0
    [hook] = hooks_of("cursor", project.root / FILES["cursor"][0])["preToolUse"]
    agent = Player(project, "cursor")
    payload = json.dumps(agent.payload("before", **agent.use("Read", file_path="a")))
    bare = {"PATH": "/usr/bin:/bin", "HOME": str(project.home)}
    done = subprocess.run(
        hook["command"], shell=True, input=payload, env=bare, capture_output=True, text=True
    )
    assert not hear("cursor", "before", done.stdout, done.stderr, done.returncode)
    assert [one["id"] for one in project.json("conversation", "list")["conversations"]][-1] == "c1"
    assert "already" in project.cli("setup", "cursor").stdout


async def test_cursor_is_served_once_when_it_also_runs_the_hooks_of_claude(project):
    project.write({"lspgate.toml": "broken"})
    cursor = Player(project, "cursor")
    payload = json.dumps(cursor.payload("after", **cursor.shell_use("ls"))).encode()
    assert "could not check" in hear("cursor", "after", *await Player(project).raw(payload)).text
    await setup(project, "cursor")
    assert not hear("cursor", "after", *await Player(project).raw(payload))
