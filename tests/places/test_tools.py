"""The six tools with real servers, in every place."""

import os
import sys

import pytest

from support.languages import PYRIGHT, TS5, TS7, TY, errors, status
from support.places import EVERY_PLACE, placed
from support.project import until

AWKWARD = """-it's "a" $(touch owned) é"""


def spots(result):
    assert result.status == "ok", result.text
    return [(found.file, found.line, found.source_line) for found in result.locations]


async def test_the_six_tools(anywhere):
    caller = f"{AWKWARD}.py"
    anywhere.write({"lib.py": TY.library, caller: TY.caller + TY.bad})
    [error] = errors(await anywhere.call("LspDiagnostics", file_path=caller))
    assert (error.file, error.line, error.code) == (caller, 4, "invalid-assignment")
    use = {"file_path": caller, "symbol": "total", "line": 3}
    definition = ("lib.py", 1, "def total(a: int) -> int:")
    assert spots(await anywhere.call("LspGoToDefinition", **use)) == [definition]
    references = spots(await anywhere.call("LspFindReferences", **use))
    assert references == [(caller, 1, "from lib import total"), (caller, 3, "total(1)"), definition]
    assert "a: int" in (await anywhere.call("LspHover", **use)).text
    for tool, params in {
        "LspDocumentSymbol": {"file_path": "lib.py"},
        "LspWorkspaceSymbol": {"query": "total"},
    }.items():
        symbol = (await anywhere.call(tool, **params)).symbols[0]
        assert (symbol.name, symbol.file, symbol.character) == ("total", "lib.py", 5)
    assert not list(anywhere.root.parent.rglob("owned"))


async def follow_an_import(project, dialect, kind):
    dialect.prepare(project)
    library, caller = f"lib{dialect.suffix}", f"main{dialect.suffix}"
    # One size, and times within one second.
    fits, breaks = dialect.library.ljust(len(dialect.changed_library)), dialect.changed_library
    project.write({caller: dialect.caller})
    async with placed(project, kind):
        for number, text in enumerate((fits, breaks, fits, breaks, None, fits)):
            project.write({library: text})
            if text:
                os.utime(project.root / library, (1, 1 + number / 10))
            assert await status(project, caller) == ("clean" if text is fits else "problems"), (
                number
            )


@pytest.mark.parametrize("kind", EVERY_PLACE)
async def test_a_verdict_follows_an_imported_file(project, kind):
    await follow_an_import(project, TY, kind)


@pytest.mark.parametrize(
    ("dialect", "kind"),
    [(PYRIGHT, "sandbox"), (TS7, "sandbox"), (TS5, "sandbox"), (TS5, "computer")],
    ids=lambda value: getattr(value, "server", value),
)
async def test_servers_from_npm_follow_it_too(project, dialect, kind):
    await follow_an_import(project, dialect, kind)


async def test_a_package_installed_into_the_projects_virtualenv_resolves(anywhere):
    anywhere.shell(sys.executable, "-m", "venv", "--without-pip", ".venv")
    anywhere.write({"a.py": "import extra\n"})
    assert await status(anywhere, "a.py") == "problems"
    [site] = anywhere.root.glob(".venv/lib/*/site-packages")
    (site / "extra.py").write_text("")
    assert await status(anywhere, "a.py") == "clean"


async def test_the_sandbox_follows_an_active_virtualenv_outside_the_workspace(project):
    project.on, project.env["VIRTUAL_ENV"] = "sandbox", str(project.home / "env")
    project.shell(sys.executable, "-m", "venv", "--without-pip", project.home / "env")
    project.write({"a.py": "import extra\n"})
    assert await status(project, "a.py") == "problems"
    [site] = project.home.glob("env/lib/*/site-packages")
    (site / "extra.py").write_text("")
    assert await status(project, "a.py") == "clean"


async def test_check_asks_the_places_own_git(anywhere):
    anywhere.write({"old.py": TY.bad})
    anywhere.commit()
    anywhere.write({"new.py": TY.bad})
    assert [error.file for error in errors(await anywhere.call("check"))] == ["new.py"]


async def test_no_scope_gets_anothers_verdict(project, sshd):
    other = project.root.with_name("other")
    other.mkdir()
    project.write({"a.py": TY.good, "../other/a.py": TY.bad})
    await sshd.pair(project, name="other", dir=str(other))
    elsewhere = {"workspace": str(other), "directory": str(other)}
    scopes = [
        ({"on": "computer:box"}, "clean"),
        ({"on": "computer:other"}, "problems"),
        ({"on": "sandbox"}, "clean"),
        ({"on": "sandbox", **elsewhere}, "problems"),
    ]
    for fields, expected in scopes * 2:
        result = await project.call("LspDiagnostics", project.caller(**fields), file_path="a.py")
        assert result.status == expected
    await sshd.pair(project, dir=str(other))
    assert await status(project, "a.py") == "problems"


async def test_conversations_share_no_server_and_each_ends_with_its_own(project, sshd):
    project.write({"a.py": TY.good})
    for name in ("one", "two"):
        await project.call("LspDiagnostics", project.caller(conversation=name), file_path="a.py")
    assert sshd.programs().count("ty") == 2
    await project.call("conversation.end", id="one")
    assert sshd.programs().count("ty") == 1
    await project.call("computer.unpair", name="box")
    await until(lambda: "ty" not in sshd.programs())


async def test_a_file_elsewhere_on_a_computer_is_its_own_project(project, sshd):
    (sshd.home / "loose").mkdir()
    (sshd.home / "loose/a.py").write_text(TY.bad)
    [error] = errors(await project.call("LspDiagnostics", file_path=f"{sshd.home}/loose/a.py"))
    assert error.file == f"{sshd.home}/loose/a.py"
