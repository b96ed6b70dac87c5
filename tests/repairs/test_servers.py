"""Each kind of change on each of the main servers."""

import pytest

from support.languages import PYRIGHT, TS5, TS7, TSCONFIG
from support.repairs import change, refused, text, tree
from support.verified import GO, RUST

EXTENDED = pytest.mark.extended


async def cleanly(project, kind, **params):
    result = await change(project, kind, **params)
    print(result.text)
    assert (result.data["checked"], result.data["new_diagnostics"]) == (True, []), result.text
    return result


@EXTENDED
async def test_pyright(project):
    PYRIGHT.prepare(project)
    project.write({"shop/__init__.py": "", "shop/lib.py": PYRIGHT.library})
    project.write({"main.py": "import shop.lib\n\nshop.lib.total(1)\n", "new.py": "total(1)\n"})
    assert (await cleanly(project, "fix", file_path="new.py")).data["fixed"] == 1
    await cleanly(project, "move", file_path="shop/lib.py", new_path="shop/sums/all.py")
    await cleanly(project, "rename", symbol="total", new_name="price")
    assert text(project, "main.py") == "import shop.sums.all\n\nshop.sums.all.price(1)\n"
    assert text(project, "new.py").startswith("from shop.sums.all import price\n")
    assert (await refused(project, "delete", symbol="price")).data["refusal"] == "in-use"


WEB = {
    "tsconfig.json": TSCONFIG.replace('"strict"', '"paths": {"@/*": ["./src/*"]}, "strict"')[:-1]
    + ', "include": ["src"]}',
    "src/util/index.ts": 'export * from "./lib.js";\n',
    "src/util/lib.ts": f'import "../a.css";\nimport "../base";\n{TS5.library}',
    "src/base.ts": "export {};\n",
    "src/css.d.ts": 'declare module "*.css";\n',
    "src/a.css": "",
    "src/main.ts": '\ufeffimport { total } from "@/util/lib";\r\nimport "./util";\r\ntotal(1);\r\n',
    "tool.mjs": 'export const lib = await import("./src/util/lib.js");\n',
}


@pytest.mark.parametrize(
    "dialect", [pytest.param(TS5, marks=EXTENDED), TS7], ids=lambda dialect: dialect.server
)
async def test_typescript(project, dialect):
    dialect.prepare(project)
    project.write(WEB)
    before = tree(project)
    for old, new in [("src/util", "src/deep/er"), ("src/util/lib.ts", "src/sums.ts")]:
        await change(project, "move", file_path=old, new_path=new)
        assert f'"@{new[3:].removesuffix(".ts")}' in text(project, "src/main.ts")
        assert f'"./{new.replace(".ts", ".js")}' in text(project, "tool.mjs")
        moved = text(project, new if new.endswith(".ts") else f"{new}/lib.ts")
        assert f'import "{"./" if new.endswith(".ts") else "../../"}a.css"' in moved
        await change(project, "move", file_path=new, new_path=old)
        assert tree(project) == before
    project.write({"src/new.ts": "export const n = total(1);\n", "tool.mjs": None})
    assert (await cleanly(project, "fix", file_path="src/new.ts")).data["fixed"] == 1
    assert (
        len((await cleanly(project, "rename", symbol="total", new_name="sum")).data["files"]) == 3
    )
    project.write({"src/stub.ts": "export const n = nowhere(1);\n"})
    assert (await refused(project, "fix", file_path="src/stub.ts")).reason == "no-repair"
    assert (await refused(project, "delete", symbol="sum")).data["refusal"] == "in-use"
    broken = await change(project, "replace", symbol="sum", content="export function sum() {}")
    assert {found["file"] for found in broken.data["new_diagnostics"]} == {
        "src/main.ts",
        "src/new.ts",
    }


@EXTENDED
async def test_a_packages_entry_file(project):
    TS7.prepare(project)
    main = 'import { total } from "lib";\n\ntotal(1);\n'
    manifest = '{"name": "lib", "version": "1.0.0", "exports": {".": "./index.ts"}}'
    project.write({"lib/package.json": manifest, "lib/index.ts": TS7.library, "main.ts": main})
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/lib").symlink_to("../lib")
    await cleanly(project, "move", file_path="lib/index.ts", new_path="lib/src/all.ts")
    assert text(project, "lib/package.json") == manifest.replace("index", "src/all")
    assert text(project, "main.ts") == main


