"""Small pieces of the project layouts that tests build."""

import json
import sys

from support.repairs import applied

OPTIONS = {"strict": True, "module": "preserve", "lib": ["es2015"], "types": []}


def tsconfig(options=(), **keys):
    return json.dumps({"compilerOptions": {**OPTIONS, **dict(options)}, **keys})


def pyproject(name, *needs, more=""):
    return f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {json.dumps(needs)}\n{more}'


def install(project, *folders, venv=".venv"):
    """Make a virtualenv in which these folders are installed for editing."""
    project.shell(sys.executable, "-m", "venv", "--without-pip", venv)
    [packages] = (project.root / venv).glob("lib/*/site-packages")
    (packages / "own.pth").write_text("".join(f"{project.root / each}\n" for each in folders))
    project.write({f"{venv}/.gitignore": "*\n"})


async def found(project, file, symbol, kind="references", status="ok"):
    """Each place as `FILE:LINE`."""
    tool = "LspGoToDefinition" if kind == "implementation" else "LspFindReferences"
    result = await project.call(tool, file_path=file, symbol=symbol, kind=kind)
    assert result.status == status, result.text
    return [f"{at.file}:{at.line}" for at in result.locations]


async def renamed(project, file, symbol, new):
    """Rename, and return the files that changed."""
    project.commit()
    plan = await project.call("repair.rename", uri=file, symbol=symbol, new_name=new)
    await applied(project, plan)
    return project.git("diff", "--name-only").split()


def roots(project):
    return sorted(
        server["root"].removeprefix(str(project.root)) or "/" for server in project.servers()
    )
