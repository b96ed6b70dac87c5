"""A verdict belongs to the bytes on disk, whoever changed them and however."""

import json
import os
import sys

import psutil
import pytest

from support.languages import PYRIGHT, TS5, TS7, TY, errors, for_dialects, status
from support.toolchain import TOOLS


@for_dialects()
async def test_twenty_rounds_of_edit_then_ask(project, dialect):
    dialect.prepare(project)
    name = "main" + dialect.suffix
    for round in range(20):
        is_bad = round % 3 != 1
        project.write({name: "\n" * round + (dialect.bad if is_bad else dialect.good)})
        result = await project.call("LspDiagnostics", file_path=name)
        assert [found.line for found in errors(result)] == [round + 1] * is_bad, result.text
        assert result.status == ("problems" if is_bad else "clean")


async def test_twenty_rounds_with_the_linter(project):
    project.use("base")
    project.configure('[languages]\npython = ["ruff"]')
    for round in range(20):
        project.write({"main.py": "\n" * round + ("import os\n" if round % 2 else "x = 1\n")})
        result = await project.call("LspDiagnostics", file_path="main.py")
        unused = [found.line for found in result.diagnostics if found.code == "F401"]
        assert not result.failed and unused == [round + 1] * (round % 2)


@for_dialects()
async def test_changes_from_outside(project, dialect):
    dialect.prepare(project)
    main, lib, caller = (name + dialect.suffix for name in ("main", "lib", "caller"))
    project.write({main: dialect.bad, caller: dialect.caller})
    assert await status(project, main) == "problems"
    project.shell("sed", "-i", 's/"one"/1/', main)
    assert await status(project, main) == "clean"

    assert await status(project, caller) == "problems"
    for _ in range(3):
        project.write({lib: dialect.library})
        assert await status(project, caller) == "clean"
        project.write({lib: dialect.changed_library})
        assert await status(project, caller) == "problems"
        project.write({lib: dialect.library})
        assert await status(project, lib) == "clean"  # Now it is open in the server too.
        project.write({lib: dialect.changed_library})
        assert await status(project, caller) == "problems"
        project.write({lib: dialect.library})
        assert await status(project, caller) == "clean"
        project.write({lib: None})
        result = await project.call("check", paths=["."])
        assert {found.file for found in errors(result)} == {caller}


@for_dialects()
async def test_a_change_of_the_projects_configuration(project, dialect):
    dialect.prepare(project)
    name, (manifest, plain) = "main" + dialect.suffix, dialect.manifest
    source, lenient = {
        "ty": (dialect.bad, plain + '[tool.ty.rules]\ninvalid-assignment = "ignore"\n'),
        "pyright": (dialect.bad, plain + "[tool.pyright]\nreportAssignmentType = false\n"),
    }.get(dialect.server, ("export const n: number = null;\n", plain.replace("true", "false", 1)))
    project.write({name: source})
    assert await status(project, name) == "problems"
    project.write({manifest: lenient})
    assert await status(project, name) == "clean"


def install_package(venv):
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "fancy").mkdir()
    (packages / "fancy/__init__.py").write_text("x = 1\n")


@for_dialects(TY, PYRIGHT)
async def test_a_subprojects_own_virtualenv_and_a_package_installed_into_it(project, dialect):
    dialect.prepare(project)
    project.write({"service/app.py": "import fancy\n\nprint(fancy.x)\n"})
    project.shell(sys.executable, "-m", "venv", "--without-pip", "service/.venv")
    assert await status(project, "service/app.py") == "problems"
    install_package(project.root / "service/.venv")
    assert await status(project, "service/app.py") == "clean"


async def test_the_callers_virtualenv_outside_the_workspace(project):
    venv = project.home / "env"
    project.shell(sys.executable, "-m", "venv", "--without-pip", str(venv))
    project.env["VIRTUAL_ENV"] = str(venv)
    project.write({"app.py": "import fancy\n\nprint(fancy.x)\n"})
    assert await status(project, "app.py") == "problems"
    install_package(venv)
    assert await status(project, "app.py") == "clean"


@for_dialects(TS5, TS7)
async def test_an_npm_package_installed_later(project, dialect):
    dialect.prepare(project)
    project.write({"main.ts": 'import { x } from "fancy";\nexport const y: number = x;\n'})
    assert await status(project, "main.ts") == "problems"
    project.write({"node_modules/fancy/index.d.ts": "export const x: number;\n"})
    assert await status(project, "main.ts") == "clean"


@for_dialects(TY, TS7)
async def test_each_worktree_has_its_own_answers(project, dialect):
    dialect.prepare(project)
    lib, caller = "lib" + dialect.suffix, "caller" + dialect.suffix
    project.write({lib: dialect.library, caller: dialect.caller})
    project.commit()
    other = project.home / "second"
    project.git("worktree", "add", "--quiet", str(other))
    (other / lib).write_text(dialect.changed_library)
    assert await status(project, caller) == "clean"
    there = await project.call("LspDiagnostics", file_path=str(other / caller))
    assert [found.file for found in errors(there)] == [str(other / caller)]
    inside = project.caller(workspace=str(other), directory=str(other))
    there = await project.call("LspDiagnostics", inside, file_path=caller)
    assert [found.file for found in errors(there)] == [caller]
    assert await status(project, caller) == "clean"


