"""A verdict follows what a server reads beside the workspace's sources."""

import json
import shutil

import pytest

from changes.scenes import assert_caught, assert_harmless, make_venv
from lspgate_projects.named_files import Named
from support.agents import Player
from support.languages import PYRIGHT, TS5, TS7, TSCONFIG, TY, errors, for_dialects
from support.places import placed

extended = pytest.mark.extended
DB = "export const db: {{ user: {{ {}: string }} }};\n"
USER = 'import {{ db }} from "{}";\ndb.user.name;\n'


async def lines(project, name):
    result = await project.call("check", paths=[name])
    assert not result.failed, result.text
    return [found.line for found in errors(result)]


async def assert_follows(project, name, good, bad, *wrong):
    """Twice, since the first change replaces the server that was watching."""
    for files, expected in ((good, []), (bad, [*wrong]), (good, []), (bad, [*wrong])):
        project.write(files)
        assert await lines(project, name) == expected, files


async def test_chains_of_extended_files(project):
    project.write(
        {
            "tsconfig.json": '\ufeff{\r\n// "extends": "./n"\r\n"extends": ["./a b", "@x/y/z"],}',
            "a b.json": '{"extends": "./conf/é.settings"}',
            "conf/é.settings": '{"extends": ["../a b.json", "../../gone.json"]}',
            "shared/package.json": '{"exports": {"./z": "./strict.json"}}',
            "shared/strict.json": "{",
            "node_modules/@x/other": "",
            "pyproject.toml": '[tool.ruff]\nextend = "lint.toml"\nextend-select = ["E"]\n',
            "lint.toml": 'extend = "pyproject.toml"',
        }
    )
    (project.root / "node_modules/@x/y").symlink_to("../../shared")
    call = await project.kernel.enter(project.caller())
    named = Named(call.place)
    await named.read(map(call.locate, ["tsconfig.json", "pyproject.toml"]), ())
    assert {call.show(path): names for path, names in named.bases.items()} == {
        **{name: {"tsconfig.json"} for name in ("a b.json", "conf/é.settings")},
        **{name: {"tsconfig.json"} for name in ("shared/strict.json", call.locate("../gone.json"))},
        **{name: {"pyproject.toml"} for name in ("lint.toml", "pyproject.toml")},
    }


async def test_an_editable_install_of_a_folder_outside(project):
    """Also for a verdict that is remembered, and without a restart for other changes."""
    (make_venv(project.root / ".venv") / "lib.pth").write_text(f"{project.home}/other\n")
    project.write({"caller.py": TY.caller, ".gitignore": ".venv\n", "own.py": ""})
    project.commit()
    assert await lines(project, "caller.py") == [1]
    good, bad = ({"../home/other/lib.py": text} for text in (TY.library, TY.changed_library))
    await assert_follows(project, "caller.py", good, bad, 3)
    agent = Player(project)
    await assert_harmless(agent, {"caller.py": TY.caller + "import own\n"})
    project.write(good)
    assert await lines(project, "caller.py") == []
    old = project.servers()[0]["pid"]
    project.write({"../home/other/notes.md": ""})
    await assert_caught(agent, {"caller.py": TY.caller + "total()\n"}, "caller.py:4")
    assert old in [server["pid"] for server in project.servers()]


@extended
@pytest.mark.parametrize("base", ["base.json", "../home/base.json", "node_modules/x/base.json"])
async def test_a_file_that_pyright_extends(project, base):
    PYRIGHT.prepare(project)
    project.write(
        {"pyrightconfig.json": '{"extends": "./between.json"}', "a.py": "def f(x): pass\n"}
    )
    project.write({"between.json": json.dumps({"extends": f"./{base}"})})
    good, bad = ({base: json.dumps({"typeCheckingMode": mode})} for mode in ("basic", "strict"))
    await assert_follows(project, "a.py", good, bad, 1, 1)


@extended
@pytest.mark.parametrize("server", ["pyright", "ruff"])
async def test_an_agents_edit_of_an_extended_file_reaches_the_whole_project(project, server):
    project.use("base")
    project.configure(f'[languages]\npython = ["{server}"]')
    key, lax, strict = {
        "pyright": ("extends", "", "[tool.pyright]\nreportUnusedImport = true\n"),
        "ruff": ("extend", "lint.select = []\n", 'lint.select = ["F821"]\n'),
    }[server]
    source = "import os\n" if server == "pyright" else "nowhere\n"
    manifest = f'[tool.{server}]\n{key} = "conf/base.toml"\n'
    project.write({"pyproject.toml": manifest, "conf/base.toml": lax, "a.py": source})
    project.commit()
    assert await lines(project, "a.py") == []
    await assert_caught(Player(project), {"conf/base.toml": strict}, "a.py:1")


@extended
@for_dialects(TS5, TS7)
@pytest.mark.parametrize("name", ["./conf/any.cfg", "@shared/config/base", "../home/base.json"])
async def test_a_file_that_a_tsconfig_extends(project, dialect, name):
    dialect.prepare(project)
    base = f"node_modules/{name}.json" if name[0] == "@" else name
    project.write({"tsconfig.json": json.dumps({"extends": name})})
    project.write({"a.ts": "export const n: number = null;\n"})
    await assert_follows(
        project, "a.ts", {base: TSCONFIG.replace("true", "false", 1)}, {base: TSCONFIG}, 1
    )


