"""What the model of the projects decides beside searches."""

from support.editing import Editor
from support.languages import TS7
from support.layouts import install, pyproject, roots


def services(project):
    project.write(
        {
            "core/pyproject.toml": pyproject("core"),
            "core/core.py": "def price(x: int) -> int:\n    return x\n",
            "api/pyproject.toml": pyproject("api", "core"),
            "api/api.py": "a = 1\n",
            "quiet/pyproject.toml": pyproject("quiet"),
            "quiet/quiet.py": "import core\n",
            "far/pyproject.toml": pyproject("far"),
            "far/far.py": "f = 1\n",
        }
    )
    install(project, "core")
    project.commit()


async def test_a_manifest_affects_only_the_projects_that_need_or_import_it(project):
    services(project)
    editor = Editor(project)
    await editor.write({"core/pyproject.toml": pyproject("core", "rich")})
    assert (await editor.stop()).data["unchecked"] == []
    assert roots(project) == ["/api", "/core", "/quiet"]


async def test_doctor_lists_the_projects_and_names_a_broken_one(project):
    services(project)
    result = await project.call("doctor")
    assert "4 projects" in result.text and result.exit_code == 0
    assert "  api/pyproject.toml needs core/pyproject.toml\n" in result.text
    project.write({"far/pyproject.toml": "[project"})
    result = await project.call("doctor")
    assert "far/pyproject.toml cannot be parsed" in result.text and result.exit_code == 1


async def test_a_wrapper_that_the_project_ships_waits_for_trust(project):
    project.configure('[[server]]\nid = "ty"\nwrappers = ["gradlew"]')
    project.write({"gradlew": "", "app/a.py": "a = 1\n"})
    result = await project.call("LspDiagnostics", file_path="app/a.py")
    assert result.failed and "`gradlew`. Allow that with `lspgate trust`" in result.text
    assert not project.servers() and not (await project.call("trust")).failed
    assert (await project.call("LspDiagnostics", file_path="app/a.py")).status == "clean"


async def test_zipped_packages_give_no_false_error(project):
    TS7.prepare(project)
    project.write({".pnp.cjs": "", "a.ts": 'import "zipped";\n'})
    result = await project.call("LspDiagnostics", file_path="a.ts")
    assert result.failed and not result.diagnostics and "nodeLinker" in result.text


async def test_submodules_and_clones_count_but_not_a_linked_worktree(project):
    use = "from lib import hub\n\nhub(1)\n"
    project.write({"lib.py": "def hub(n: int) -> int:\n    return n\n"})
    project.commit()
    project.git("worktree", "add", "--quiet", "tree")
    for name in ("sub", "clone"):
        project.write({f"{name}/a.py": use, f"{name}/b.py": use, f"{name}/.gitignore": "b.py\n"})
        for step in ("init -q", "add --all", "commit -qm first"):
            project.git("-C", name, *step.split())
    project.git("submodule", "--quiet", "add", "./sub", "sub")
    project.write({"tree/a.py": "nope\n", "sub/a.py": f"{use}nope\n", "clone/a.py": f"{use}nope\n"})

    for paths in ([], ["."]):
        found = (await project.call("check", paths=paths)).diagnostics
        assert [each.file for each in found] == ["clone/a.py", "sub/a.py"]
    uses = (await project.call("LspFindReferences", symbol="hub")).locations
    assert {each.file for each in uses} == {"lib.py", "clone/a.py", "sub/a.py"}
