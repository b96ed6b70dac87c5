"""The agents' own programs, driven by a scripted model.

Each runs with an empty home, a made-up key, no telemetry, and no network but a loopback of its own.
A driver returns the program's environment, its command line, and the model's steps by name.
"""

import json
import subprocess
import sys

from support.toolchain import CHECKOUT, program, search_path

MODEL = "http://127.0.0.1:8080"
PROMPT, SUBAGENT_PROMPT = "Add-the-tax.", "Do-your-part."
LIBRARY = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
CALLER = "from cart import total\n\nprint(total([1, 2]))\n"
OLD, NEW = "prices: list[int]", "prices: list[int], tax: int"
FAILING_COMMAND = "echo 'count: int = \"three\"' > shell.py; exit 1"


def _tools(prefix):
    """Calls of lspgate's own tools. Only an account with roots is told to ask an admin."""
    return {
        "mcp": [f"{prefix}LspGoToDefinition", {"file_path": "main.py", "symbol": "total"}],
        "account": [f"{prefix}LspDiagnostics", {"file_path": "/outside.py"}],
    }


def _merge(file, **settings):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))


def claude(project, root, prefix="mcp__lspgate__"):
    env = {
        "ANTHROPIC_BASE_URL": MODEL,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    allowed = f"Read,Edit,Write,Bash,EnterWorktree,{prefix.rstrip('_')}"
    steps = {
        "read": ["Read", {"file_path": f"{root}/cart.py"}],
        "edit": ["Edit", {"file_path": f"{root}/cart.py", "old_string": OLD, "new_string": NEW}],
        "shell": ["Bash", {"command": FAILING_COMMAND}],
        "forbidden": ["Write", {"file_path": f"{root}/lspgate.toml", "content": "[law]\n"}],
    }
    return env, ["claude", "-p", PROMPT, "--allowedTools", allowed], steps | _tools(prefix)


def codex(project, root):
    settings = project.home / ".codex/config.toml"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(
        'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
        + (settings.read_text() if settings.exists() else "")
        + "[analytics]\nenabled = false\n"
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
    }
    return {}, argv, steps | _tools("mcp__lspgate/")


def gemini(project, root):
    _merge(
        project.home / ".gemini/settings.json",
        security={"auth": {"selectedType": "gemini-api-key"}},
        privacy={"usageStatisticsEnabled": False},
        general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    )
    _merge(project.home / ".gemini/trustedFolders.json", **{str(root): "TRUST_FOLDER"})
    env = {"GOOGLE_GEMINI_BASE_URL": MODEL, "GEMINI_API_KEY": "scripted"}
    argv = ["gemini", "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", PROMPT]
    edit = {"file_path": "cart.py", "old_string": OLD, "new_string": NEW, "instruction": "Tax."}
    steps = {
        "read": ["read_file", {"file_path": "cart.py"}],
        "edit": ["replace", edit],
        "shell": ["run_shell_command", {"command": FAILING_COMMAND}],
        "forbidden": ["write_file", {"file_path": "lspgate.toml", "content": "[law]\n"}],
    }
    return env, argv, steps | _tools("mcp_lspgate_")


def copilot(project, root):
    env = {
        "COPILOT_PROVIDER_BASE_URL": f"{MODEL}/v1",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
        "COPILOT_ALLOW_ALL": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }
    steps = {
        "read": ["view", {"path": f"{root}/cart.py"}],
        "edit": ["edit", {"path": f"{root}/cart.py", "old_str": OLD, "new_str": NEW}],
        "shell": ["bash", {"command": f"({FAILING_COMMAND})", "description": "Count"}],
        "forbidden": ["create", {"path": f"{root}/lspgate.toml", "file_text": "[law]\n"}],
    }
    return env, ["copilot", "-p", PROMPT, "--allow-all-tools"], steps | _tools("lspgate-")


def qwen(project, root):
    _merge(
        project.home / ".qwen/settings.json",
        privacy={"usageStatisticsEnabled": False},
        general={"enableAutoUpdate": False},
        memory={"enableManagedAutoMemory": False},
    )
    env = {"OPENAI_BASE_URL": f"{MODEL}/v1", "OPENAI_API_KEY": "scripted", "OPENAI_MODEL": "x"}
    steps = {
        "read": ["read_file", {"file_path": f"{root}/cart.py"}],
        "edit": ["edit", {"file_path": f"{root}/cart.py", "old_string": OLD, "new_string": NEW}],
        "shell": ["run_shell_command", {"command": FAILING_COMMAND, "is_background": False}],
        "forbidden": ["write_file", {"file_path": f"{root}/lspgate.toml", "content": "[law]\n"}],
    }
    argv = ["qwen", "--auth-type", "openai", "--yolo", "-p", PROMPT]
    return env, argv, steps | _tools("mcp__lspgate__")


def opencode(project, root):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{MODEL}/v1", "apiKey": "scripted"},
        "models": {"scripted": {}},
    }
    settings = {"model": "own/scripted", "provider": {"own": provider}, "share": "disabled"}
    off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    env = {f"OPENCODE_DISABLE_{name}": "true" for name in off}
    env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
    steps = {
        "read": ["read", {"filePath": f"{root}/cart.py"}],
        "edit": ["edit", {"filePath": f"{root}/cart.py", "oldString": OLD, "newString": NEW}],
        "shell": ["bash", {"command": FAILING_COMMAND, "description": "Count"}],
        "forbidden": ["write", {"filePath": f"{root}/lspgate.toml", "content": "[law]\n"}],
    }
    return env, ["opencode", "run", PROMPT], steps | _tools("lspgate_")


def offline(project, env, argv, cwd=None):
    done = subprocess.run(
        [program("bwrap"), "--dev-bind", "/", "/", "--unshare-net", *argv],
        cwd=cwd or project.root,
        env={"HOME": str(project.home), "PATH": search_path("agents"), **env},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def converse(project, env, argv, script, cwd=None):
    """Each request that the model received, as text. `script` and the result are by prompt."""
    files = [project.state / "script.json", project.state / "requests.json"]
    files[0].write_text(json.dumps(script))
    model = [sys.executable, CHECKOUT / "tests/agents/scripted_model.py", *files]
    offline(project, env, [*model, *argv], cwd)
    received = json.loads(files[1].read_text())
    return {prompt: list(map(json.dumps, requests)) for prompt, requests in received.items()}
