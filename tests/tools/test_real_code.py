"""The built wheel, in a fresh virtualenv, against the checkers' own commands on real code."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.installs import install_wheel
from support.toolchain import copy_rich, copy_rxjs


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel")) / "bin/lspgate"


@pytest.fixture
def lspgate(installed, project):
    def run(*argv):
        argv = [installed, "--json", *argv]
        done = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True)
        return json.loads(done.stdout)

    yield run
    run("daemon", "stop")


def errors_by_pyright(project):
    argv = ["pyright", "--outputjson"]
    done = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True)
    return [
        (
            str(Path(found["file"]).relative_to(project.root)),
            found["range"]["start"]["line"] + 1,
            found["range"]["start"]["character"] + 1,
            found.get("rule", ""),
        )
        for found in json.loads(done.stdout)["generalDiagnostics"]
        if found["severity"] == "error"
    ]


def errors_by_tsc(project):
    done = subprocess.run(["tsc"], cwd=project.root, env=project.env, capture_output=True)
    rows = re.findall(r"^(\S+)\((\d+),(\d+)\): error TS(\d+)", done.stdout.decode(), re.MULTILINE)
    return [(file, int(line), int(column), code) for file, line, column, code in rows]


def break_rxjs(folder):
    """As published it has no errors, and equal empty lists would show little."""
    copy_rxjs(folder)
    path = folder / "src/internal/util/isFunction.ts"
    path.write_text(path.read_text().replace("(value: any)", "(value: any, how: string)"))


RICH = copy_rich, errors_by_pyright, ["rich/text.py", "Text"]
RXJS = break_rxjs, errors_by_tsc, ["src/internal/util/lift.ts", "operate"]


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("group", "corpus"),
    [
        pytest.param("base", RICH, marks=pytest.mark.extended, id="rich"),
        pytest.param("base", RXJS, marks=pytest.mark.extended, id="rxjs-5"),
        pytest.param("typescript7", RXJS, id="rxjs-7"),
    ],
)
def test_errors_equal_the_commands_and_cold_references_equal_warm(project, lspgate, group, corpus):
    copy, errors_by_command, symbol = corpus
    project.use(group)
    copy(project.root)
    cold = lspgate("references", *symbol)
    checked = lspgate("check", ".")
    ours = [
        (found["file"], found["line"], found["character"], found["code"])
        for found in checked["diagnostics"]
        if found["severity"] == "error"
    ]
    assert checked["status"] == "problems"
    assert sorted(ours) == sorted(errors_by_command(project))
    project.write({"touched.txt": "so that the answer is not remembered"})
    warm = lspgate("references", *symbol)
    assert len(cold["locations"]) > 100 and warm["locations"] == cold["locations"]
    print(f"{len(ours)} errors in {checked['checked']} files, {len(cold['locations'])} references")
