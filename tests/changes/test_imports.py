"""Which files a change can affect. Each case names all of them."""

import pytest

from lspgate_changes.impact.python import Python
from lspgate_changes.impact.typescript import TypeScript
from lspgate_changes.workspace import Workspace

LIB = "def f(x: int) -> int:\n    return x\n"
WIDER = LIB.replace("x: int", "x: int, y: int")
TS_LIB = "export function f(x: number): number {\n  return x;\n}\n"
TS_WIDER = TS_LIB.replace("x: number", "x: number, y: number")


async def affected(project, files, change):
    project.write(files)
    workspace = Workspace(project.state / "log")
    call = await project.kernel.enter(project.caller())
    before = await workspace.look(call)
    project.write(change)
    after = await workspace.look(call.renewed())
    impact = await after.graph.impact(call, before.now, after.now)
    await workspace.close()
    return sorted(set(impact.files()) - change.keys())


@pytest.mark.parametrize(
    "text",
    [
        "import pkg.lib",
        "import os, pkg . lib as other",
        "import os, \\\r\n    pkg.lib",
        "from pkg import (a,  # the (first)\n    lib)",
        "from pkg \\\n import lib",
        "from.lib import f",
        "from . import lib",
        "from ..pkg.lib import *",
        "try: from pkg.lib import f\nexcept ImportError: pass",
        "x = 1; import os; import lib",
        "def g():\n\tfrom lib import f",
        "importlib.import_module('pkg.lib')",
        "\ufeffimport lib",
    ],
)
async def test_each_way_to_import_in_python(project, text):
    files = {"pkg/lib.py": LIB, "pkg/user.py": text, "pkg/other.py": "import library\nlib = 1"}
    assert await affected(project, files, {"pkg/lib.py": WIDER}) == ["pkg/user.py"]


async def test_an_interface_reaches_indirect_importers_and_a_body_none(project):
    files = {"lib.py": LIB, "middle.py": "from lib import f", "top.py": "import middle"}
    assert await affected(project, files, {"lib.py": WIDER}) == ["middle.py", "top.py"]
    assert await affected(project, files, {"lib.py": LIB.replace("n x", "n x + 1")}) == []


async def test_a_new_module_reaches_only_the_files_that_name_it(project):
    files = {"pkg/__init__.py": "", "a.py": "import pkg.new", "b.py": "import pkg\npkg.new.f()"}
    files |= {"c.py": "import pkg", "d.py": "from pkg.new.deep import x"}
    assert await affected(project, files, {"pkg/new.py": ""}) == ["a.py", "b.py", "d.py"]


@pytest.mark.parametrize("change", ["ty.toml", "pkg/__init__.py", "enum.py", "__builtins__.pyi"])
async def test_what_reaches_every_python_file(project, change):
    files = {"a.py": "", "pkg/b.py": "", "c.ts": "export {}"}
    assert await affected(project, files, {change: "x = 1"}) == ["a.py", "pkg/b.py"]


@pytest.mark.parametrize(
    ("specifier", "manifests"),
    [
        ("../core/engine.js", {}),
        ("core/engine", {}),
        ("@core", {"tsconfig.json": '{"compilerOptions": {"paths": {"@core": ["core/engine"]}}}'}),
        ("@x/a", {"base.json": '{"compilerOptions": {"paths": {"@x/*": ["*/engine.ts"]}}}'}),
        ("@acme/core", {"core/package.json": '{"name": "@acme/core", "types": "engine.ts"}'}),
        ("../core", {"core/package.json": '{"main": "./engine"}'}),
        ("#e", {"package.json": '{"imports": {"#e": "./core/engine.ts"}}'}),
        ("@c/engine.ts", {"deno.json": '{"imports": {"@c/": "./core/"}}'}),
        ("e", {"deno.jsonc": '// Why\n{"imports": {"e": "./core/engine.ts"}}'}),
        (
            "https://a.test/e",
            {"map.json": '{"scopes": {"/": {"https://a.test/e": "./engine.ts"}}}'},
        ),
        ("jsr:@a/b@^1", {"core/deno.json": '{"name": "@a/b", "exports": "./engine.ts"}'}),
        ("@a/b/c", {"core/deno.json": '{"name": "@a/b", "exports": {"./c": "./engine.ts"}}'}),
    ],
)
async def test_each_way_to_import_in_typescript(project, specifier, manifests):
    files = {"core/engine.ts": TS_LIB, "app/user.ts": f'import {{ f }} from /* */ "{specifier}";'}
    files |= {"app/other.ts": 'import "react";\nimport "./engine";', **manifests}
    assert await affected(project, files, {"core/engine.ts": TS_WIDER}) == ["app/user.ts"]


