"""From the wheel as uv installs it, with no pip, and only lspgate, sh and git on PATH."""

import json
import shutil
import subprocess

import pytest

from support.components import VUE
from support.installs import install_wheel, reach_registries
from support.verified import narrow_path

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]

PUBSPEC = "name: app\nenvironment:\n  sdk: '>=3.0.0 <4.0.0'\n"
# The server, a file, its good text with `1` where the planted text goes, and the other files.
CASES = [
    (
        "typescript-language-server",
        "a.ts",
        "export const a: number = 1;\n",
        {"tsconfig.json": "{}"},
    ),
    ("vue-language-server", "src/Page.vue", VUE.page, None),
    ("jdtls", "src/app/Main.java", "package app;\n\npublic class Main { int a = 1; }\n", {}),
    (
        "dart",
        "lib/main.dart",
        "import 'dart:math';\n\nint a = max(1, 2);\n",
        {"pubspec.yaml": PUBSPEC},
    ),
    ("clangd", "a.c", "#include <stddef.h>\nsize_t a[1];\n", {}),
    (
        "gopls",
        "a.go",
        'package a\n\nimport "math"\n\nvar A = math.Abs(1)\n',
        {"go.mod": "module a\n"},
    ),
]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def lspgate(project, venv):
    def run(*argv):
        argv = ["lspgate", "--json", *argv]
        done = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True)
        return json.loads(done.stdout)

    reach_registries(project)
    for name in ("JAVA_HOME", "GOROOT"):
        project.env.pop(name, None)
    (narrow_path(project, "sh", "git") / "lspgate").symlink_to(venv / "bin/lspgate")
    yield run
    run("daemon", "stop")
    assert not [*venv.glob("lib/*/site-packages/pip"), *venv.glob("lib/*/site-packages/rattler")]
    for large in ("data", "cache"):
        shutil.rmtree(project.state / large, ignore_errors=True)


@pytest.mark.parametrize(("id", "file", "good", "others"), CASES, ids=[case[0] for case in CASES])
def test_a_planted_error_is_found_and_the_mended_file_is_clean(
    project, lspgate, id, file, good, others
):
    path = project.env["PATH"]
    if others is None:
        VUE.prepare(project)
        project.env["PATH"] = path
    project.write(
        {**(others or {}), file: good.replace("1", "'one'" if others is None else '"one"')}
    )
    assert f"`lspgate server install {id}`" in lspgate("check", file)["text"]
    installed = lspgate("server", "install", id)
    assert "It found a planted error" in installed["text"]
    broken = lspgate("check", file)
    assert broken["status"] == "problems", broken["text"]
    line = good[: good.index("1")].count("\n") + 1
    assert {found["line"] for found in broken["diagnostics"]} == {line}
    project.write({file: good})
    mended = lspgate("check", file)
    assert mended["status"] == "clean", mended["text"]


def test_doctor_names_the_installs_and_setup_makes_them(project, lspgate):
    project.env["HOME"] = str(project.home)  # `setup` must not meet the developer's agents.
    project.write({"a.lua": "print(1)\n", "a.rb": "puts 1\n", "a.sh": "#!/bin/sh\necho 1\n"})
    project.commit()
    said = lspgate("doctor")["text"]
    for id in ("lua-language-server", "ruby", "bash-language-server"):
        assert f"`lspgate server install {id}`" in said
    done = lspgate("setup", "--yes")
    assert done["text"].count("It found a planted error") == 3, done["text"]
    checked = lspgate("check", ".")
    assert checked["status"] == "clean", checked["text"]
