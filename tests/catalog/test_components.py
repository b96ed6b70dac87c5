"""Vue, Svelte and Astro components and the scripts around them, against the real servers."""

import os
import random

import pytest

from support.components import DENO, FRAMEWORKS, LABEL

pytestmark = [pytest.mark.extended, pytest.mark.timeout(600)]
each_framework = pytest.mark.parametrize("kind", FRAMEWORKS, ids=lambda kind: kind.name)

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
    for turn in range(int(os.environ.get("EDITS", 40))):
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
