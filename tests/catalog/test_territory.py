"""Which folders are Deno's, and what is said where a framework's server is not installed."""

import pytest

from lspgate_servers.catalog.records import built_in
from lspgate_servers.catalog.selector import Selector
from support.languages import TS5

NODE = "typescript-language-server"


async def selection_for(project, path):
    call = await project.kernel.enter(project.caller())
    return await Selector().look(call, str(project.root / path))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("deno.json", "deno"),
        ("a/deno.jsonc package.json package-lock.json tsconfig.json", "deno"),
        ("deno.json tsconfig.json", "deno"),
        ("deno.json package.json", "deno"),
        ("deno.json package.json deno.lock tsconfig.json", "deno"),
        ("deno.json package.json tsconfig.json", NODE),
        ("deno.json package.json yarn.lock deno.lock", NODE),
        ("a/deno.json a/package.json pnpm-lock.yaml", NODE),
        ("deno.json a/package.json", NODE),
        ("b/deno.json deno.lock", NODE),
    ],
)
async def test_the_nearest_marker_decides(project, files, expected):
    project.use("base")
    project.write(dict.fromkeys(["a/main.ts", *files.split()], "{}"))
    selection = await selection_for(project, "a/main.ts")
    assert [*(each.record.id for each in selection.launches), *dict(selection.missing)] == [
        expected
    ]
    assert all("server install deno" in why.message for _, why in selection.missing)


async def test_an_import_of_an_unreadable_component_is_unknown_and_no_error(project):
    TS5.prepare(project)
    project.write({"good.ts": TS5.good, "main.ts": 'export { default } from "./App.vue";\n'})
    [plain] = (await selection_for(project, "main.ts")).launches
    assert plain.record == built_in()[NODE]
    project.write({"App.vue": "<template />"})
    result = await project.call("check", paths=["main.ts", "App.vue"])
    assert result.failed and not result.diagnostics
    assert result.text.count("lspgate server install vue-language-server") == 2
    assert (await project.call("check", paths=["good.ts"])).status == "clean"
