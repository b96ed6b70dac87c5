"""Vue, Svelte and Astro components and the scripts around them, against the real servers."""

import os
import random

import pytest

from changes.scenes import assert_caught, assert_harmless
from support.agents import Player
from support.components import DENO, FRAMEWORKS, LABEL, SVELTE, VUE, link_packages
from support.layouts import found, renamed, roots, tsconfig

pytestmark = [pytest.mark.extended, pytest.mark.timeout(600)]
each_framework = pytest.mark.parametrize("kind", FRAMEWORKS, ids=lambda kind: kind.name)

EDITS = 60
LABEL_OF_TEXT = LABEL.replace("n: number", "n: string")


async def errors(project, *paths):
    result = await project.call("check", paths=list(paths))
    assert not result.failed, result.text
    return sorted(f"{d.file}:{d.line}" for d in result.diagnostics if d.severity == "error")


@each_framework
async def test_a_check_equals_the_frameworks_own(project, kind):
    kind.prepare(project, "web")
    card, page = kind.file("Card"), kind.file("Page")
    assert (await project.call("check", paths=["src"])).status == "clean"
    project.write({card: kind.card.replace("count: number", "count: string")})
    expected = sorted([f"{card}:4", f"{card}:6", f"{page}:4", "src/main.ts:2"])
    assert await errors(project, "src") == kind.own_errors(project) == expected
    project.write({card: kind.card, page: kind.bad_markup})
    assert set(await errors(project, "src")) == {f"{page}:2"}


@pytest.mark.parametrize("kind", [*FRAMEWORKS, DENO], ids=lambda kind: kind.name)
async def test_verdicts_follow_the_disk_in_both_directions(project, kind):
    kind.prepare(project, "web", "deno")
    card, page, chance = kind.file("Card"), kind.file("Page"), random.Random(1)
    texts = {
        card: {"good": kind.card, "other": kind.card.replace(": number", ": string"), "gone": None},
        "src/fmt.ts": {"good": LABEL, "other": LABEL_OF_TEXT, "gone": None},
    }
    state = dict.fromkeys(texts, "good")
    for turn in range(EDITS):
        name = chance.choice(list(texts))
        if state[name] != "gone" and chance.random() < 0.3:  # As git replaces a file.
            project.write({name: None})
            await (await project.kernel.enter(project.caller())).journal()
        others = [key for key in texts[name] if key != state[name]]
        state[name] = chance.choices(others, [1 if key == "gone" else 8 for key in others])[0]
        if state[name] == "gone":
            (project.root / name).unlink(missing_ok=True)
        else:
            project.write({name: texts[name][state[name]]})
            if chance.random() < 0.5:
                os.utime(project.root / name, (1, 1))
        expected = {
            page: {"good": [], "other": [4], "gone": [2]}[state[card]],
            "src/main.ts": {"good": [], "other": [2], "gone": [1]}[state[card]],
        }
        if state[card] != "gone":
            mismatch = [] if state[card] == state["src/fmt.ts"] else [4, 6]
            expected[card] = [2] if state["src/fmt.ts"] == "gone" else mismatch
        if state["src/fmt.ts"] != "gone":
            expected["src/fmt.ts"] = []
        # Only some, because servers treat a file differently once it has been open.
        for path in chance.sample(sorted(expected), 2):
            lines = [f"{path}:{line}" for line in expected[path]]
            assert await errors(project, path) == lines, (turn, state)


@each_framework
async def test_an_agent_hears_what_it_broke_in_either_direction(project, kind):
    kind.prepare(project, "web")
    card, page = kind.file("Card"), kind.file("Page")
    # An older error, which needs a baseline to be told from the new ones.
    project.write({"src/main.ts": kind.main + 'export const old: number = "";\n'})
    project.commit()
    agent = Player(project)
    await assert_caught(agent, {"src/fmt.ts": LABEL_OF_TEXT}, f"{card}:4", f"{card}:6")
    change = {card: kind.card.replace("count: number", "count: string")}
    await assert_caught(agent, change, f"{page}:4", "src/main.ts:2")


