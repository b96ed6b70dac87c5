"""Renames in real projects, judged by the checkers' own commands."""

import json
import re
import subprocess
from collections import Counter

import pytest

from support.repairs import applied
from support.toolchain import copy_rich, copy_rxjs, program

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]


def run(project, name, *arguments):
    argv = [program(name, "base"), *arguments]
    return subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True, text=True)


@pytest.mark.parametrize("server", ["pyright", "ty"])
async def test_renaming_a_class_in_rich(project, server):
    def errors():
        report = json.loads(run(project, "pyright", "--outputjson", "rich").stdout)
        assert report["summary"]["filesAnalyzed"] > 70
        found = (each for each in report["generalDiagnostics"] if each["severity"] == "error")
        return Counter((d["file"], d["range"]["start"]["line"], d.get("rule")) for d in found)

    project.use("base")
    project.configure(f'[languages]\npython = ["{server}"]\n')
    copy_rich(project.root)
    before = errors()
    asked = {"uri": "rich/console.py", "symbol": "Console", "new_name": "Terminal"}
    result = await applied(project, await project.call("repair.rename", **asked))
    print(result.text)
    assert len(result.data["files"]) > 40
    assert "class Terminal:" in (project.root / "rich/console.py").read_text()
    assert errors() - before == Counter()


async def test_renaming_a_function_in_rxjs(project):
    def errors():
        report = run(project, "tsc", "--project", ".").stdout
        return Counter(re.findall(r"^(\S+)\((\d+),\d+\): error (TS\d+)", report, re.MULTILINE))

    project.use("base")
    copy_rxjs(project.root)
    before = errors()
    asked = {"uri": "src/internal/util/lift.ts", "symbol": "operate", "new_name": "defineOperator"}
    result = await applied(project, await project.call("repair.rename", **asked))
    print(result.text)
    assert len(result.data["files"]) > 50
    assert errors() - before == Counter()
    lift = project.root / asked["uri"]
    lift.write_text(lift.read_text().replace("defineOperator", "operate"))
    assert len(errors() - before) > 50
