"""Trying a text before saving it."""

import random

import pytest

from catalog.test_compiled import hide_rusts_library
from lspgate.api import changes_of, hookimpl
from support.languages import PYRIGHT, TS5, TS7, TY, status
from support.verified import GO, RUST


def _modules(suffix, use, function, wrong):
    """Each file's possible texts. `lib` is used by `main`, and `extra` may be there or not."""
    lib = [function.format(name, kind) for name in ("total", "sum") for kind in wrong]
    return {
        f"lib{suffix}": lib,
        f"extra{suffix}": [None, lib[0], lib[1], use.format("lib", "'x'")],
        f"main{suffix}": [use.format(m, v) for m in ("lib", "extra") for v in ("1", "'x'")],
    }


PYTHON = _modules(
    ".py",
    "from {} import total\n\ntotal({})\n",
    "def {}(a: {}) -> int:\n    return a\n",
    ("int", "str"),
)
TYPESCRIPT = _modules(
    ".ts",
    'import {{ total }} from "./{}";\n\ntotal({});\n',
    "export function {}(a: {}): number {{\n  return a;\n}}\n",
    ("number", "string"),
)
GOLANG = {
    "lib/lib.go": [
        f"package lib\n\nfunc {name}(a {kind}) int {{ return a }}\n"
        for name in ("Total", "Sum")
        for kind in ("int", "string")
    ],
    "lib/extra.go": [None, "package lib\n\nvar X = Total(1)\n", "package lib\n\nvar Y = Sum(1)\n"],
}
RUSTLANG = {
    "src/sums.rs": [
        f"pub fn {name}(a: {kind}) -> i32 {{\n    a\n}}\n"
        for name in ("total", "sum")
        for kind in ("i32", "bool")
    ]
}
SLOW = pytest.mark.extended


@pytest.mark.parametrize(
    ("sample", "texts", "steps"),
    [
        pytest.param(TY, PYTHON, 12, id="ty"),
        pytest.param(TS7, TYPESCRIPT, 12, id="typescript-7", marks=SLOW),
        pytest.param(PYRIGHT, PYTHON, 12, id="pyright", marks=SLOW),
        pytest.param(TS5, TYPESCRIPT, 12, id="typescript-5", marks=SLOW),
        pytest.param(GO, GOLANG, 8, id="go", marks=SLOW),
        pytest.param(RUST, RUSTLANG, 4, id="rust", marks=SLOW),
    ],
)
async def test_a_what_if_equals_making_the_edit(project, sample, texts, steps):
    sample.prepare(project)
    hide_rusts_library(project)
    state = {name: own[0] for name, own in texts.items()}
    project.write({name: text for name, text in state.items() if text})
    dice, brought = random.Random(3), 0

    def summary(report):
        assert not any(verdict.gaps for verdict in report.verdicts)
        assert all(found.is_sure for found in report.new)
        found = {verdict.file: verdict.diagnostics for verdict in report.verdicts}
        return found, {found.diagnostic for found in report.new}

    for _ in range(steps):
        names = dice.sample(sorted(texts), dice.randint(1, min(2, len(texts))))
        edit = {name: dice.choice([t for t in texts[name] if t != state[name]]) for name in names}
        checked = await project.call("check", paths=["."])
        call = await project.kernel.enter(project.caller())
        changes = changes_of(call)
        before = await changes.snapshot(call)
        files = {call.locate(name): text and text.encode() for name, text in edit.items()}
        foreseen = summary(await changes.what_if(call, files))
        assert await changes.snapshot(call.renewed()) == before
        assert await project.call("check", paths=["."]) == checked
        project.write(edit)
        state |= edit
        assert foreseen == summary(await changes.judge(call.renewed(), before)), edit
        brought += bool(foreseen[1])
    assert brought


async def test_the_answer_and_that_nobody_else_hears_it(project):
    heard = []

    class Listener:
        @hookimpl
        def lspgate_verdicts(self, verdicts):
            heard.extend(verdicts)

    project.plugins.append(Listener())
    files = {"lib.py": TY.library, "main.py": TY.caller + TY.bad, ".gitignore": "made.py\n"}
    project.write({**files, "made.py": ""})
    project.commit()

    async def tried(name, content):
        return await project.call("LspDiagnostics", file_path=name, content=content)

    broken = await tried("lib.py", TY.changed_library)
    assert (broken.status, broken.exit_code) == ("problems", 1)
    assert [(d["file"], d["line"]) for d in broken.data["new_diagnostics"]] == [("main.py", 3)]
    assert "would bring 1 new error." in broken.text
    same = await tried("main.py", files["main.py"])
    assert (same.status, same.data["new_diagnostics"]) == ("problems", [])
    assert "keeps 1 older problem" in same.text
    mended = await tried("main.py", "\ufeff" + TY.caller.replace("\n", "\r\n"))
    assert (mended.status, mended.data["fixed"]) == ("clean", 1)
    fresh = await tried("new/one.py", "from lib import total\n\ntotal()\n")
    assert [(d["file"], d["line"]) for d in fresh.data["new_diagnostics"]] == [("new/one.py", 3)]
    assert (await tried("lib.py", "# \ud800")).data["new_diagnostics"]

    for name, content, reason in [
        ("made.py", "x = 1\n", "incomplete"),
        ("site-packages/new.py", TY.bad, "incomplete"),
        ("notes.unknown", "", "not-a-known-language"),
        (".", "", "unreadable"),
        ("lib.py", "\0", "unreadable"),
        (None, "", "bad-request"),
    ]:
        assert (await tried(name, content)).reason == reason, name
    assert not heard and not project.git("status", "--porcelain")
    assert await status(project, "lib.py") == "clean"


async def test_diagnostics_of_a_folder_and_of_what_changed(project):
    project.write({"old/a.py": TY.bad, "new/b.py": TY.good})
    assert (await project.call("LspDiagnostics")).reason == "unreadable"
    project.commit()
    project.write({"new/b.py": TY.bad})
    for params, files in [({}, ["new/b.py"]), ({"file_path": "old"}, ["old/a.py"])]:
        result = await project.call("LspDiagnostics", **params)
        assert [found.file for found in result.diagnostics] == files