@pytest.mark.parametrize(
    "text",
    [
        "// export nothing\ndeclare const x: 1;",
        "export {};\ndeclare global { const x: 1 }",
        'import "polyfill";',
    ],
)
async def test_what_reaches_every_typescript_file(project, text):
    files = {"a.ts": "export {};", "b.ts": "export {};", "c.svelte": ""}
    assert await affected(project, files, {"a.ts": text}) == ["b.ts", "c.svelte"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"A.vue": '<script lang="ts" src="./lib.ts"></script>'}, ["A.vue"]),
        ({"a.ts": '// @ts-types="./lib.ts"\nimport "./plain.js";'}, ["a.ts"]),
        (
            {"A.astro": '---\nimport { f } from "./lib";\n---', "a.ts": 'import "./A.astro";'},
            ["A.astro", "a.ts"],
        ),
        (
            {
                "A.vue": '<script setup>import { f } from "./lib";</script>',
                ".nuxt/all.d.ts": 'declare module "vue" { const A: typeof import("../A.vue") }',
            },
            [".nuxt/all.d.ts", "A.vue", "Other.vue"],
        ),
        ({".nuxt/tsconfig.json": '{"compilerOptions": {"rootDirs": []}}'}, ["Other.vue"]),
        (
            {
                ".svelte-kit/tsconfig.json": '{"compilerOptions": {"rootDirs": [".."]}}',
                "+layout.ts": 'export { f as load } from "./lib";',
                "deep/+page.svelte": "<script>let { data } = $props();</script>",
            },
            ["+layout.ts", "deep/+page.svelte"],
        ),
    ],
)
async def test_what_components_and_generated_files_pass_on(project, files, expected):
    project.write({".gitignore": ".nuxt\n.svelte-kit\n", "Other.vue": "<template />"})
    project.commit()
    assert await affected(project, {"lib.ts": TS_LIB, **files}, {"lib.ts": TS_WIDER}) == expected


async def test_vites_configuration_reaches_only_a_project_with_svelte(project):
    files, change = {"a.ts": "export {};"}, {"vite.config.ts": "export default 1;"}
    assert await affected(project, files, change) == []
    change = {"vite.config.ts": "export default 2;"}
    assert await affected(project, {"B.svelte": ""}, change) == ["B.svelte", "a.ts"]


async def test_go_goes_by_packages_and_c_by_headers(project):
    files = {"go.mod": "module example.test/top", "a.go": "", "b.go": "", "far/far.go": ""}
    files |= {"use/use.go": 'import (\n\t"fmt" // (x)\n\tt "example.test/top"\n)'}
    files |= {"a.h": "", "b.h": '# include "a.h"', "b.c": "#include <in/b.h>", "c.c": ""}
    found = await affected(project, files, {"a.go": "package top", "a.h": "int x;"})
    assert found == ["b.c", "b.go", "b.h", "use/use.go"]


def python(body, head="def f(self) -> int:"):
    return Python().interface("a.py", f"é = '😀'\n{head}\n    {body}\n    return 1\nz = 1\n")


