"""What the editor is shown, and what the gate is told."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lspgate.api import hookimpl
from lspgate_compositor import publisher
from lspgate_compositor.documents import edited
from lspgate_compositor.shapes import Edit
from support.editor import codes, editing
from support.languages import TY, status
from support.project import PATIENCE, until
from support.scripted import PULL, Scripted, scripted


class Gate:
    def __init__(self, project):
        self.verdicts = []
        project.plugins.append(self)

    @hookimpl
    def lspgate_verdicts(self, verdicts):
        self.verdicts += verdicts

    def of(self, name):
        return [[d.code for d in one.diagnostics] for one in self.verdicts if one.file == name]


def pair(project, second=None, **limits):
    """A primary and a linter for `.my` files."""
    main, lint = Scripted(project, "main"), Scripted(project, "lint", **second or {})
    project.configure(main.record() + lint.record(tier="diagnostics-only"), **limits)
    project.write({"a.my": "fine\nBAD\n"})
    return main, lint


def sources(diagnostics):
    return sorted(found["source"] for found in diagnostics)


async def test_children_that_answer_in_time_make_one_publication(project, monkeypatch):
    monkeypatch.setattr(publisher, "MERGE_SECONDS", PATIENCE)
    pair(project, {"mode": "push"})
    async with editing(project) as editor:
        editor.open("a.my")
        assert sources(await editor.diagnostics("a.my")) == ["lint", "main"]
        editor.change("a.my", "fine\n")
        assert await editor.diagnostics("a.my") == []
        assert [told["version"] for told in editor.publications("a.my")] == [1, 2]
        editor.close("a.my")
        await editor.until(lambda: len(editor.publications("a.my")) == 3)
        assert editor.publications("a.my")[-1] == {"uri": editor.uri("a.my"), "diagnostics": []}


async def test_equal_findings_are_merged_by_value(project):
    span = {end: {"line": 0, "character": 0} for end in ("start", "end")}
    same = {"range": span, "message": "twice", "source": "shared"}
    main, _ = pair(project, {"replies": {PULL: {"items": [same, same]}}})
    main.set(replies={PULL: {"items": [same, {**same, "source": "own"}]}})
    async with editing(project) as editor:
        editor.open("a.my")
        assert sources(await editor.diagnostics("a.my")) == ["own", "shared"]


async def test_a_stalled_child_holds_up_neither_findings_nor_requests(project):
    main, lint = pair(project, {"hold": [PULL]})
    async with editing(project) as editor:
        editor.open("a.my")
        [early] = await editor.until(lambda: editor.publications("a.my"))
        assert sources(early["diagnostics"]) == ["main"] and early["pending"] == ["lint"]
        lint.set(hold=[])
        assert sources(await editor.diagnostics("a.my")) == ["lint", "main"]

        main.set(hold=[PULL])
        checks = len(main.received(PULL))
        editor.change("a.my", "other\n")
        await main.until(PULL, checks + 1)
        hover = await editor.at("textDocument/hover", "a.my", "other")
        assert hover["contents"] == "other\n\n(main)"
        # The slow child's old finding stays up, and so the list names no version.
        await editor.until(lambda: editor.publications("a.my")[-1].get("pending") == ["main"])
        early = editor.publications("a.my")[-1]
        assert sources(early["diagnostics"]) == ["main"] and "version" not in early


@pytest.mark.parametrize(
    ("script", "reason"), [({"crash": [PULL]}, "server-error"), ({"hold": [PULL]}, "no-response")]
)
async def test_a_child_that_fails_is_shown_and_told_as_unknown(project, script, reason):
    gate = Gate(project)
    _, lint = pair(project, answer_seconds=2)
    async with editing(project) as editor:
        editor.open("a.my")
        await editor.diagnostics("a.my", lambda found: codes(found) == ["E1", "E1"])
        lint.set(**script)
        editor.change("a.my", "BAD\n")
        editor.save("a.my")
        assert codes(await editor.diagnostics("a.my")) == ["E1", reason]
        await until(lambda: gate.verdicts and gate.verdicts[-1].gaps)
        assert [gap.reason for gap in gate.verdicts[-1].gaps] == [reason]


async def test_unsaved_buffers_reach_no_other_client_and_not_the_gate(project):
    gate = Gate(project)
    project.write({"lib.py": TY.library, "use.py": TY.caller})
    async with editing(project) as one, editing(project) as other:
        for editor in (one, other):
            editor.open("use.py")
            assert await editor.diagnostics("use.py") == []
        one.open("lib.py", TY.changed_library)
        await one.diagnostics("use.py", lambda found: codes(found) == ["missing-argument"])
        assert (await other.at(PULL, "use.py"))["items"] == []
        assert await status(project, "use.py") == "clean"

        # Saved itself, but its import is not: the gate hears of the disk.
        told = len(gate.of("use.py"))
        one.change("use.py", TY.caller + "\n")
        one.save("use.py")
        await until(lambda: len(gate.of("use.py")) > told)
        assert not any(gate.of("use.py")) and not gate.of("lib.py")

        one.save("lib.py")
        await other.diagnostics("use.py", lambda found: codes(found) == ["missing-argument"])
        await until(lambda: gate.of("use.py")[-1] == ["missing-argument"])


async def test_closing_an_unsaved_buffer_brings_the_disk_back(project):
    scripted(project)
    project.write({"a.my": "use b.my\n", "b.my": "fine\n"})
    async with editing(project) as editor:
        editor.open("b.my", "PRIVATE\n")
        editor.open("a.my")
        await editor.diagnostics("a.my", lambda found: codes(found) == ["E1"])
        editor.close("b.my")
        await editor.diagnostics("a.my", lambda found: found == [])


async def test_a_file_as_people_save_it_counts_as_saved(project):
    gate, name = Gate(project), "my café/a b.py"
    project.write({name: b"\xef\xbb\xbf" + f'"😀"; {TY.bad}'.replace("\n", "\r\n").encode()})
    async with editing(project) as editor:
        editor.open(name, f'"😀"; {TY.bad}')
        [found] = await editor.diagnostics(name)
        assert found["range"]["start"] == {"line": 0, "character": len('"xx"; value: int = ')}
        [verdict] = await until(lambda: gate.verdicts)
    await project.call("LspDiagnostics", file_path=name)
    assert gate.verdicts[-1].digest == verdict.digest
    assert gate.verdicts[-1].diagnostics == verdict.diagnostics


async def test_what_cannot_be_checked_says_so(project):
    missing = Scripted(project).record(command=["no-such-server"])
    project.configure(missing, max_file_bytes=100)
    async with editing(project) as editor:
        expected = {
            "a.my": ("", ["no-server-installed"]),
            "notes.txt": ("", []),
            "big.py": ("#" * 101, ["unreadable"]),
            "../outside.py": ("", ["not-authorized"]),
        }
        for name, (text, shown) in expected.items():
            editor.open(name, text)
            assert codes(await editor.diagnostics(name)) == shown
        refused = await editor.refusal("textDocument/hover", editor.about("big.py", "#"))
        assert refused.reason == "unreadable"
        editor.change("a.my", "word")
        refused = await editor.refusal("textDocument/hover", editor.about("a.my", "word"))
        assert refused.reason == "no-server-installed"


async def test_a_broken_configuration_is_shown_until_it_is_mended(project):
    project.write({"a.py": TY.good})
    async with editing(project) as editor:
        project.write({"lspgate.toml": "nonsense = 1\n"})
        editor.open("a.py")
        assert codes(await editor.diagnostics("a.py")) == ["bad-config"]
        project.write({"lspgate.toml": None})
        await editor.diagnostics("a.py", lambda found: found == [])


PIECES = st.lists(st.sampled_from(["a", "é", "😀", "\n", "\r\n", "\f", "\u2028"]), max_size=12)


@given(PIECES, PIECES, PIECES, PIECES)
def test_a_ranged_change_replaces_exactly_its_range(before, old, new, after):
    def position(pieces):
        *lines, last = "".join(pieces).split("\n")
        return {"line": len(lines), "character": len(last.encode("utf-16-le")) // 2}

    span = {"start": position(before), "end": position(before + old)}
    edit = Edit.model_validate({"range": span, "text": "".join(new)})
    assert edited("".join(before + old + after), [edit]) == "".join(before + new + after)
