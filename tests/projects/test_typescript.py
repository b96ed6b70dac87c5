"""Searches and verdicts in the layouts of TypeScript projects."""

import json

import pytest

from support.editing import Editor
from support.languages import TS5, TS7, errors
from support.layouts import found, renamed, tsconfig

pytestmark = pytest.mark.parametrize(
    "dialect", [TS7, pytest.param(TS5, marks=pytest.mark.extended)], ids=lambda each: each.server
)

HUB = "export function hub(x: number): void {}\n"
ALIAS = {"paths": {"@/*": ["./src/*"]}}
USER = 'import { hub } from "@/lib";\nexport function onlyTool() { hub(1); }\n'


async def test_a_solution_is_searched_whole(project, dialect):
    dialect.prepare(project)
    parts = [{"path": "./tsconfig.app.json"}, {"path": "./tsconfig.node.json"}]
    project.write(
        {
            "tsconfig.json": f'// Ours\r\n{{"files": [], "references": {json.dumps(parts)},}}',
            "base.json": tsconfig(ALIAS),
            "tsconfig.app.json": '{"extends": "./base", "include": ["src"]}',
            "tsconfig.node.json": '{"extends": ["./base.json"], "include": ["tools/**/*.ts"]}',
            "src/lib.ts": HUB,
            "src/index.ts": 'export { hub } from "./lib";\n',
            "src/app.ts": 'import { hub } from "./index";\nexport const all = { hub };\n',
            "tools/gen.ts": USER,
        }
    )
    symbols = (await project.call("LspWorkspaceSymbol", query="onlyTool")).symbols
    assert [symbol.file for symbol in symbols] == ["tools/gen.ts"]
    await project.call("server.reload")
    assert len(await found(project, "src/lib.ts", "hub")) == 6
    assert await found(project, "src/lib.ts", "hub", "callers") == ["tools/gen.ts:2"]
    assert len(await renamed(project, "src/lib.ts", "hub", "core")) == 4
    assert (project.root / "src/index.ts").read_text() == 'export { core } from "./lib";\n'
    assert "{ hub: core }" in (project.root / "src/app.ts").read_text()


async def test_a_file_in_no_project_never_blocks(project, dialect):
    dialect.prepare(project)
    project.write({"tsconfig.json": tsconfig(ALIAS, files=["src/main.ts"]), "src/lib.ts": HUB})
    project.write({"src/main.ts": 'import "./lib";\n'})
    project.commit()
    editor = Editor(project)
    [error] = errors(await editor.write({"tests/a.test.ts": USER}))
    assert error.code == "2307" and "is in no project" in error.message
    stop = await editor.stop()
    assert stop.data["own"] == stop.data["unchecked"] == []
    assert (await project.call("gate.check")).exit_code == 0

    result = await project.call("LspFindReferences", file_path="src/lib.ts", symbol="hub")
    assert result.reason == "incomplete" and "Not searched: tests/a.test.ts." in result.text
    # It is in the project only by being imported.
    await editor.write({"src/lib.ts": f'{HUB}hub("one");\n'})
    assert [each["file"] for each in (await editor.stop()).data["own"]] == ["src/lib.ts"]


CLIENT = "export class Client {\n  mount(): void {}\n}\n"
MOUNTS = 'import { Client } from "@shop/core";\nnew Client().mount();\n'
OVERRIDES = 'import { Client } from "@shop/core";\nclass Own extends Client {\n  mount() {}\n}\n'


def monorepo(project, entry):
    for name, text in {"core": CLIENT, "react": MOUNTS, "vue": OVERRIDES}.items():
        needs = {} if name == "core" else {"@shop/core": "*"}
        package = {"name": f"@shop/{name}", "types": entry, "dependencies": needs}
        project.write(
            {
                f"packages/{name}/package.json": json.dumps(package),
                f"packages/{name}/tsconfig.json": tsconfig(include=["src"]),
                f"packages/{name}/src/index.ts": text,
            }
        )
    project.write({"tsconfig.json": None, "package.json": '{"workspaces": ["packages/*"]}'})
    project.write({".gitignore": "dist\nnode_modules\n", "node_modules/@shop/.keep": ""})
    (project.root / "node_modules/@shop/core").symlink_to("../../packages/core")
    project.commit()


async def test_a_workspace_is_searched_from_either_end(project, dialect):
    dialect.prepare(project)
    monorepo(project, "src/index.ts")
    core, react, vue = (f"packages/{name}/src/index.ts" for name in ("core", "react", "vue"))
    assert await found(project, vue, "Own.mount", "callers") == [f"{react}:2"]
    await project.call("server.reload")
    assert await found(project, core, "Client.mount", "callers") == [f"{react}:2"]
    await project.call("server.reload")
    assert await renamed(project, vue, "Own.mount", "attach") == [core, react, vue]


async def test_packages_that_import_each_others_build(project, dialect):
    dialect.prepare(project)
    monorepo(project, "dist/index.d.ts")
    core, react = (f"packages/{name}/src/index.ts" for name in ("core", "react"))
    result = await project.call("LspFindReferences", file_path=core, symbol="Client.mount")
    assert result.reason == "incomplete" and react in result.text and "build" in result.text

    built = "export declare class Client {\n  mount(): void;\n}\n"
    project.write({"packages/core/dist/index.d.ts": built})
    assert await found(project, core, "Client.mount", "callers") == [f"{react}:2"]
    assert await found(project, react, "mount") == await found(project, core, "mount")
