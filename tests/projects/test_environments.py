"""A project's Python environment is found wherever its tool keeps it."""

import sys
from pathlib import Path

import pytest

from changes.scenes import assert_caught, assert_harmless, make_venv
from support.agents import Player
from support.languages import PYRIGHT, TY, errors, for_dialects
from support.toolchain import TOOLS, program

PROJECT = '[project]\nname = "sample"\nversion = "1"\nrequires-python = ">=3.11"\n'
APP = "from onlyhere import V\nimport nowhere\n\nprint(V, nowhere)\n"
WHERE = ("python", "-I", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
TRAP = "open({!r}, 'a').write(__name__)\n"


async def unresolved(project, name="app.py"):
    result = await project.call("check", paths=[name])
    assert not result.failed, result.text
    return [found.line for found in errors(result)]


def install(packages):
    (package := Path(packages) / "onlyhere").mkdir()
    (package / "__init__.py").write_text("V = 1\n")
    (package / "py.typed").touch()


def use_tools(project, dialect):
    dialect.prepare(project)
    project.use(*dialect.groups, "python-managers")


async def test_an_environment_that_the_project_names(project):
    """In each folder another tool names one, which is made only after the first check."""
    project.env["UV_PROJECT_ENVIRONMENT"] = "build/env"
    outer = project.home / "entornos é"
    named = {
        "uv": ({"uv.lock": ""}, project.root / "uv/build/env"),
        "pdm": ({".pdm-python": f"{outer}/pdm/bin/python\r\n"}, outer / "pdm"),
        "pyright": (
            {"pyrightconfig.json": f'\ufeff{{"venvPath": "{outer}", // ours\n"venv": "p",}}'},
            outer / "p",
        ),
    }
    for folder, (files, _) in named.items():
        files |= {"pyproject.toml": PROJECT, "app.py": APP}
        project.write({f"{folder}/{name}": text for name, text in files.items()})
    result = await project.call("check", paths=["pdm"])
    assert len(errors(result)) == 2 and "does not exist. Run `pdm install`" in result.text
    assert "Run `uv sync`" in (await project.call("doctor")).text
    for folder, (_, venv) in named.items():
        install(make_venv(venv))
        assert await unresolved(project, f"{folder}/app.py") == [2]
    assert "does not exist" not in (await project.call("doctor")).text


TOOLS_AND_FILES = {
    "poetry": (
        {"pyproject.toml": PROJECT + "[tool.poetry]\npackage-mode = false\n"},
        ["poetry", "install"],
    ),
    "pipenv": ({"Pipfile": "[packages]\n"}, ["pipenv", "--python", sys.executable]),
    "hatch": (
        {"pyproject.toml": PROJECT + "[tool.hatch.envs.default]\nskip-install = true\n"},
        ["hatch", "env", "create"],
    ),
    "pdm": (
        {"pyproject.toml": PROJECT, "pdm.toml": "[venv]\nin_project = false\n", "pdm.lock": ""},
        ["pdm", "info"],
    ),
    "uv": ({"pyproject.toml": PROJECT + "[tool.uv.workspace]\n"}, ["uv", "sync", "--offline"]),
}


@pytest.mark.extended
@pytest.mark.parametrize("tool", TOOLS_AND_FILES)
async def test_a_tools_own_environment(project, tool):
    files, making = TOOLS_AND_FILES[tool]
    use_tools(project, TY)
    project.env["UV_PROJECT_ENVIRONMENT"] = str(project.home / "of uv")
    sprung = project.root.with_name("sprung")
    traps = [f"{name}.py" for name in ("json", "platform", "sysconfig", "sitecustomize")]
    project.write({**files, "app.py": APP, **dict.fromkeys(traps, TRAP.format(str(sprung)))})
    assert await unresolved(project) == [1, 2]
    assert f"Run `{tool} " in (await project.call("doctor")).text
    assert not sprung.exists() and not list(project.home.iterdir())

    project.write(dict.fromkeys(traps))
    project.shell(*making)
    install(project.shell(tool, "run", *WHERE).splitlines()[-1])
    assert await unresolved(project) == [2]

    project.write(dict.fromkeys(traps, TRAP.format(str(sprung))))
    assert f"Run `{tool} " not in (await project.call("doctor")).text
    assert not sprung.exists()
    project.write(dict.fromkeys(traps))
    project.configure('[languages]\npython = ["pyright"]')
    project.use("base", "python-managers")
    assert await unresolved(project) == [2]
    project.configure('[languages]\npython = ["mypy"]')
    assert await unresolved(project) == [2]


@pytest.mark.extended
async def test_poetry_is_asked_once_and_its_environment_serves_the_baseline(project):
    use_tools(project, TY)
    project.write({**TOOLS_AND_FILES["poetry"][0], "source/shop/tax.py": "", "source/other.py": ""})
    project.shell("poetry", "install")
    packages = Path(project.shell("poetry", "run", *WHERE).strip())
    install(packages)
    (packages / "sample.pth").write_text(f"{project.root}/source\n")
    asked, shim = project.home / "asked", project.home / "bin/poetry"
    shim.parent.mkdir()
    shim.write_text(
        f'#!/bin/sh\necho >>"{asked}"\nexec {program("poetry", "python-managers")} "$@"'
    )
    shim.chmod(0o755)
    project.env["PATH"] = f"{shim.parent}:{project.env['PATH']}"
    project.write({"user.py": "import shop.tax\nfrom onlyhere import V\nn: str = V\n"})
    project.commit()
    agent = Player(project)
    await assert_harmless(agent, {"new/app.py": "from onlyhere import V\n"})
    await project.close()
    asked.unlink()
    await assert_caught(agent, "rm source/shop/tax.py", "user.py:1")
    assert asked.read_text() == "\n"

    project.on = "sandbox"
    result = await project.call("check", paths=["new/app.py"])
    assert not errors(result) and "under `poetry run`" in result.text
    project.env["VIRTUAL_ENV"] = str(packages.parents[2])
    assert (await project.call("check", paths=["new/app.py"])).status == "clean"


@pytest.mark.extended
async def test_hatch_runs_the_projects_plugins_only_after_trust(project):
    use_tools(project, TY)
    sprung = project.home / "sprung"
    files, making = TOOLS_AND_FILES["hatch"]
    hook = "[tool.hatch.metadata.hooks.custom]\n"
    project.write({**files, "app.py": APP, "hatch_build.py": TRAP.format(str(sprung))})
    project.shell(*making)
    install(project.shell("hatch", "run", *WHERE).strip())
    project.write({"pyproject.toml": files["pyproject.toml"] + hook})
    assert await unresolved(project) == [2] and not sprung.exists()

    collector = (
        "from hatch.env.collectors.plugin.interface import EnvironmentCollectorInterface\n"
        "class Own(EnvironmentCollectorInterface): pass\n"
    )
    project.write({"hatch_plugins.py": collector + TRAP.format(str(sprung))})
    project.write({"hatch.toml": "[env.collectors.custom]\n"})
    result = await project.call("check", paths=["app.py"])
    assert not errors(result) and "lspgate trust" in result.text and not sprung.exists()
    await project.call("trust")
    assert await unresolved(project) == [2] and sprung.exists()


@pytest.mark.extended
@for_dialects(TY, PYRIGHT)
async def test_conda_environments(project, dialect):
    dialect.prepare(project)
    project.env["MAMBA_ROOT_PREFIX"] = str(project.home / "mamba")
    micromamba = program("micromamba", "conda")

    def make(*where, prefix):
        """Empty, with the toolchain's Python in place of a download."""
        project.shell(micromamba, "create", "--yes", "--offline", *where)
        for part in ("bin", "lib/python3.12/site-packages"):
            (prefix / part).mkdir(parents=True)
        project.shell("cp", TOOLS / "conda/conda/bin/python3.12", prefix / "bin/python3")
        for entry in (TOOLS / "conda/conda/lib/python3.12").iterdir():
            if entry.name != "site-packages":
                (prefix / "lib/python3.12" / entry.name).symlink_to(entry)
        install(prefix / "lib/python3.12/site-packages")

    exported = "name: science  # ours\r\ndependencies:\r\n  - python\r\nprefix: /gone/science\r\n"
    project.write({"app.py": APP, "environment.yml": exported})
    assert await unresolved(project) == [1, 2]
    make("--name", "science", prefix=project.home / "mamba/envs/science")
    assert await unresolved(project) == [2]

    project.write({"environment.yml": None})
    assert await unresolved(project) == [1, 2]
    project.env["CONDA_PREFIX"] = str(project.home / "mamba/envs/science")
    assert await unresolved(project) == [2]

    del project.env["CONDA_PREFIX"]
    make("--prefix", str(project.root / "env"), prefix=project.root / "env")
    assert await unresolved(project) == [2]
