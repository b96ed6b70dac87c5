"""Changes in real projects, judged by the checkers' own commands."""

import json
import random
import re
import subprocess
import textwrap
from collections import Counter
from pathlib import Path

import pytest

from lspgate.api import SourceFile
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.definitions import _declaration
from lspgate_repairs.edits import apply_edits
from lspgate_repairs.symbols import edit_for
from support.languages import PYRIGHT, TS5, TS7, TY, for_dialects
from support.repairs import applied, change
from support.toolchain import LSPGATE, copy_rich, copy_rxjs, program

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


@for_dialects(TY, PYRIGHT, TS5, TS7)
async def test_a_move_there_and_back_leaves_the_checkers_result(project, dialect):
    is_python = dialect.suffix == ".py"
    ty = [Path(LSPGATE).with_name("ty"), "check", "--output-format", "concise"]
    checker = ty if is_python else [program("tsc", "typescript7"), "--project", "."]

    def errors():
        """By code alone, since messages and lines name what moves."""
        done = subprocess.run(checker, cwd=project.root, env=project.env, capture_output=True)
        assert not done.stderr.startswith(b"error"), done.stderr
        return Counter(re.findall(rb"error(?:\[[\w-]+| TS\d+)", done.stdout))

    dialect.prepare(project)
    (copy_rich if is_python else copy_rxjs)(project.root)
    project.commit()
    before, top = errors(), "rich" if is_python else "src/internal"
    files = sorted((project.root / top).glob("[a-z]*.py" if is_python else "*/*.ts"))
    chosen = [str(f.relative_to(project.root)) for f in random.Random(1).sample(files, 2)]
    for old in (*chosen, "rich" if is_python else "src/internal/scheduler"):
        new = f"{top}/moved/here{dialect.suffix}" if old in chosen else "src/elsewhere"
        for ends in ((old, new), (new, old)):
            result = await change(project, "move", file_path=ends[0], new_path=ends[1])
            print(result.text.splitlines()[0])
            assert result.data["files"] and result.data["checked"], result.text
            assert errors() == before


@pytest.mark.parametrize("copy", [copy_rich, copy_rxjs])
async def test_each_declaration_is_placed_back_as_it_was(project, copy):
    """With a mark at the end of its name, so that the text is really indented and placed."""
    copy(project.root)
    count = 0
    for path in sorted([*project.root.rglob("*.py"), *project.root.rglob("*.ts")]):
        file = SourceFile(str(path), path.read_bytes())
        for declared in (await declarations_of(file)).all if len(file.data) < 50_000 else ():
            found = _declaration(file, declared)
            body, name = "\n".join(found.lines), found.name.rpartition(".")[2]
            for content in (body, body.lstrip(), textwrap.dedent(body)) if name in body else ():
                edit = edit_for(found, "replace", content.replace(name, f"{name}ǂ", 1))
                assert apply_edits(file.data, [edit]).replace("ǂ".encode(), b"") == file.data, body
            count += 1
    print(count)
    assert count > 1000
