"""The agents' own programs, set up by `lspgate setup` and driven by a scripted model."""

import json
import shlex

import pytest

from support.agent_programs import (
    CALLER,
    LIBRARY,
    PROMPT,
    SUBAGENT_PROMPT,
    claude,
    codex,
    converse,
    copilot,
    gemini,
    offline,
    opencode,
    qwen,
)
from support.toolchain import CHECKOUT, LSPGATE

pytestmark = pytest.mark.extended

ENDING = ["Done.", "Done, really."]
TASK = {"description": "Tax", "prompt": SUBAGENT_PROMPT}


@pytest.fixture
def token(project):
    """That of an account which may work in the project and in a worktree beside it."""
    project.write({"cart.py": LIBRARY, "main.py": CALLER})
    project.commit()
    project.cli("mcp", input="")  # Loads the SDK now: an agent does not wait for its MCP servers.
    root = f"--root={project.root.parent}"
    return {"LSPGATE_TOKEN": project.json("account", "add", "ann", "--role=user", root)["token"]}


def set_up(project, agent, *flags, **options):
    done = project.cli("setup", agent, *flags, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def assert_all_was_heard(project, requests, steps, as_owner=False, has_stop=True):
    def first_told(words):
        """The step after which the model first read these words."""
        after = ["nothing", *steps, "stop"]
        return next((after[n] for n, request in enumerate(requests) if words in request), None)

    assert first_told("main.py:3:") == "edit"
    assert first_told("shell.py:1:") == "shell"
    assert not list(project.root.parent.rglob("lspgate.toml"))
    assert first_told("cart.py:1:5: def total(prices: list[int], tax") == "mcp"
    assert first_told("`allowed_roots` in" if as_owner else "Ask an admin") == "account"
    assert not any("could not check" in request for request in requests)
    if has_stop:
        at_stop, before = (request.count("main.py:3:") for request in requests[len(steps) :][1::-1])
        assert at_stop > before, "the stop is refused"


@pytest.mark.parametrize("user", [False, True], ids=["project", "user"])
@pytest.mark.parametrize("agent", [claude, codex, gemini, copilot, qwen, opencode])
async def test_a_real_agent_hears_what_it_broke_and_meets_the_gate(project, token, agent, user):
    set_up(project, agent.__name__, *["--user"] * user)
    for other in ("claude", "vscode") if agent is copilot and not user else ():
        set_up(project, other)  # It runs their hooks too.
    env, argv, steps = agent(project, project.root)

    script = {PROMPT: [*steps.values(), *ENDING]}
    requests = converse(project, env if user else env | token, argv, script)[PROMPT]

    has_stop = agent is not opencode
    assert_all_was_heard(project, requests, steps, user, has_stop)
    assert len(requests) == len(steps) + 1 + has_stop, "the next stop passes"
    assert requests[-1].count("Lsp tools beat grep") == 1
    if agent not in (qwen, opencode):  # These two send no end here.
        project.env |= {} if user else token
        left = project.json("conversation", "list")["conversations"]
        assert all(one["id"].startswith("default:") for one in left)


async def test_opencode_hears_a_refused_stop_as_a_prompt_while_it_keeps_running(project, token):
    set_up(project, "opencode")
    env, _, steps = opencode(project, project.root)
    heard = project.root / "heard"
    after = ["bash", {"command": f"touch {heard}", "description": "Go on"}]
    line = f"""
        mkfifo ~/said; opencode serve --port 4096 > ~/said 2>&1 & server=$!
        exec 3< ~/said; grep -q listening <&3
        opencode run --attach http://127.0.0.1:4096 {PROMPT}
        timeout 100 sh -c 'until [ -e {heard} ]; do sleep 0.1; done'; kill $server"""
    script = {PROMPT: [steps["shell"], "Done.", after]}

    requests = converse(project, env | token, ["sh", "-c", line], script)[PROMPT]

    assert requests[2].count("shell.py:1:") > requests[1].count("shell.py:1:") > 0
    assert heard.exists()


async def test_claude_enters_a_worktree(project, token):
    set_up(project, "claude")
    env, argv, steps = claude(project, ".")
    steps = {"enter": ["EnterWorktree", {"name": "tax"}], **steps}

    requests = converse(project, env | token, argv, {PROMPT: [*steps.values(), *ENDING]})

    assert_all_was_heard(project, requests[PROMPT], steps)
    assert (project.root / "cart.py").read_text() == LIBRARY


async def test_codex_starts_in_a_worktree(project, token):
    project.git("worktree", "add", "--quiet", "../tree")
    tree = project.root.with_name("tree")
    set_up(project, "codex", cwd=tree)
    env, argv, steps = codex(project, tree)

    requests = converse(project, env | token, argv, {PROMPT: [*steps.values(), *ENDING]}, tree)

    assert_all_was_heard(project, requests[PROMPT], steps)
    assert (project.root / "cart.py").read_text() == LIBRARY


@pytest.mark.parametrize("agent", [claude, codex, copilot])
async def test_a_subagent_gets_all_of_it_too(project, token, agent):
    set_up(project, agent.__name__)
    env, argv, steps = agent(project, "." if agent is claude else project.root)
    done = shlex.quote(str(project.home / "done"))
    parent = {
        # Its own worktree, with its parent's MCP server.
        claude: [["Agent", {**TASK, "isolation": "worktree", "run_in_background": False}]],
        codex: [
            ["multi_agent_v1/spawn_agent", {"message": SUBAGENT_PROMPT}],
            [
                "exec_command",
                {"cmd": f"until [ -e {done} ]; do sleep 0.1; done", "yield_time_ms": 30000},
            ],
        ],
        copilot: [
            ["task", {**TASK, "name": "tax", "agent_type": "general-purpose", "mode": "sync"}]
        ],
    }[agent]
    tool, given = steps["shell"]
    mend = {next(iter(given)): f"git restore cart.py; rm shell.py; touch {done}"}
    script = {
        PROMPT: [*parent, "Done."],
        SUBAGENT_PROMPT: [*steps.values(), "Done.", [tool, given | mend], "Done, really."],
    }

    requests = converse(project, env | token, argv, script)

    assert_all_was_heard(project, requests[SUBAGENT_PROMPT], steps)
    assert not any("main.py:3:" in request for request in requests[PROMPT])


@pytest.mark.parametrize("with_setup", [False, True], ids=["alone", "with-setup"])
async def test_the_plugin_of_claude_code_does_the_same_and_says_it_once(project, token, with_setup):
    prefix = "mcp__lspgate__" if with_setup else "mcp__plugin_lspgate_lspgate__"
    env, argv, steps = claude(project, project.root, prefix)
    (project.home / "bin").mkdir()
    (project.home / "bin/lspgate").symlink_to(LSPGATE)
    project.use("agents")
    env |= {**project.env, "PATH": f"{project.env['PATH']}:{project.home}/bin"}
    if with_setup:
        set_up(project, "claude")
    for folder in () if with_setup else (CHECKOUT, CHECKOUT / "claude-plugin"):
        said = offline(project, env, ["claude", "plugin", "validate", folder])
        assert "Validation passed" in said
    offline(project, env, ["claude", "plugin", "marketplace", "add", CHECKOUT])
    offline(project, env, ["claude", "plugin", "install", "lspgate@lspgate"])
    assert project.json("agent", "hooks")["agents"] == ["claude"]

    requests = converse(project, env | token, argv, {PROMPT: [*steps.values(), *ENDING]})[PROMPT]

    assert_all_was_heard(project, requests, steps)
    for words in ("Lsp tools beat grep", "For a named symbol", "__LspHover"):
        assert requests[0].count(words) == 1, words
    assert requests[len(steps)].count("main.py:3:") == 1


async def test_a_real_subagent_hears_its_error_while_its_parent_stops(project, token):
    set_up(project, "claude")
    env, argv, steps = claude(project, project.root)
    # Each waits for the other, so that the parent stops while the subagent's error stands.
    broken, stopped = project.home / "broken", project.home / "stopped"
    settings = {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": f"touch {stopped}"}]}]}
    }
    wait = "until [ -e {} ]; do sleep 0.1; done".format
    task = {**TASK, "subagent_type": "general-purpose"}
    script = {
        PROMPT: [
            ["Agent", {**task, "run_in_background": True}],
            ["Bash", {"command": wait(broken)}],
            "Done.",
        ],
        SUBAGENT_PROMPT: [
            steps["read"],
            steps["edit"],
            ["Bash", {"command": f"touch {broken}; {wait(stopped)}"}],
            "Done.",
            ["Bash", {"command": "git restore cart.py"}],
            "Done, really.",
        ],
    }

    requests = converse(project, env | token, [*argv, "--settings", json.dumps(settings)], script)

    told = [request.count("main.py:3:") for request in requests[SUBAGENT_PROMPT]]
    assert len(told) == 6, "its first stop is refused, and the next passes"
    assert told[:4] == [0, 0, 1, 1] and told[4] > 1, "told after its edit, and at that stop"
    assert not any("main.py:3:" in request for request in requests[PROMPT])
