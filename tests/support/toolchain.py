"""Where `make tools` put the programs that the tests drive."""

import os
import shutil
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = (CHECKOUT / ".tools").resolve()
LSPGATE = str(Path(sys.executable).with_name("lspgate"))


def folders(group):
    """The folders that hold a group's programs."""
    assert (TOOLS / group / "installed.json").exists(), f"{group} is missing: run `make tools`"
    inside = ("node_modules/.bin", "conda/bin", "conda/lib/dotnet", "pip/bin")
    if group == "clangd":  # Debian keeps the name without a version here.
        return ["/usr/lib/llvm-19/bin"]
    return [str(TOOLS / group / name) for name in inside if (TOOLS / group / name).is_dir()]


def search_path(*groups):
    """A PATH with these groups, node and git, and nothing of the developer's own."""
    own = [folder for group in groups for folder in folders(group)]
    return os.pathsep.join([*own, str(TOOLS / "base/conda/bin"), "/usr/bin", "/bin"])


def program(name, *groups):
    found = shutil.which(name, path=search_path(*groups))
    assert found, f"{name} is not in {groups}"
    return found


def copy_rich(folder):
    """The sources of `rich` in `folder/rich`."""
    [source] = (TOOLS / "corpus/pip/lib").glob("*/site-packages/rich")
    shutil.copytree(source, folder / "rich", ignore=shutil.ignore_patterns("__pycache__"))


def copy_rxjs(folder):
    """The sources of `rxjs` in `folder/src`, with a tsconfig.json like its own."""
    shutil.copytree(
        TOOLS / "corpus/node_modules/rxjs/src",
        folder / "src",
        ignore=shutil.ignore_patterns("tsconfig*.json", "*.js"),
    )
    (folder / "tsconfig.json").write_text(
        '{"compilerOptions": {"strict": true, "noEmit": true, "target": "esnext",'
        ' "moduleResolution": "bundler", "module": "esnext", "lib": ["esnext", "dom"]},'
        ' "include": ["src"]}\n'
    )
