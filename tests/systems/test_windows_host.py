"""What only Windows has: its pipe, its shares, its shims and its shells."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from lspgate.system.shell import for_any_windows_shell

WINDOWS = "native" if sys.platform == "win32" else "wine"
pytestmark = [
    pytest.mark.extended,
    pytest.mark.timeout(900),
    pytest.mark.parametrize("machine", [WINDOWS], indirect=True),
]


PIPE = r"""
import json, os, sys, win32file, win32security
from lspgate.client.launch import Address
from lspgate.system import sockets
from lspgate.system.windows import win32
address = Address(os.environ["LSPGATE_STATE"])
connection = sockets.connect(address.socket, 60)
handle = connection.detach()
access = win32security.GetSecurityInfo(handle, 6, 4).GetSecurityDescriptorDacl()
admitted = [access.GetAce(n)[2] for n in range(access.GetAceCount())]
me, win32.user = win32.user(), lambda: "S-1-5-21-1-2-3-4"
print(json.dumps({
    "others": [str(sid) for sid in admitted if win32security.ConvertSidToStringSid(sid) != me],
    "entries": len(admitted),
    "trusts another user's pipe": sockets.connect(address.socket, 60) is not None,
}))
"""


def test_the_pipe_is_its_owners_alone(shop):
    assert shop.json("daemon", "status")["pid"]
    assert shop.python(PIPE) == {"others": [], "entries": 1, "trusts another user's pipe": False}


SHARING = """
import json, os, threading
from pathlib import Path
from lspgate.system import files, locks
path, seen = Path("a.txt").resolve(), {}
files.write_atomically(path, b"old\\n")
reader = open(path, "rb")
try:
    files.write_atomically(path, b"lost")
except PermissionError as error:
    seen["refused"] = [error.strerror, reader.read().decode(), os.listdir()]
replace = os.replace
def replace_then_let_go(*names):
    try:
        replace(*names)
    finally:
        reader.close()
os.replace = replace_then_let_go
files.write_atomically(path, b"new\\r\\n\\x1a\\n")
seen["after"] = files.read_file(str(path)).decode()
with locks.locked("lock"):
    seen["taken twice"] = locks.try_lock("lock") is not None
seen["free again"] = locks.try_lock("lock") is not None
print(json.dumps(seen))
"""


def test_a_write_waits_for_a_reader_and_a_lock_excludes(shop):
    assert shop.python(SHARING) == {
        "refused": ["another program keeps it open, or access is denied", "old\n", ["a.txt"]],
        "after": "new\r\n\x1a\n",
        "taken twice": False,
        "free again": True,
    }


SHIM = """
import asyncio, json, os, sys
from lspgate.place.processes import Launcher
async def main():
    given, env = json.load(open("given.json")), {"PATH": os.path.abspath("a & b")}
    process = await Launcher().spawn(["show", *given], os.getcwd(), env | {"PY": sys.executable})
    print((await process.stdout.read()).decode())
    assert await process.close()
asyncio.run(main())
"""


def test_a_shim_passes_each_argument_on_as_it_is(shop):
    given = ["--stdio", "", "a & b", "x|y>z", "C:\\a b\\", "é", "(1)", "a^b", "!x!"]
    shim = '@"%PY%" -c "import json, sys; print(json.dumps(sys.argv[1:]))" %*\r\n'
    shop.write({"a & b/show.cmd": shim, "a & b/show": "#!/bin/sh", "given.json": json.dumps(given)})
    assert shop.python(SHIM) == given


def test_any_spelling_names_the_one_file(shop):
    deep = "/".join(["a long name for a folder"] * 11)
    shop.write({"Src/Bad.py": 'n: int = "x"\n', f"{deep}/far.py": 'n: int = "x"\n'})
    whole = shop.machine.spell(shop.root / "Src/Bad.py")
    for name in ("src\\bad.PY", whole.lower(), whole.replace("\\", "/"), f"\\\\?\\{whole}"):
        assert [d["file"] for d in shop.json("check", name)["diagnostics"]] == ["Src/Bad.py"]
    assert shop.json("check", f"{deep}/far.py")["status"] == "problems"


def test_a_sandbox_is_a_container(shop):
    shop.write({"a.py": ""})
    assert "a sandbox is a container" in shop.json("--on", "sandbox", "check", "a.py")["text"]


def commands(value):
    if isinstance(value, dict) and "command" in value:
        return [value["command"]]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [command for each in inner for command in commands(each)]


LAW = {"file_path": "lspgate.toml"}
BEFORE = {"hook_event_name": "PreToolUse", "session_id": "é", "tool_input": LAW}


@pytest.mark.parametrize(
    ("agent", "file", "shells", "payload"),
    [
        (
            "codex",
            ".codex/hooks.json",
            ["cmd", "powershell"],
            BEFORE | {"tool_name": "Bash", "tool_input": {"command": "DEL .\\lspgate.toml"}},
        ),
        ("copilot", ".github/hooks/lspgate.json", ["powershell"], BEFORE | {"tool_name": "Edit"}),
        (
            "cline",
            ".clinerules/hooks/PreToolUse.ps1",
            ["powershell"],
            {"hookName": "PreToolUse", "preToolUse": {"toolName": "editor", "parameters": LAW}},
        ),
    ],
)
def test_an_entry_runs_in_its_agents_shells(shop, agent, file, shells, payload):
    assert shop.cli("setup", agent).returncode == 0
    text = shop.read(file)
    line = text if file.endswith(".ps1") else commands(json.loads(text)["hooks"])[0]
    for shell in shells:
        done = shop.machine.shell(shell, line, stdin=json.dumps(payload), cwd=shop.root)
        assert done.returncode == 0 and "only a person edits" in str(json.loads(done.stdout))
    assert "already" in shop.cli("setup", agent).stdout


@pytest.mark.parametrize(("shell", "name"), [("cmd", "O'Neil&é"), ("powershell", "O'Neil & é (1)")])
def test_a_line_without_short_names_runs_too(shop, shell, name):
    folder = shop.root.with_name(name)
    folder.mkdir()
    program = shutil.copy(shop.machine.program("lspgate"), folder)
    line = for_any_windows_shell([shop.machine.spell(Path(program)), "--state", "a b", "--version"])
    assert shop.machine.shell(shell, line).stdout.startswith("lspgate 0.")


def test_a_virtualenv_and_its_new_packages_are_found(shop):
    shop.write({"a.py": "import dep\n", "pyproject.toml": "", ".venv/Lib/site-packages/x.py": ""})
    venv = "import subprocess, sys; print(subprocess.call([sys.executable, *sys.argv[1:]]))"
    assert shop.python(venv, "-m", "venv", "--without-pip", ".venv") == 0
    assert shop.json("check", "a.py")["status"] == "problems"
    shop.write({".venv/Lib/site-packages/dep/__init__.py": ""})
    assert shop.json("check", "a.py")["status"] == "clean"


def test_windsurf_is_refused_by_the_exit_code(shop):
    assert shop.cli("setup", "windsurf").returncode == 0
    line = commands(json.loads(shop.read(".windsurf/hooks.json")))[0]
    for name, code in (("lspgate.toml", 2), ("a.py", 0)):
        payload = {"agent_action_name": "pre_write_code", "tool_info": {"file_path": name}}
        done = shop.machine.shell("powershell", line, stdin=json.dumps(payload), cwd=shop.root)
        assert done.returncode == code


def test_doctor_tries_the_entries(shop):
    shop.cli("setup", "gemini")
    rows = shop.json("doctor")["agents"]
    assert [row["state"] for row in rows] == ["works", "present"], rows