@each_framework
async def test_searches_cross_between_scripts_and_components(project, kind):
    kind.prepare(project, "web")
    card, page = kind.file("Card"), kind.file("Page")
    uses = [f"{card}:2", f"{card}:4", f"{card}:6", "src/fmt.ts:1"]
    assert await found(project, "src/fmt.ts", "label") == uses
    assert await found(project, card, "label") == uses
    assert await found(project, "src/fmt.ts", "label", "callers") == uses[1:3]
    at = {"file_path": card, "symbol": "label", "line": 6}
    [declared] = (await project.call("LspGoToDefinition", **at)).locations
    assert declared.file == "src/fmt.ts"
    assert "(n: number): string" in (await project.call("LspHover", **at)).text
    assert " title" in (await project.call("LspDocumentSymbol", file_path=card)).text
    assert await renamed(project, "src/fmt.ts", "label", "caption") == [card, "src/fmt.ts"]
    assert await renamed(project, card, "caption", "heading") == [card, "src/fmt.ts"]
    assert page in await renamed(project, card, "count", "amount")
    assert await errors(project, "src") == kind.own_errors(project)


async def test_a_rename_spells_out_a_short_attribute(project):
    SVELTE.prepare(project, "web")
    script = '<script lang="ts">\nimport Card from "./Card.svelte";\nimport { count } from "./n";\n'
    page = script + "const all = {count};\n</script>\n<Card {count} />\n<b class:count>{all}</b>\n"
    project.write({"src/n.ts": "export const count = 1;\n", "src/Page.svelte": page})

    assert await renamed(project, "src/n.ts", "count", "n") == ["src/Page.svelte", "src/n.ts"]

    text = (project.root / "src/Page.svelte").read_text()
    assert "{count: n};\n</script>\n<Card count={n} />\n<b class:count={n}>" in text


@each_framework
@pytest.mark.parametrize("lack", ["server", "typescript7"])
async def test_what_only_a_missing_plugin_causes_never_blocks(project, kind, lack):
    kind.prepare(project, *["web"] * (lack != "server"))
    mend = f"lspgate server install {kind.server}"
    if lack == "typescript7":
        link_packages(project.root, "typescript", group=lack)
        mend = 'npm install "typescript@<7"'
    project.write({"src/main.ts": None})
    project.commit()
    agent = Player(project)
    assert "2307" not in (await agent.write({"src/main.ts": kind.main})).text
    stop = await agent.stop()
    assert not stop.denied and mend in stop.notice, stop
    for path in ("src/main.ts", kind.file("Card")):
        result = await project.call("check", paths=[path])
        assert result.failed and not result.diagnostics and mend in result.text, result.text
    await agent.write({"src/plain.ts": 'export const wrong: number = "";\n'})
    assert (await agent.stop()).denied


async def test_each_package_of_a_monorepo_has_its_own_framework(project):
    root = project.root
    for kind in FRAMEWORKS:
        project.root = root / kind.name
        kind.prepare(project, "web")
        card = kind.card.replace("./fmt", "../../lib/fmt")
        project.write({"src/fmt.ts": None, kind.file("Card"): card})
    project.root = root
    project.write({"lib/fmt.ts": LABEL, "lib/tsconfig.json": tsconfig(), "package-lock.json": "{}"})
    project.commit()
    assert not await errors(project, ".")
    cards = sorted(f"{kind.name}/{kind.file('Card')}" for kind in FRAMEWORKS)
    assert await renamed(project, "lib/fmt.ts", "label", "caption") == sorted(
        [*cards, "lib/fmt.ts"]
    )
    assert not await errors(project, ".")
    project.write({"lib/fmt.ts": LABEL_OF_TEXT.replace("label", "caption")})
    assert await errors(project, ".") == [f"{card}:{line}" for card in cards for line in (4, 6)]


async def test_sveltekit_is_judged_by_what_it_generated_and_left_as_it_is(project):
    SVELTE.prepare(project, "web")
    link_packages(project.root, "vite", "@sveltejs/kit", "@sveltejs/vite-plugin-svelte")
    page = '<script lang="ts">let { data } = $props();</script>\n{data.n.toFixed()}\n'
    plugin = 'import { sveltekit } from "@sveltejs/kit/vite";\n'
    project.write(
        {
            ".gitignore": "node_modules\n.svelte-kit\n",
            "tsconfig.json": '{"extends": "./.svelte-kit/tsconfig.json"}',
            "vite.config.js": plugin + "export default { plugins: [sveltekit()] };\n",
            "svelte.config.js": "export default {};\n",
            "src/app.html": "%sveltekit.head% %sveltekit.body%",
            "src/routes/+page.ts": "export const load = () => ({ n: 1 });\n",
            "src/routes/+page.svelte": page,
        }
    )
    project.commit()
    unsynced = await project.call("check", paths=["src/routes/+page.svelte"])
    assert unsynced.failed and ".svelte-kit/tsconfig.json" in unsynced.text
    project.shell("svelte-kit", "sync")
    generated = project.root / ".svelte-kit/tsconfig.json"
    written = generated.stat().st_mtime_ns
    assert not await errors(project, "src")
    agent, change = Player(project), 'export const load = () => ({ n: "1" });\n'
    await assert_caught(agent, {"src/routes/+page.ts": change}, "src/routes/+page.svelte:2")
    project.write({"src/routes/new/+page.ts": 'export type { PageLoad } from "./$types";\n'})
    assert "svelte-kit sync" in (await project.call("check", paths=["src/routes/new"])).text
    assert generated.stat().st_mtime_ns == written


