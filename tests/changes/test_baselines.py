"""Baselines that no overlay can give, in projects whose dependencies lead back into the tree.

Each importer has two old errors. One shows only if the installed packages are found. The new error
shows only if the old tree's imports do not end in the present one.
"""

import json
import shutil

import pytest

from changes.scenes import assert_caught, errors, make_venv
from support.agents import Player
from support.languages import PYRIGHT, TS5, TS7, TSCONFIG, TY
from support.verified import RUST


async def assert_caught_afresh(project, step, *places):
    agent = Player(project)
    assert not await agent.shell("true")
    await project.close()
    await assert_caught(agent, step, *places)


PYTHON_APP = """\
from shop.tax import rate
from shop.extra import bonus
from shop.prices import total
from dep import pad
bonus("new once it resolves")
total("old")
pad("old")
1 / 0
"""
FUNCTION = "def {}(n: int) -> int: return n\n"
DELETE, CREATE = "rm core/shop/tax.py", f"echo '{FUNCTION.format('bonus')}' > core/shop/extra.py"
PYTHON_STEPS = {
    "delete": (DELETE, "app.py:1"),
    "create": (CREATE, "app.py:5"),
    "move": ("mv core/shop/tax.py core/shop/duty.py", "app.py:1"),
    "configure": ({"ty.toml": '[rules]\ndivision-by-zero = "error"\n'}, "app.py:8"),
}


def install_editable(project, dialect, where):
    dialect.prepare(project)
    venv = project.root / ".venv" if where == "inside" else project.root.with_name("venv")
    packages = make_venv(venv)
    (packages / "shop.pth").write_text(f"{project.root / 'core'}\n")
    (packages / "dep.py").write_text(FUNCTION.format("pad"))
    if where == "outside":
        project.env["VIRTUAL_ENV"] = str(venv)
    project.write(
        {
            ".gitignore": ".venv\n",
            "core/shop/__init__.py": "",
            "core/shop/tax.py": FUNCTION.format("rate"),
            "core/shop/prices.py": FUNCTION.format("total"),
            "app.py": PYTHON_APP,
        }
    )
    project.commit()


@pytest.mark.parametrize("where", ["inside", "outside"])
@pytest.mark.parametrize("name", PYTHON_STEPS)
async def test_an_editable_install_with_ty(project, where, name):
    install_editable(project, TY, where)
    await assert_caught_afresh(project, *PYTHON_STEPS[name])


@pytest.mark.parametrize("where", ["inside", "outside"])
async def test_an_editable_install_with_pyright(project, where):
    install_editable(project, PYRIGHT, where)
    await assert_caught_afresh(project, f"{DELETE} && {CREATE}", "app.py:1", "app.py:5")


TYPESCRIPT_APP = """\
import { rate } from "@shop/core/tax";
import { bonus } from "@shop/core/extra";
import { total } from "@shop/core/prices";
import { pad } from "dep";
bonus("new once it resolves");
total("old");
pad("old");
export const first: number = [rate(1)][0];
"""
EXPORT = "export function {}(n: number): number {{ return n; }}\n"
MAIN = "packages/app/main.ts"
TYPESCRIPT_STEPS = {
    "delete and create": (
        f"cd packages/core && rm tax.ts && echo '{EXPORT.format('bonus')}' > extra.ts",
        f"{MAIN}:1",
        f"{MAIN}:5",
    ),
    "move": ("cd packages/core && mv tax.ts duty.ts", f"{MAIN}:1"),
    "configure": (
        """sed -i 's/"strict"/"noUncheckedIndexedAccess": true, &/' tsconfig.json""",
        f"{MAIN}:8",
    ),
}