@pytest.mark.parametrize(
    "body", ["x = self.a", "print('é')  # why", "import os", "self.a.append(1)", "d[self.a] = 1"]
)
def test_a_python_body_that_nobody_else_sees(body):
    assert python(body) == python("y = 0") is not None


@pytest.mark.parametrize(
    "body",
    [
        "self.a = 1",
        "self.a: int",
        "x, self.a = 1, 2",
        "for self.a in []: pass",
        "with g() as self.a: pass",
        "global z",
        "yield 1",
        "x = (",
    ],
)
def test_a_python_body_that_others_see(body):
    assert python(body) != python("y = 0")


def test_a_body_counts_where_the_return_type_is_inferred():
    assert python("y = 1", "def f(self):") != python("y = 0", "def f(self):")
    for text, is_hidden in ((TS_LIB, True), (TS_LIB.replace("): number", ")"), False)):
        old, new = (TypeScript().interface("a.ts", t) for t in (text, text.replace("n x", "n ''")))
        assert (old == new) == is_hidden


PY_USERS = {f"{name}.py": f"from lib import {name}" for name in "fgh"}
PY_USERS |= {"star.py": "from lib import *", "whole.py": "import lib"}
PY_MODULE = "from a import A\ndef f(x: A) -> int: return 1\ng = f(1)\nh = 1\n"


@pytest.mark.parametrize(
    ("old", "new", "users"),
    [
        ("from a import A", "from a import A, B", ""),
        ("h = 1", "h = 1\ndef more(): pass", ""),
        ("h = 1", "h = 2", "h"),
        ("h = 1", "", "h"),
        ("h = 1", "h = 1\nif typing.TYPE_CHECKING:\n    from b import B  # Why.", ""),
        ("from a import A", "if TYPE_CHECKING:\n    from a import A", "fg"),
        ("h = 1", "if TYPE_CHECKING:\n    h = 1\nelse:\n    h = 2", "fgh"),
        ("x: A", "x: str", "fg"),
        ("from a", "from b", "fg"),
        ("from a import A", "from a import A\nint = str", "fg"),
        ("g = f(1)", "g = h = f(1)", "fgh"),
        ("h = 1", "h = 1\n__all__ = []", "fgh"),
        ("h = 1", "h = 1\nfrom b import *", "fgh"),
        ("h = 1", "h = 1\ndef more():\n    global g\n    g = ''", "fgh"),
    ],
)
async def test_a_python_name_reaches_those_who_take_it(project, old, new, users):
    change = {"lib.py": PY_MODULE.replace(old, new)}
    found = await affected(project, {"lib.py": PY_MODULE, **PY_USERS}, change)
    assert found == [*(f"{name}.py" for name in users), "star.py", "whole.py"]


TS_USERS = {f"{name}.ts": f"import {{ {name} as x }} from './lib';" for name in "fgh"}
TS_USERS |= {"w.ts": "export * from './lib';"}
TS_MODULE = """\
import { A } from "./a";
const own = 1;
export function f(x: A): number { return own; }
export const g = f(1);
export { own as h };
"""


@pytest.mark.parametrize(
    ("old", "new", "users"),
    [
        ("{ A }", "{ A, B }", ""),
        ("const own", "// More.\nfunction more() {}\nconst own", ""),
        ("const own", "export type More = 1;\nconst own", "w"),
        ("own = 1", "own = ''", "hw"),
        ("./a", "./b", "fgw"),
        ("export const g", "const g", "gw"),
        ("const own = 1", "const { own } = { own: 1 }", "fghw"),
    ],
)
async def test_a_typescript_name_reaches_those_who_take_it(project, old, new, users):
    change = {"lib.ts": TS_MODULE.replace(old, new)}
    found = await affected(project, {"lib.ts": TS_MODULE, **TS_USERS}, change)
    assert found == [f"{name}.ts" for name in users]