async def test_the_projects_own_typescript_decides_the_server(project):
    project.use("base")
    project.write({"main.ts": TS5.bad, "tsconfig.json": TS5.manifest[1]})
    link = project.root / "node_modules/typescript"
    link.parent.mkdir()
    for group, server in ((None, TS5.server), ("typescript7", TS7.server), ("base", TS5.server)):
        if group:
            link.unlink(missing_ok=True)
            link.symlink_to(TOOLS / group / "node_modules/typescript")
        result = await project.call("LspDiagnostics", file_path="main.ts")
        assert [found.code for found in errors(result)] == ["2322"], result.text
        assert f"({server})" in result.text


async def test_settings_reach_the_server(project):
    project.use("base")
    project.write({"main.py": "def f(a):\n    return a\n"})
    assert await status(project, "main.py") == "clean"
    strict = json.dumps("strict")
    project.configure(
        f'[[server]]\nid = "pyright"\nsettings.python.analysis.typeCheckingMode = {strict}'
    )
    assert await status(project, "main.py") == "problems"


async def test_a_type_checker_and_a_linter_on_one_file(project):
    project.use("base")
    project.write({"main.py": "import os\n" + TY.bad, "ty.toml": ""})
    result = await project.call("LspDiagnostics", file_path="main.py")
    assert {found.source for found in result.diagnostics} == {"ty"}
    project.write({"ruff.toml": ""})
    result = await project.call("LspDiagnostics", file_path="main.py")
    assert {found.source for found in result.diagnostics} == {"ty", "ruff"}
    assert "Literal" in (await project.call("LspHover", file_path="main.py", symbol="value")).text


async def test_a_stand_in_is_named(project):
    project.write({"main.py": TY.good, "pyrightconfig.json": "{}"})
    result = await project.call("LspDiagnostics", file_path="main.py")
    assert result.status == "clean" and "(ty)" in result.text
    assert "lspgate server install pyright" in result.text


@for_dialects()
async def test_a_change_that_keeps_size_and_time(project, dialect):
    dialect.prepare(project)
    lib, caller = "lib" + dialect.suffix, "caller" + dialect.suffix
    project.write({caller: dialect.caller})
    for round in range(4):
        project.write({lib: dialect.library.replace("total", "other" if round % 2 else "total")})
        os.utime(project.root / lib, (1, 1))
        assert await status(project, caller) == ("problems" if round % 2 else "clean")


async def test_a_server_is_replaced_when_only_its_tsserver_dies(project):
    TS5.prepare(project)
    project.write({"main.ts": TS5.bad})
    assert await status(project, "main.ts") == "problems"
    [tsserver] = psutil.Process(project.servers()[0]["pid"]).children()
    tsserver.kill()
    assert (await project.call("LspDocumentSymbol", file_path="main.ts")).symbols
    project.write({"main.ts": TS5.good})
    assert await status(project, "main.ts") == "clean"


@pytest.mark.parametrize("module", ["lib", "pkg.lib", "pkg.new.deep.lib"])
async def test_a_module_comes_and_goes_while_its_folders_keep_their_time(project, module):
    project.write({"pkg/old.py": "", "caller.py": f"import pkg.old, {module}\n"})
    pids = set()
    for exists in (False, True, False, True):
        for folder, _, _ in os.walk(project.root):
            os.utime(folder, (1, 1))
        assert await status(project, "caller.py") == ("clean" if exists else "problems")
        pids.add(project.servers()[0]["pid"])
        project.write({f"{module.replace('.', '/')}.py": None if exists else ""})
    assert len(pids) == 1


@pytest.mark.parametrize("max_documents", [1, 64])
async def test_tsserver_rereads_an_import_that_was_itself_checked(project, max_documents):
    TS5.prepare(project, max_documents=max_documents)
    project.write({"caller.ts": TS5.caller, "lib.ts": TS5.library, "other.ts": TS5.good})
    for round in range(4):
        assert await status(project, "caller.ts") == ("problems" if round % 2 else "clean")
        assert await status(project, "lib.ts") == await status(project, "other.ts") == "clean"
        project.write({"lib.ts": TS5.library.replace("total", "total" if round % 2 else "other")})


@for_dialects(TY, PYRIGHT)
@pytest.mark.parametrize("first", ["middle.py", "lib.py"], ids=["at-once", "later"])
@pytest.mark.parametrize("documents", [1, 128], ids=["closed", "open"])
async def test_an_error_that_was_never_asked_for_goes_with_its_cause(
    project, dialect, first, documents
):
    """The server meets it in `middle.py` while it checks another file."""

    async def lines(name):
        return [found.line for found in errors(await project.call("check", paths=[name]))]

    dialect.prepare(project, max_documents=documents)
    project.write({"lib.py": "def f(): ...\n", "top.py": "from middle import v\nprint(v)\n"})
    project.write({"middle.py": "from lib import f\nold: str = 1\nv = f()\n"})
    assert await lines("middle.py") == [2]
    project.write({"lib.py": ""})
    await lines("top.py")
    project.write({"lib.py": "def f(): ...\n"})
    await lines(first)
    assert await lines("middle.py") == [2]