def link_workspace(project, dialect, manager):
    """npm has one `node_modules` and here one project. pnpm has both for each package."""
    dialect.prepare(project)
    store = "node_modules/.pnpm/dep@1.0.0/node_modules" if manager == "pnpm" else "node_modules"
    project.write(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
            "packages/core/package.json": json.dumps({"name": "@shop/core"}),
            "packages/core/tax.ts": EXPORT.format("rate"),
            "packages/core/prices.ts": EXPORT.format("total"),
            "packages/app/package.json": json.dumps({"name": "@shop/app"}),
            MAIN: TYPESCRIPT_APP,
            f"{store}/dep/index.d.ts": "export function pad(n: number): number;\n",
        }
    )
    links = {"node_modules/@shop/core": "../../packages/core"}
    if manager == "pnpm":
        extending = json.dumps({"extends": "../../tsconfig.json", "include": ["."]})
        project.write({f"packages/{name}/tsconfig.json": extending for name in ("app", "core")})
        project.write({"tsconfig.json": TSCONFIG.replace("}}", '}, "include": []}')})
        links = {
            "packages/app/node_modules/@shop/core": "../../../core",
            "packages/app/node_modules/dep": f"../../../{store}/dep",
        }
    for name, target in links.items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).symlink_to(target)
    project.commit()


@pytest.mark.parametrize(
    ("dialect", "manager", "name"),
    [
        *((TS7, "pnpm", name) for name in TYPESCRIPT_STEPS),
        (TS7, "npm", "delete and create"),
        (TS5, "pnpm", "delete and create"),
    ],
    ids=lambda value: getattr(value, "server", value),
)
async def test_a_workspace_of_linked_packages(project, dialect, manager, name):
    link_workspace(project, dialect, manager)
    await assert_caught_afresh(project, *TYPESCRIPT_STEPS[name])


async def test_a_module_comes_back_to_a_linked_package(project):
    link_workspace(project, TS7, "pnpm")
    for content, lines in ((None, [1, 2, 6, 7]), (EXPORT.format("rate"), [2, 6, 7])):
        project.write({"packages/core/tax.ts": content})
        result = await project.call("check", paths=[MAIN])
        assert [found.line for found in result.diagnostics] == lines


@pytest.mark.extended
async def test_a_cargo_workspace(project):
    project.use(*RUST.groups)
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    project.write(
        {
            ".gitignore": "target\n",
            "Cargo.toml": '[workspace]\nmembers = ["shop", "app"]\nresolver = "2"\n',
            "shop/Cargo.toml": package.format("shop"),
            "shop/src/lib.rs": "pub mod tax;\n",
            "shop/src/tax.rs": "pub fn rate(n: i32) -> i32 { n }\n",
            "app/Cargo.toml": package.format("app") + '[dependencies]\nshop.path = "../shop"\n',
            "app/src/lib.rs": (
                "pub fn new() -> i32 { shop::tax::rate(1) }\n"
                "pub fn old(s: String) -> (String, String) { (s, s) }\n"
            ),
        }
    )
    project.shell("cargo", "generate-lockfile", "--offline")
    project.commit()
    command = "cd shop/src && mv tax.rs duty.rs && sed -i s/tax/duty/ lib.rs"
    agent = Player(project)
    heard = await agent.shell(command)
    # rust-analyzer and rustc may each report the one new error.
    for text in (heard.text, (await agent.stop()).text, (await project.call("gate.check")).text):
        assert set(errors(text)) == {"app/src/lib.rs:1"}, text


async def test_a_copy_that_ran_out_of_room_is_no_baseline(project):
    """The file that is cut short matters only to the old tree, so the present cannot show it."""
    tar = project.home / "tar"
    tar.write_text(f"#!/bin/sh\ntrap '' XFSZ; ulimit -f 1; exec {shutil.which('tar')} \"$@\"\n")
    tar.chmod(0o755)
    project.env["PATH"] = f"{project.home}:{project.env['PATH']}"
    function = "def f(a: int) -> None: ...\n"
    project.write({"base.py": "#\n" * 2000 + function, "user.py": "from lib import f\nf('old')\n"})
    project.write({"lib.py": "import helper\nfrom base import f\n", "helper.py": ""})
    project.commit()
    agent = Player(project)
    await agent.shell("tail -n 1 base.py > lib.py; rm helper.py")
    heard = await agent.stop()
    assert not heard.denied and "A copy of the project could not be made" in heard.notice