async def test_a_changed_file_still_passes_on_what_another_change_does_to_it(project):
    files = {"a.py": "x = 1", "b.py": "from a import x\ny = x", "c.py": "from b import y"}
    change = {"a.py": "x = ''", "b.py": files["b.py"] + "\nz = 1"}
    assert await affected(project, files, change) == ["c.py"]


@pytest.mark.parametrize(
    ("middle", "users"),
    [
        ("def a() -> int: return f(1)", ""),
        ("class A:\n    '''Calls f.'''\n    def m(self) -> int: return f(1)", ""),
        ("def a(): return f(1)", "a"),
        ("def c(): return f(1)\nb = c()", "b"),
        ("class a:\n    def m(self) -> None: self.x = f(1)", "a"),
        ("def b(x=f(1)) -> int: return 1", "b"),
        ("if f(1):\n    a = 1", "a"),
        ("if __name__ == '__main__':\n    a = f(1)\n    b = 1", "a"),
        ("def __getattr__(name): return f(1)", "ab"),
        ("if f(1):\n    from other import *", "ab"),
        ("import lib", "ab"),
        ("def broken(", "ab"),
    ],
)
async def test_a_python_importer_passes_on_what_mentions_the_name(project, middle, users):
    files = {f"{name}.py": f"from middle import {name}" for name in "abf"}
    files |= {"lib.py": LIB, "middle.py": f"from lib import f\n{middle}\n"}
    found = await affected(project, files, {"lib.py": WIDER})
    assert found == [*(f"{name}.py" for name in users), "f.py", "middle.py"]


@pytest.mark.parametrize(
    ("middle", "users"),
    [
        ("export function a(): number { return g(1); }", ""),
        ("export function a() { return g(1); }", "a"),
        ("const c = g(1);\nexport type b = typeof c;", "b"),
        ("export { g as a };", "a"),
        ("export { f as b } from './lib';", "b"),
        ("export = { c: g };", "ab"),
        ("export * from './lib';", "ab"),
    ],
)
async def test_a_typescript_importer_passes_on_what_mentions_the_name(project, middle, users):
    files = {f"{name}.ts": f"import {{ {name} }} from './middle';" for name in "ab"}
    files |= {"lib.ts": TS_LIB, "middle.ts": f"import {{ f as g }} from './lib';\n{middle}\n"}
    found = await affected(project, files, {"lib.ts": TS_WIDER})
    assert found == [*(f"{name}.ts" for name in users), "middle.ts"]


async def test_past_the_importers_that_are_read_each_passes_on_everything(project):
    files = {f"m{n:02}.py": "from lib import f\nx = 1" for n in range(40)}
    files |= {"lib.py": LIB, "first.py": "from m00 import x", "last.py": "from m39 import x"}
    found = await affected(project, files, {"lib.py": WIDER})
    assert "last.py" in found and "first.py" not in found


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("user.py", "import pkg\npkg.lib.f(1)"),
        ("user.py", "import os, pkg as p\nmodule = p.lib"),
        ("user.py", "from elsewhere import pkg\npkg.lib.f(1)"),
        ("user.py", "from pkg import *\nlib.f(1)"),
        ("pkg/__init__.py", "from .lib import g\nlib.f(1)"),
    ],
)
async def test_a_submodule_that_only_its_package_imports(project, name, text):
    files = {"pkg/__init__.py": "from .lib import g", "pkg/lib.py": f"{LIB}g = 1", name: text}
    assert await affected(project, files, {"pkg/lib.py": f"{WIDER}g = 1"}) == [name]


@pytest.mark.parametrize("head", ["class A:", "def f(self):", "def f(self) -> int:"])
def test_nobody_sees_a_docstring(head):
    def interface(body):
        return Python().interface("a.py", f"{head}\n    {body}\n")

    assert interface("'One.'") == interface('"""Two."""') != interface("x = 'One.'")
    if "->" not in head:
        assert interface("f'{(a := 1)}'") != interface("f'{(a := 2)}'")
