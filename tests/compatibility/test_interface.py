"""A program that was written against a recorded release keeps working. Additions are free."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import tomlkit

from compatibility import breaks, probes
from compatibility.releases import RELEASES, recorded
from lspgate.api import Denial, hookimpl
from support.agents import AGENTS, Player
from support.container import Container
from support.editor import piped
from support.project import PATIENCE, Project, until

INVALID_PARAMS = -32602


@pytest.fixture(params=RELEASES)
def old(request):
    return recorded(request.param, "interface")


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """A project whose daemon serves several tests."""
    made = Project(tmp_path_factory.mktemp("daemon").resolve())
    yield made
    made.cli("daemon", "stop")


def test_python_names_keep_their_members_and_signatures(old):
    new = {name: probes.python_name(name) for name in old["python"]}
    assert list(breaks.in_each(breaks.in_signature, old["python"], new)) == []


async def reached(project, actions):
    """The parameters of the action that each name leads to, be it listed or not. None is run."""
    attempts, found = [], {}

    class Watch:
        @hookimpl
        def lspgate_gate(self, attempt):
            attempts.append(attempt)
            return Denial("Seen.")

    project.plugins.append(Watch())
    for name, parameters in actions.items():
        await project.call(name, **probes.samples({"properties": parameters})[0])
        if attempts:
            found[name] = probes.plain(attempts.pop().params.model_json_schema())["properties"]
    return found


async def test_actions_take_what_they_took(old, daemon, project):
    listed = probes.actions(daemon)
    unlisted = {name: was for name, was in old["actions"].items() if name not in listed}
    new = listed | await reached(project, unlisted)
    assert list(breaks.in_each(breaks.in_parameters, old["actions"], new)) == []


async def test_an_action_that_is_not_listed_counts_only_if_it_can_be_called(old, project):
    actions = {"edit.news": old["actions"]["edit.news"], "edit.never": {}}
    new = await reached(project, actions)
    assert list(breaks.in_each(breaks.in_parameters, actions, new)) == ["edit.never: is gone"]


def test_mcp_tools_take_what_they_took(old, daemon):
    for words, tools in old["mcp"].items():
        new = probes.mcp_tools(daemon, words)
        assert list(breaks.in_each(breaks.in_parameters, tools, new)) == [], words


async def test_max_methods_are_served_and_take_what_they_took(old, daemon):
    async with piped(daemon) as editor:
        await editor.initialize()
        codes = {name: (await editor.refusal(name, {"?": 1})).code for name in old["methods"]}
        assert (await editor.refusal("max/never", {"?": 1})).code != INVALID_PARAMS
    assert codes == dict.fromkeys(old["methods"], INVALID_PARAMS)
    listed = daemon.json("metamodel", "reference")["methods"]
    new = {one["method"]: probes.plain(one["params"])["properties"] for one in listed}
    was = {name: old["actions"][action] for name, action in old["methods"].items() if name in new}
    assert list(breaks.in_each(breaks.in_parameters, was, new)) == []


def test_commands_keep_their_positionals_and_flags(old, daemon):
    new = {words: probes.command(daemon, words) for words in old["commands"]}
    assert list(breaks.in_each(breaks.in_command, old["commands"], new)) == []


def test_global_flags_stay(old, daemon):
    new = probes.flags_in(daemon.cli("--help").stdout)
    assert list(breaks.in_each(breaks.in_flag, old["global flags"], new)) == []


def test_http_routes_answer_as_they_did(old, daemon):
    new = probes.routes(daemon, old["routes"])
    assert list(breaks.in_each(breaks.in_route, old["routes"], new)) == []


async def test_every_setting_is_still_read(old, project):
    async def objection(key, value):
        (project.state / "config.toml").write_text(tomlkit.dumps({key: value}))
        result = await project.call("rules.list")
        return result.text if result.failed else None

    given = [(key, value) for key, values in old["settings"].items() for value in values]
    assert [text for one in given if (text := await objection(*one))] == []
    assert "law.never" in await objection("law", {"never": True})


def install_listeners(site, plugins, heard):
    """For each group a plugin, whose hooks take all of their arguments and leave a file each."""
    about = site / "listeners-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: listeners\nVersion: 1\n")
    entries, names = [], set()
    for number, (group, plugin) in enumerate(plugins.items()):
        lines = ["from {} import {} as mark".format(*plugin["mark"].split(":"))]
        for hook in plugin["hooks"]:
            names.add(name := hook.partition("(")[0].split()[-1])
            lines += ["@mark", f"{hook}:", f"    open({str(heard / name)!r}, 'w').close()"]
        (site / f"listener{number}.py").write_text("\n".join(lines))
        entries.append(f"[{group}]\nlistener = listener{number}\n")
    (about / "entry_points.txt").write_text("".join(entries))
    return names


async def test_an_installed_plugin_hears_every_hook(old, project, tmp_path):
    heard = tmp_path / "heard"
    heard.mkdir()
    project.env["PYTHONPATH"] = str(tmp_path / "site")
    hooks = install_listeners(tmp_path / "site", old["plugins"], heard)
    container = Container(tmp_path / "container", project.root).start()
    try:
        assert (await container.attach(project)).status == "ok"
    finally:
        container.stop()
    for line in (
        "daemon status",
        "sandbox remove box",
        "account add ann --role user",
        "account revoke ann",
    ):
        done = project.cli(*line.split())
        assert done.returncode == 0, done.stdout + done.stderr
    agent = Player(project, cli=True)
    assert "a.py:1" in (await agent.write({"a.py": "nope\n"})).text
    await agent.end()
    assert project.cli("gate", "check").returncode == 1
    await until((heard / "lspgate_tick").exists, 30)
    await project.close()
    assert {file.name for file in heard.iterdir()} == hooks


class Registered(Player):
    """An agent that runs the commands in its settings."""

    def __init__(self, project, agent, hooks):
        super().__init__(project, agent, id=str(project.root))
        self.hooks, self.unused = hooks, set(hooks)

    async def raw(self, data):
        event = json.loads(data)["hook_event_name"]
        self.unused.discard(event)
        [entry] = self.hooks[event]
        [hook] = entry.get("hooks", [entry])
        # A busy machine needs longer than an agent would wait.
        line = f"{hook['command']} --timeout {PATIENCE}"
        options = {"cwd": self.cwd, "env": self.project.daemon_env(), "timeout": PATIENCE}
        done = subprocess.run(line, shell=True, input=data, capture_output=True, **options)
        return done.stdout.decode(), done.stderr.decode(), done.returncode


@pytest.mark.parametrize("scope", ["", " --user"], ids=["project", "user"])
@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("release", RELEASES)
async def test_what_setup_wrote_still_runs_and_answers(release, name, scope, daemon, tmp_path):
    project = Project(tmp_path.resolve())
    # The entries name their state folder, so all of these tests can share one daemon.
    shutil.rmtree(project.state)
    project.state.symlink_to(daemon.state)
    words, settings = f"setup {name}{scope}", {}
    files = recorded(release, "setup", tmp_path.resolve())[words]
    for file, content in files.items():
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(content if isinstance(content, str) else json.dumps(content))
        settings |= tomllib.loads(content) if isinstance(content, str) else content
    assert project.json("agent", "hooks")["agents"] == [name]

    agent = Registered(project, name, settings["hooks"])
    assert not (await agent.start()).notice
    assert "a.py:1" in (await agent.write({"a.py": "nope\n"})).text
    assert "b.py:1" in (await agent.shell("echo nope > b.py; false")).text
    assert (await agent.write({"lspgate.toml": ""})).denied
    assert (await agent.stop()).denied
    if "SubagentStop" in agent.hooks:
        assert not (await agent.subagent().stop()).denied
    assert not await agent.end()
    assert not agent.unused

    server = (settings.get("mcpServers") or settings["mcp_servers"])["lspgate"]
    given = [word.replace("${workspaceFolder}", str(project.root)) for word in server["args"]]
    argv, call = [server["command"], *given], {"file_path": "a.py"}
    answer = probes.ask_mcp(project, argv, "tools/call", name="LspDiagnostics", arguments=call)
    assert "a.py:1" in answer["content"][0]["text"]

    assert project.cli(*words.split()).returncode == 0
    assert {row["state"] for row in project.json("doctor")["agents"]} == {"works", "present"}
    assert sorted(project.json(*words.split(), "--remove")["changed"]) == sorted(files)
