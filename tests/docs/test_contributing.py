"""Each addition that CONTRIBUTING.md shows works in a copy of the source, with no other change."""

import json
import re
import shutil

import psutil

from support.toolchain import CHECKOUT

ADDITION = re.compile(r"`(\S+)`:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_a_server_an_action_a_place_and_an_agent_take_one_file_each(project):
    source, roots = project.home / "source", ("host", "plugins")
    for root in roots:
        shutil.copytree(CHECKOUT / root, source / root)
    additions = ADDITION.findall((CHECKOUT / "CONTRIBUTING.md").read_text())
    assert len(additions) == 4
    for path, text in additions:
        (source / path).write_text(text)
    project.env["PYTHONPATH"] = ":".join(str(source / root) for root in roots)
    project.write({"a.pyw": "x = 1\nnope\n", "b.py": "x = 1\n"})
    project.commit()

    assert project.cli("lines", "a.pyw").stdout == "2\n"

    checked = project.cli("--on", "nice", "check", "a.pyw").stdout
    assert "a.pyw:2:1: error" in checked and "ty-for-scripts" in checked
    [server] = project.json("daemon", "status")["servers"]
    assert server["place"] == "nice"
    assert psutil.Process(server["pid"]).nice() > psutil.Process().nice()

    assert project.cli("setup", "acme").returncode == 0
    assert "PostToolUse" in (project.root / ".acme/hooks.json").read_text()
    tool = {"session_id": "s", "tool_name": "put", "tool_input": {"path": "b.py"}}
    for event in ("PreToolUse", "PostToolUse"):
        payload = json.dumps({"hook_event_name": event, **tool})
        heard = project.cli("hook", "acme", "--timeout=100", input=payload).stdout
        project.write({"b.py": "missing\n"})
    assert "b.py:1:1: error" in heard