async def test_styles_are_no_business_of_the_vue_server(project):
    VUE.prepare(project, "web")
    style = "<style>\n.empty {}\n.a { @apply p-2; colr: red }\n</style>\n"
    project.write({VUE.file("Card"): VUE.card + style})
    assert (await project.call("check", paths=["src"])).status == "clean"
    project.write({VUE.file("Card"): VUE.card.replace("const title =", "const title = =")})
    assert set(await errors(project, VUE.file("Card"))) >= {"src/Card.vue:4"}
    result = await project.call("check", paths=[VUE.file("Card")])
    assert len({(d.line, d.character, d.code) for d in result.diagnostics}) == len(
        result.diagnostics
    )


async def test_a_search_follows_an_automatic_import(project):
    VUE.prepare(project, "web")
    declared = "declare global {\n  const label: typeof import('./fmt')['label']\n}\nexport {}\n"
    card = VUE.card.replace('import { label } from "./fmt";', "").replace("label(count)", "title")
    project.write({"src/auto-imports.d.ts": declared, "src/Card.vue": card})
    for start in ("src/fmt.ts", "src/Card.vue"):
        assert {"src/Card.vue:4", "src/fmt.ts:1"} <= set(await found(project, start, "label"))


async def test_deno_among_node(project):
    DENO.prepare(project, "deno")
    member = '{"name": "@shop/tax", "exports": "./rate.ts"}'
    project.write(
        {
            "deno.json": None,
            "deno.jsonc": '// Two members.\n{"workspace": ["tax"], "exclude": ["old"], '
            '"imports": {"@/": "./src/", "text": "./src/fmt.ts"}}',
            "tax/deno.json": member,
            "tax/rate.ts": "export const rate = 1;\n",
            "src/pay.ts": 'import { rate } from "@shop/tax";\nrate.toFixed();\n',
            "site/package.json": "{}",
            "site/tsconfig.json": tsconfig(),
            "site/a.ts": "export const args = Deno.args;\n",
        }
    )
    project.commit()
    assert await errors(project, ".") == ["site/a.ts:1"]
    assert roots(project) == ["/", "/"]
    uses = ["src/pay.ts:1", "src/pay.ts:2", "tax/rate.ts:1"]
    assert await found(project, "tax/rate.ts", "rate") == uses
    assert project.git("status", "--porcelain") == ""
    agent = Player(project)
    await assert_harmless(agent, {"src/more.ts": "console.log(Deno.pid);\n"})
    await assert_caught(agent, {"tax/rate.ts": 'export const rate = "";\n'}, "src/pay.ts:2")
    assert DENO.own_errors(project) == ["src/pay.ts:2"]

    project.write({"src/j.ts": 'import j from "./j.json" with { type: "json" };\nj.a;\n'})
    assert await errors(project, "src/j.ts") == ["src/j.ts:1"]
    project.write({"src/j.json": '{"a": 1}'})
    assert not await errors(project, "src/j.ts")
    project.write({"old/a.ts": "1 = 2;\n", "src/far.ts": 'export * from "jsr:@shop/other@1";\n'})
    for path, cause in {"old/a.ts": "`exclude`", "src/far.ts": "deno cache"}.items():
        result = await project.call("check", paths=[path])
        assert result.failed and cause in result.text, result.text


async def test_deno_judges_the_new_texts_of_files_that_changed_together(project):
    """While it is busy with the others, a question can overtake the changes sent before it."""
    DENO.prepare(project, "deno")
    paths = [f"use{n}.ts" for n in range(130)]
    for turn, kind in enumerate(["number", "string"] * 2):
        user = f'import {{ one }} from "./lib.ts";\nexport const n: {kind} = one;\n'
        project.write({"lib.ts": "export const one = 1;\n", **dict.fromkeys(paths, user)})
        expected = sorted(f"{path}:2" for path in paths[:16] if kind == "string")
        assert await errors(project, *paths[:16]) == expected, turn
    renamed = await project.call("LspEdit", kind="rename", symbol="one", new_name="unit")
    assert "No new error or warning in 131 files" in renamed.text, renamed.text
