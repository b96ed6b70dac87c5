"""The agents' own programs, set up by `lspgate setup` and driven by a scripted model.

Each runs with an empty home, a made-up key, and no network but a loopback of its own.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.toolchain import program, search_path

pytestmark = pytest.mark.extended

MODEL = "http://127.0.0.1:8080"
PROMPT, SUBAGENT_PROMPT = "Add-the-tax.", "Do-your-part."
LIBRARY = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
CALLER = "from cart import total\n\nprint(total([1, 2]))\n"
OLD, NEW = "prices: list[int]", "prices: list[int], tax: int"
FAILING_COMMAND = "echo 'count: int = \"three\"' > shell.py; exit 1"
HOVER = {"file_path": "main.py", "symbol": "total"}


def claude(project):
    root = project.root
    env = {
        "ANTHROPIC_BASE_URL": MODEL,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    argv = ["claude", "-p", PROMPT, "--allowedTools", "Read,Edit,Write,Bash,mcp__lspgate"]
    steps = {
        "read": ["Read", {"file_path": f"{root}/cart.py"}],
        "edit": ["Edit", {"file_path": f"{root}/cart.py", "old_string": OLD, "new_string": NEW}],
        "shell": ["Bash", {"command": FAILING_COMMAND}],
        "forbidden": ["Write", {"file_path": f"{root}/lspgate.toml", "content": "[law]\n"}],
        "mcp": ["mcp__lspgate__LspHover", HOVER],
    }
    return env, argv, steps


def codex(project):
    (project.home / ".codex").mkdir(exist_ok=True)
    settings = project.home / ".codex/config.toml"
    settings.write_text(
        'model = "gpt-5.5"\nmodel_provider = "scripted"\n'
        + (settings.read_text() if settings.exists() else "")
        + f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{MODEL}/v1"\n'
        + f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
    )
    # The flag stands for the person who trusts the hooks in /hooks.
    argv = ["codex", "exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", PROMPT]
    first = LIBRARY.splitlines()[0]
    edit = f"*** Update File: cart.py\n@@\n-{first}\n+{first.replace(OLD, NEW)}"
    forbidden = "*** Add File: lspgate.toml\n+[law]"
    steps = {
        "read": ["exec_command", {"cmd": "cat cart.py"}],
        "edit": ["apply_patch", f"*** Begin Patch\n{edit}\n*** End Patch\n"],
        "shell": ["exec_command", {"cmd": FAILING_COMMAND}],
        "forbidden": ["apply_patch", f"*** Begin Patch\n{forbidden}\n*** End Patch\n"],
        "mcp": ["mcp__lspgate/LspHover", HOVER],
    }
    return {}, argv, steps


def gemini(project):
    (project.home / ".gemini").mkdir(exist_ok=True)
    settings = project.home / ".gemini/settings.json"
    present = json.loads(settings.read_text()) if settings.exists() else {}
    present["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    present["privacy"] = {"usageStatisticsEnabled": False}
    settings.write_text(json.dumps(present))
    (project.home / ".gemini/trustedFolders.json").write_text(
        json.dumps({str(project.root): "TRUST_FOLDER"})
    )
    env = {"GOOGLE_GEMINI_BASE_URL": MODEL, "GEMINI_API_KEY": "scripted"}
    argv = ["gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", PROMPT]
    edit = {"file_path": "cart.py", "old_string": OLD, "new_string": NEW, "instruction": "Tax."}
    steps = {
        "read": ["read_file", {"file_path": "cart.py"}],
        "edit": ["replace", edit],
        "shell": ["run_shell_command", {"command": FAILING_COMMAND}],
        "forbidden": ["write_file", {"file_path": "lspgate.toml", "content": "[law]\n"}],
        "mcp": ["mcp_lspgate_LspHover", HOVER],
    }
    return env, argv, steps


def converse(project, env, argv, script):
    """Each request that the model received, as text. `script` and the result are by prompt."""
    files = [project.state / "script.json", project.state / "requests.json"]
    files[0].write_text(json.dumps(script))
    model = [sys.executable, Path(__file__).with_name("scripted_model.py"), *files]
    done = subprocess.run(
        [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", *model, *argv],
        cwd=project.root,
        env={"HOME": str(project.home), "PATH": search_path("agents"), **env},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    received = json.loads(files[1].read_text())
    return {prompt: list(map(json.dumps, requests)) for prompt, requests in received.items()}


@pytest.mark.parametrize("flags", [[], ["--user"]], ids=["project", "user"])
@pytest.mark.parametrize("agent", [claude, codex, gemini])
async def test_a_real_agent_hears_what_it_broke_and_meets_the_gate(project, agent, flags):
    project.write({"cart.py": LIBRARY, "main.py": CALLER})
    project.commit()
    assert project.cli("setup", agent.__name__, *flags).returncode == 0
    env, argv, steps = agent(project)
    project.cli("mcp", input="")  # Loads the SDK now: an agent does not wait for its MCP servers.

    script = [*steps.values(), "Done.", "Done, really."]
    requests = converse(project, env, argv, {PROMPT: script})[PROMPT]

    def first_told(words):
        """The step after which the model first read these words."""
        after = ["nothing", *steps, "stop"]
        return next((after[n] for n, request in enumerate(requests) if words in request), None)

    assert first_told("main.py:3:") == "edit"
    assert first_told("shell.py:1:") == "shell"
    assert not (project.root / "lspgate.toml").exists()
    assert first_told(r"```python\ndef total(") == "mcp"
    assert len(requests) == len(steps) + 2, "one stop is refused, and the next passes"
    assert not any("could not check" in request for request in requests)
    assert project.json("conversation", "list")["conversations"] == []


async def test_a_real_subagent_hears_its_error_while_its_parent_stops(project):
    project.write({"cart.py": LIBRARY, "main.py": CALLER})
    project.commit()
    assert project.cli("setup", "claude").returncode == 0
    env, argv, steps = claude(project)
    # Each waits for the other, so that the parent stops while the subagent's error stands.
    broken, stopped = project.home / "broken", project.home / "stopped"
    settings = {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": f"touch {stopped}"}]}]}
    }
    wait = "until [ -e {} ]; do sleep 0.1; done".format
    task = {"description": "Tax", "prompt": SUBAGENT_PROMPT, "subagent_type": "general-purpose"}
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

    requests = converse(project, env, [*argv, "--settings", json.dumps(settings)], script)

    told = [request.count("main.py:3:") for request in requests[SUBAGENT_PROMPT]]
    assert len(told) == 6, "its first stop is refused, and the next passes"
    assert told[:4] == [0, 0, 1, 1] and told[4] > 1, "told after its edit, and at that stop"
    assert not any("main.py:3:" in request for request in requests[PROMPT])