@EXTENDED
async def test_a_go_package_takes_its_folders_name_where_that_hides_nothing(project):
    def user(package, body):
        return f'package {package}\r\n\r\nimport "sample/lib"\r\n\r\n// é\r\n{body}\r\n'

    GO.prepare(project)
    sources = {
        "lib/doc.go": "// Package lib adds.\npackage lib\n\ntype Sum struct{ N int }\n",
        "lib/lib_test.go": user("lib_test", "var _ lib.Sum = lib.Sum{N: lib.Total(1)}"),
        "hides/a.go": user("hides", "func F(lib lib.Sum) int { return lib.N }"),
        "taken/a.go": user("taken", "var _ = lib.Total(sums)"),
        "beside/a.go": user("beside", "var _ = lib.Total(1)"),
        **{f"{name}/b.go": f"package {name}\n\nvar sums = 1\n" for name in ("taken", "beside")},
    }
    project.write(sources)
    await cleanly(project, "move", file_path="lib", new_path="sums")
    for name in ("lib/doc.go", "lib/lib_test.go"):
        moved = project.root / name.replace("lib", "sums", 1)
        assert moved.read_bytes().decode() == sources[name].replace("lib", "sums")
    for name in ("hides/a.go", "taken/a.go", "beside/a.go"):
        aliased = sources[name].replace('"sample/lib"', 'lib "sample/sums"')
        assert (project.root / name).read_bytes().decode() == aliased
    done = await cleanly(project, "move", file_path="sums", new_path="all-sums")
    assert "keeps its name, `sums`" in done.text
    project.shell("go", "vet", "./...")


@EXTENDED
async def test_gopls(project):
    GO.prepare(project)
    imports = 'import (\n\t"fmt"\n\n\t"sample/lib"\n\t_ "sample/more" // Why.\n)\n'
    main = f"package main\n\n{imports}\nfunc main() {{ fmt.Println(lib.Total(1)) }}\n"
    project.write({"main.go": main, "more/a.go": "package more\n", "more/b.go": "package more\n"})
    await cleanly(project, "move", file_path="lib", new_path="pkg/sums")
    assert text(project, "pkg/sums/lib.go").startswith("package sums\n")
    assert "Println(sums.Total(1))" in text(project, "main.go")
    assert '\t_ "sample/more" // Why.\n\t"sample/pkg/sums"\n' in text(project, "main.go")
    await cleanly(project, "move", file_path="pkg/sums", new_path="lib")
    assert text(project, "main.go") == main
    split = await refused(project, "move", file_path="more/a.go", new_path="lib/a.go")
    assert "another Go package" in split.text
    await cleanly(project, "move", file_path="more/a.go", new_path="more/c.go")
    await cleanly(project, "rename", symbol="Total", new_name="Sum")
    new = "func Loud() string {\n    return strings.ToUpper(strconv.Itoa(1))\n}"
    await change(project, "after", symbol="Sum", content=new)
    assert (await cleanly(project, "fix", file_path="lib/lib.go")).data["fixed"] == 2
    assert 'import (\n\t"strconv"\n\t"strings"\n)' in text(project, "lib/lib.go")
    await change(project, "delete", symbol="Loud")
    await cleanly(project, "fix", file_path="lib/lib.go")
    assert text(project, "lib/lib.go") == GO.others["lib/lib.go"].replace("Total", "Sum")
    assert (await refused(project, "delete", symbol="Sum")).data["refusal"] == "in-use"


@EXTENDED
async def test_rust_analyzer(project):
    RUST.prepare(project)
    sums = RUST.others["src/sums.rs"]
    project.write({"src/sums.rs": f"mod inner;\n{sums}", "src/sums/inner.rs": ""})
    main = f"{RUST.good}#[cfg(windows)]\nfn off(sums: &str) -> usize {{\n    sums.len()\n}}\n"
    project.write({RUST.file: main})
    await cleanly(project, "move", file_path="src/sums.rs", new_path="src/adding.rs")
    assert text(project, RUST.file) == main.replace("sums", "adding", 2)
    assert {"src/adding.rs", "src/adding/inner.rs"} < tree(project).keys()
    far = await refused(project, "move", file_path="src/adding/inner.rs", new_path="src/inner.rs")
    assert "only renames a module within its folder" in far.text
    await cleanly(project, "rename", file_path=RUST.file, symbol="adding", new_name="sums")
    assert text(project, RUST.file) == main and "src/sums/inner.rs" in tree(project)
    await cleanly(project, "rename", symbol="total", new_name="sum")
    new = "pub fn sum(a: i32) -> i32 {\n    HashSet::from([a]).len() as i32\n}"
    assert (await change(project, "replace", symbol="sum", content=new)).data["new_diagnostics"]
    assert (await cleanly(project, "fix", file_path="src/sums.rs")).data["fixed"] == 1
    assert (await refused(project, "delete", symbol="sum")).data["refusal"] == "in-use"
