"""`export lsif` on a server that hangs, rejects, or answers in odd shapes."""

import asyncio

import pytest

from exports.dumps import dump_of, span
from support.scripted import scripted

DEFINITION, OUTLINE = "textDocument/definition", "textDocument/documentSymbol"
OFFERS = {"definitionProvider": True, "documentSymbolProvider": True}


def place(project, *numbers):
    start, end = ({"line": line, "character": at} for line, at in (numbers[:2], numbers[2:]))
    return {"uri": (project.root / "a.my").as_uri(), "range": {"start": start, "end": end}}


def symbol(project, name, kind, *numbers):
    return {"name": name, "kind": kind, "location": place(project, *numbers)}


async def test_whole_declarations_and_crossing_ranges_still_make_a_valid_dump(project):
    project.write({"a.my": "class Cart\n  def total\nend\nother words\n"})
    outline = [symbol(project, "total", 6, 1, 2, 1, 11), symbol(project, "Cart", 5, 0, 0, 2, 3)]
    spans = [(0, 0, 2, 3), (1, 2, 3, 5), (3, 1, 3, 8), (3, 0, 3, 8), (3, 6, 3, 7), (0, 0, 0, 0)]
    replies = {OUTLINE: outline, DEFINITION: [place(project, *each) for each in spans]}
    scripted(project, capabilities=OFFERS, replies=replies)
    _, dump = await dump_of(project)
    assert ("a.my", (0, 0, 2, 3)) in dump.places(dump.at("a.my", 3, 0), "definition")
    [cart] = dump.about("a.my", "documentSymbol")
    assert [child["name"] for child in cart["children"]] == ["total"]
    assert span(dump.at("a.my", 1, 6)["tag"]["fullRange"]) == (1, 2, 1, 11)


@pytest.mark.parametrize(
    "script",
    [{"reject": {DEFINITION: -32603}}, {"replies": {DEFINITION: [{"uri": 7}]}}],
    ids=["rejects", "malformed"],
)
async def test_a_file_without_usable_answers_is_not_called_indexed(project, script):
    project.write({"a.my": "class Cart\n", "b.py": "x = 1\n"})
    replies = {OUTLINE: [symbol(project, "Cart", 5, 0, 0, 0, 10)], **script.get("replies", {})}
    scripted(project, capabilities=OFFERS, **script | {"replies": replies})
    result, dump = await dump_of(project)
    assert (result.reason, set(dump.ranges)) == ("incomplete", {"b.py"})
    assert "a.my: not indexed (server-error)" in result.text


async def test_a_hung_server_is_given_up_after_three_files(project):
    project.write({f"{name}.my": "word\n" for name in "abcdef"})
    server = scripted(project, capabilities=OFFERS, hold=[OUTLINE])
    for name in "abcdef":
        await project.call("LspDiagnostics", file_path=f"{name}.my")
    result = await project.call("export.lsif", project.caller(timeout=0.3), output="dump")
    assert result.reason == "no-response" and not (project.root / "dump").exists()
    await server.until(OUTLINE)
    assert len(server.received(OUTLINE)) <= 3


async def test_a_file_that_changes_meanwhile_is_left_out(project):
    project.write({"a.my": "word\n", "b.my": "word\n"})
    replies = {OUTLINE: [], DEFINITION: None}
    server = scripted(project, capabilities=OFFERS, replies=replies, hold=[DEFINITION])
    export = asyncio.create_task(dump_of(project))
    await server.until(DEFINITION)
    project.write({"a.my": "\nword\n"})
    server.set(hold=[])
    result, _ = await export
    assert [(skip["file"], skip["reason"]) for skip in result.data["skipped"]] == [
        ("a.my", "incomplete")
    ]
    assert (result.data["documents"], result.exit_code) == (1, 2)
