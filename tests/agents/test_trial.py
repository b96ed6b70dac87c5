"""`lspgate setup` with no agent named, and the trial that it shares with `doctor`."""

import json
import os
import pty
import re
import subprocess

import pytest

from support.agents import snapshot
from support.project import PATIENCE
from support.toolchain import LSPGATE


def states(result):
    return {(row["agent"], row["part"]): row["state"] for row in result["agents"]}


async def test_setup_finds_the_agents_and_doctor_runs_only_its_own_entries(project):
    project.write({"a.py": "x = 1\n", "CLAUDE.md": "", "run.sh": "echo\n"})
    (project.home / ".codeium/windsurf").mkdir(parents=True)
    project.write({"bin/codex": ""})
    (project.root / "bin/codex").chmod(0o755)
    project.env["PATH"] += f":{project.root}/bin"
    project.commit()

    done = project.cli("setup")
    assert done.returncode == 0 and done.stdout.count("A hook got through as owner, on host.") == 3
    assert "works    ty" in done.stdout and "setup windsurf --user" in done.stdout
    assert done.stdout.splitlines()[-1].startswith(
        "To install what is missing: lspgate server install"
    )
    assert (
        not snapshot(project.home)
        and project.json("conversation", "list")["conversations"][1:] == []
    )

    file = project.root / ".claude/settings.local.json"
    file.write_text(file.read_text().replace("command -v", "touch ran; command -v"))
    doctor = project.json("doctor")
    assert states(doctor) == {
        ("claude", "hooks"): "stale",
        ("claude", "tools"): "present",
        ("codex", "hooks"): "works",
        ("codex", "tools"): "present",
        ("windsurf", "hooks"): "works",
    }
    assert "stale    hooks in .claude/settings.local.json" in doctor["text"]
    assert not (project.root / "ran").exists()


async def test_doctor_fails_for_hooks_that_would_not_check(project):
    project.on = "computer:gone"
    await project.call("agent.setup", agent="gemini")
    project.on = "host"
    await project.call("agent.setup", agent="claude")
    project.write({".claude/settings.json": json.dumps({"disableAllHooks": True})})
    project.daemon_env()
    doctor = await project.call("doctor")
    assert doctor.exit_code == 1 and "disableAllHooks" in doctor.text
    assert "could not check" in doctor.text and states(doctor.data)["gemini", "hooks"] == "fails"


async def test_with_no_agent_or_a_broken_file_nothing_changes(project):
    result = await project.call("agent.setup")
    assert result.exit_code == 1 and "No agent was found" in result.text
    assert "`lspgate setup NAME` adds one" in (await project.call("doctor")).text
    project.write({"CLAUDE.md": "", ".zed/settings.json": "{"})
    before = snapshot(project.root)
    result = await project.call("agent.setup")
    assert result.exit_code == 2 and ".zed/settings.json cannot be parsed" in result.text
    assert snapshot(project.root) == before


@pytest.mark.parametrize("answer", ["n", pytest.param("y", marks=pytest.mark.extended)])
async def test_at_a_terminal_it_asks_before_it_installs(project, answer):
    project.write({"a.py": "x = 1\n", "pyrightconfig.json": "{}", "CLAUDE.md": ""})
    # The developer's way to the registry, without the developer's agents.
    project.env |= {k: v for k, v in os.environ.items() if re.search("(?i)npm|cert|proxy", k)}
    project.env["NPM_CONFIG_USERCONFIG"] = os.path.expanduser("~/.npmrc")
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    streams = {"stdin": theirs, "stdout": theirs, "cwd": project.root, "env": project.daemon_env()}
    with subprocess.Popen([LSPGATE, "setup"], **streams) as process:
        os.close(theirs)
        said = b""
        with pytest.raises(OSError):
            while True:
                said += os.read(ours, 2**16)
        assert process.wait(PATIENCE) == 0, said.decode()
    os.close(ours)
    assert b"Install pyright now? [y/N]" in said
    assert (b"Installed pyright" in said) == (answer == "y")