def install_client(project, store):
    project.write(
        {
            f"{store}/@orm/client/package.json": '{"name": "@orm/client"}',
            f"{store}/@orm/client/index.d.ts": 'export * from ".orm/client/index";\n',
            "app.ts": USER.format("@orm/client"),
            ".gitignore": "node_modules\n",
        }
    )
    if store != "node_modules":
        (project.root / "node_modules/@orm").mkdir()
        (project.root / "node_modules/@orm/client").symlink_to(f"../../{store}/@orm/client")
    return f"{store}/.orm/client/index.d.ts"


PNPM = "node_modules/.pnpm/@orm+client@1/node_modules"


@pytest.mark.parametrize(
    ("dialect", "store"),
    [
        (TS7, "node_modules"),
        *(pytest.param(*each, marks=extended) for each in ((TS7, PNPM), (TS5, "node_modules"))),
    ],
)
async def test_code_that_is_generated_into_node_modules(project, dialect, store):
    dialect.prepare(project)
    generated = install_client(project, store)
    project.commit()
    assert await lines(project, "app.ts") == [1]
    project.write({generated: DB.format("name")})
    assert await lines(project, "app.ts") == []
    agent = Player(project)
    await assert_harmless(agent, {"app.ts": USER.format("@orm/client") + "\n"})
    project.write({generated: DB.format("title")})
    assert await lines(project, "app.ts") == [2]
    await assert_harmless(agent, {"app.ts": USER.format("@orm/client").replace("name", "title")})
    shutil.rmtree(project.root / store / ".orm")
    project.write({generated: DB.format("name")})
    assert await lines(project, "app.ts") == [2]


@extended
@for_dialects(TS5, TS7)
@pytest.mark.parametrize("way", ["link", "paths", "no manifest"])
async def test_a_typescript_package_that_changes_without_an_install(project, dialect, way):
    dialect.prepare(project)
    folder = "node_modules/@made/lib" if way == "no manifest" else "../home/lib"
    project.write({"app.ts": USER.format("@made/lib"), "node_modules/@made/other": ""})
    if way == "link":
        (project.root / "node_modules/@made/lib").symlink_to(project.home / "lib")
    elif way == "paths":
        paths = f'"paths": {{"@made/lib": ["{folder}/index.d.ts"]}}, "strict"'
        project.write({"tsconfig.json": TSCONFIG.replace('"strict"', paths)})
    good, bad = ({f"{folder}/index.d.ts": DB.format(name)} for name in ("name", "title"))
    await assert_follows(project, "app.ts", good, bad, 2)


@extended
@pytest.mark.parametrize("kind", ["sandbox", "computer"])
async def test_in_other_places(project, kind):
    TS7.prepare(project)
    async with placed(project, kind):
        generated, base = install_client(project, PNPM), "node_modules/@x/y/tsconfig.json"
        project.write({"tsconfig.json": '{"extends": "@x/y"}', base: TSCONFIG})
        good, bad = ({generated: DB.format(name)} for name in ("name", "title"))
        await assert_follows(project, "app.ts", good, bad, 2)
        project.write({"a.ts": "export const n: number = null;\n"})
        lax = TSCONFIG.replace("true", "false", 1)
        await assert_follows(project, "a.ts", {base: lax}, {base: TSCONFIG}, 1)
        if kind == "computer":
            (project.root / "node_modules/linked").symlink_to(project.home / "lib")
            project.write({"b.ts": USER.format("linked")})
            good, bad = ({"../home/lib/index.d.ts": DB.format(n)} for n in ("name", "title"))
            await assert_follows(project, "b.ts", good, bad, 2)


@extended
async def test_a_go_module_that_is_replaced_by_a_folder_outside(project):
    project.use("go")
    project.write(
        {
            "go.mod": "module app\ngo 1.21\nrequire x.y/lib v0.0.0\nreplace x.y/lib => ../lib\n",
            "main.go": 'package main\n\nimport "x.y/lib"\n\nfunc main() { lib.Hub(1) }\n',
            "../lib/go.mod": "module x.y/lib\n\ngo 1.21\n",
        }
    )
    good, bad = (
        {"../lib/lib.go": f"package lib\n\nfunc Hub(x {t}) {{}}\n"} for t in ("int", "bool")
    )
    await assert_follows(project, "main.go", good, bad, 5)


@extended
async def test_a_crate_that_a_crate_outside_depends_on(project):
    project.use("rust")
    crate = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n'
    project.write(
        {
            "Cargo.toml": crate.format("app") + 'near = { path = "../near" }\n',
            "src/main.rs": "fn main() {\n    near::hub(1);\n}\n",
            "../near/Cargo.toml": crate.format("near") + 'far = { path = "../far" }\n',
            "../near/src/lib.rs": "pub use far::hub;\n",
            "../far/Cargo.toml": crate.format("far"),
        }
    )
    for kind, expected in (("i32", []), ("bool", [2])):
        project.write({"../far/src/lib.rs": f"pub fn hub(_: {kind}) {{}}\n"})
        assert await lines(project, "src/main.rs") == expected
