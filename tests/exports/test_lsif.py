"""`export lsif` on real language servers."""

import json
import random
import shutil

import pytest

from exports.dumps import Dump, dump_of, rejected, span
from support.languages import PYRIGHT, TS5, TS7, TY, for_dialects
from support.toolchain import copy_rich

SHAPES = '''import json


class Shape:
    """Anything with an area."""

    def area(self) -> int:
        return 0


class Square(Shape):
    def __init__(self, side: int) -> None:
        self.side = side

    def area(self) -> int:
        return self.side * self.side


def show(shape: Shape) -> str:
    text = json.dumps(shape.area(), indent=1)
    return text
'''
MAIN = """from shapes import Square, show as tell

box = Square(2)
print("😀", tell(box))
wrong: int = "Square"
"""


def moniker(dump, vertex):
    found = dump.follow(vertex, "next", "moniker")
    package = found and (dump.follow(found, "packageInformation") or {})
    told = ("manager", "name", "version")
    return found and (found["kind"], found["identifier"], *map(package.get, told))


@for_dialects(TY, PYRIGHT)
async def test_a_python_dump_answers_like_an_editor(project, dialect):
    dialect.prepare(project)
    project.write({"shapes.py": SHAPES, "main.py": MAIN, "notes.txt": "Square"})
    result, dump = await dump_of(project)
    assert (result.status, result.data["documents"], result.data["skipped"]) == ("ok", 2, [])

    square, defined = dump.at("main.py", 2, 6), dump.at("shapes.py", 10, 6)
    assert square["tag"] == {"type": "reference", "text": "Square"}
    assert (defined["tag"]["type"], defined["tag"]["kind"]) == ("definition", 5)
    assert span(defined["tag"]["fullRange"])[::2] == (10, 15)
    assert ("shapes.py", span(defined)) in dump.places(square, "definition")
    assert ("shapes.py", 10) in dump.lines(square, "declaration")
    assert dump.lines(defined, "references", "references") == {("main.py", 0), ("main.py", 2)}
    assert dump.lines(square, "references", "definitions") == {("shapes.py", 10)}
    assert dump.lines(dump.at("main.py", 2, 0), "typeDefinition") == {("shapes.py", 10)}
    hover = dump.follow(dump.at("shapes.py", 18, 16), "next", "textDocument/hover")
    assert "Anything with an area" in json.dumps(hover)
    # An alias, after a character that takes two UTF-16 units.
    assert span(dump.at("main.py", 3, 12)) == (3, 12, 3, 16)
    assert ("main.py", 3) in dump.lines(dump.at("shapes.py", 18, 4), "references")

    own = ("pip", "sample", "1")
    assert moniker(dump, square) == moniker(dump, defined) == ("export", "shapes:Square", *own)
    assert moniker(dump, dump.at("shapes.py", 14, 8)) == ("export", "shapes:Square.area", *own)
    assert moniker(dump, dump.at("shapes.py", 19, 4)) is None  # A local.
    dumps = moniker(dump, dump.at("shapes.py", 19, 16))
    assert dumps == ("import", "json:dumps", "python", "stdlib", None)

    outline = dump.about("shapes.py", "documentSymbol")
    assert [symbol["name"] for symbol in outline] == ["Shape", "Square", "show"]
    [error] = [found for found in dump.about("main.py", "diagnostic") if found["severity"] == 1]
    assert span(error["range"]) == (4, 13, 4, 21)
    [offers] = dump.all("capabilities")
    assert offers["foldingRangeProvider"] == bool(dump.about("shapes.py", "foldingRange"))
    if dialect is TY:
        assert offers["foldingRangeProvider"]
        assert ("shapes.py", 14) in dump.lines(dump.at("shapes.py", 6, 8), "implementation")


@for_dialects(TS5, TS7)
async def test_a_typescript_dump_with_a_dependency(project, dialect):
    dialect.prepare(project)
    project.write(
        {
            "package.json": '{"name": "app", "version": "2.0.0"}',
            "node_modules/@kit/pad/package.json": '{"name": "@kit/pad", "version": "1.2.3"}',
            "node_modules/@kit/pad/index.d.ts": "export declare function pad(n: number): string;\n",
            "src/shape.ts": "export interface Shape {\n  area(): number;\n}\n",
            "src/main.ts": 'import { pad } from "@kit/pad";\nimport { Shape } from "./shape";\n'
            "export class Dot implements Shape {\n  area() {\n    return pad(1).length;\n  }\n}\n",
        }
    )
    _, dump = await dump_of(project)
    assert set(dump.ranges) == {"src/main.ts", "src/shape.ts"}
    shape = dump.at("src/main.ts", 2, 28)
    assert dump.places(shape, "definition") == {("src/shape.ts", (0, 17, 0, 22))}
    assert ("src/main.ts", 2) in dump.lines(shape, "implementation")
    assert moniker(dump, shape) == ("export", "app/shape:Shape", "npm", "app", "2.0.0")
    pad = moniker(dump, dump.at("src/main.ts", 4, 11))
    assert pad == ("import", "@kit/pad/index:pad", "npm", "@kit/pad", "1.2.3")
    # `return` leads to its function, but is no reference to it.
    assert ("src/main.ts", 4) not in dump.lines(dump.at("src/main.ts", 3, 2), "references")


@pytest.mark.extended
async def test_a_go_dump_with_links_from_a_server_that_rejects_keywords(project):
    project.use("go")
    project.write(
        {
            "go.mod": "module example.invalid/app\n\ngo 1.21\n",
            "main.go": 'package main\n\nimport "errors"\n\n// Fail always does.\n'
            'func Fail() error { return errors.New("no") }\n\nfunc main() { _ = Fail() }\n',
        }
    )
    result, dump = await dump_of(project)
    assert result.status == "ok", result.text
    fail = dump.at("main.go", 7, 18)
    assert dump.places(fail, "definition") == {("main.go", (5, 5, 5, 9))}
    assert moniker(dump, fail)[2:] == ("gomod", "example.invalid/app", None)
    [link] = dump.about("main.go", "documentLink")
    assert "/errors" in link["target"]


async def check_against_the_live_server(project):
    result, dump = await dump_of(project)
    assert result.data["skipped"] == []
    assert result.data["documents"] == len(list(project.root.rglob("*.py")))
    call = await project.kernel.enter(project.caller())
    [servers] = project.kernel.collect("lspgate_language_servers")
    names = [(file, v) for file, own in dump.ranges.items() for v in own.values() if "tag" in v]
    inside = 0
    for file, vertex in random.Random(8).sample(names, len(names)):
        # From the name's last character, where the export asked at its first.
        position = {**vertex["end"], "character": vertex["end"]["character"] - 1}
        path, method = call.locate(file), "textDocument/definition"
        live = set()
        for link in await servers.request(call, path, method, {"position": position}) or ():
            shown = call.show(call.place.rules.from_uri(link["targetUri"]))
            if not shown.startswith("/"):
                live.add((shown, span(link["targetSelectionRange"])))
        assert dump.places(vertex, "definition") == live, (file, vertex)
        if (inside := inside + bool(live)) == 200:
            return
    raise AssertionError("there were not 200 definitions to compare")


async def test_a_part_of_rich_equals_the_live_server(project):
    copy_rich(project.home)
    (project.root / "rich").mkdir()
    for name in ("__init__", "cells", "color", "color_triplet", "segment", "style", "text"):
        shutil.copy(project.home / f"rich/{name}.py", project.root / "rich")
    await check_against_the_live_server(project)


@pytest.mark.extended
@pytest.mark.timeout(900)
async def test_all_of_rich_equals_the_live_server(project):
    copy_rich(project.root)
    await check_against_the_live_server(project)


async def test_the_checks_on_a_dump_can_fail(project):
    project.write({"shapes.py": SHAPES})
    lines = (await project.call("export.lsif")).text.splitlines()
    Dump(lines)
    item = next(n for n, line in enumerate(lines) if '"label":"item"' in line)
    with pytest.raises(AssertionError):
        Dump([*lines[:5], lines[item], *lines[5:item], *lines[item + 1 :]])
    lines[item] = lines[item].replace('"shard"', '"document"')
    (project.home / "old.lsif").write_text("\n".join(lines))
    assert rejected(project.home / "old.lsif") == [lines[item]]


@for_dialects(TY, PYRIGHT)
async def test_files_as_people_save_them_give_the_same_dump(project, dialect):
    dialect.prepare(project)
    files = {"z.py": "n = 1\ndef f(): return n\n", "a é#.py": "from z import f, n\nf(), n\n"}
    answers = []
    for saved in (lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text):
        project.write({name: saved(text) for name, text in files.items()})
        _, dump = await dump_of(project)
        answers.append([dump.places(dump.at("a é#.py", 1, at), "references") for at in (0, 5)])
    assert answers[0] == answers[1]
    assert ("z.py", (0, 0, 0, 1)) in answers[0][1] and len(answers[0][1]) == 4


async def test_it_says_which_files_it_could_not_index(project):
    project.write({"a.py": "x = 1\n", "wide.py": "x = 1".encode("utf-16"), "web.ts": "let y;\n"})
    project.write({"vendor/b.py": "y = 2\n", "lspgate.toml": '[law]\nexclude = ["vendor/**"]\n'})
    result, dump = await dump_of(project)
    reasons = {skip["file"]: skip["reason"] for skip in result.data["skipped"]}
    assert reasons == {"wide.py": "unreadable", "web.ts": "no-server-installed"}
    assert "web.ts: not indexed (no-server-installed)" in result.text and result.exit_code == 0
    assert set(dump.ranges) == {"a.py"}
    told = [found["message"] for v in dump.all("diagnosticResult") for found in v["result"]]
    assert sorted(message.split(":")[0] for message in told) == ["web.ts", "wide.py"]


async def test_a_missing_linter_costs_only_its_diagnostics(project):
    project.configure(
        '[[server]]\nid = "lint"\ncommand = ["no-such-linter"]\nextensions = [".py"]\n'
        'language = "python"\ntier = "diagnostics-only"\n'
    )
    project.write({"a.py": "x = 1\n"})
    result, dump = await dump_of(project)
    assert dump.lines(dump.at("a.py", 0, 0), "definition") == {("a.py", 0)}
    assert "a.py: its diagnostics may be missing (no-server-installed)" in result.text


async def test_a_failing_server_makes_the_export_incomplete_or_fails_it(project):
    project.configure(
        '[[server]]\nid = "dead"\ncommand = ["false"]\nextensions = [".my"]\nlanguage = "my"\n'
    )
    project.write({"a.py": "x = 1\n", **{f"lost/{n}.my": "x\n" for n in range(6)}})
    result, dump = await dump_of(project)
    assert (result.reason, result.exit_code, set(dump.ranges)) == ("incomplete", 2, {"a.py"})
    assert [skip["reason"] for skip in result.data["skipped"]] == ["server-error"] * 6
    target = project.home / "dump.lsif"
    before = target.read_bytes(), sorted(project.home.iterdir())
    result = await project.call("export.lsif", projectRoot="lost", output=str(target))
    assert result.reason == "server-error" and "No file in lost was indexed" in result.text
    assert before == (target.read_bytes(), sorted(project.home.iterdir()))


@pytest.mark.parametrize(
    ("root", "reason"),
    [("notes/a.txt", "unreadable"), ("notes", "not-a-known-language"), ("..", "not-authorized")],
)
async def test_a_root_with_nothing_to_index(project, root, reason):
    project.write({"notes/a.txt": "text"})
    assert (await project.call("export.lsif", projectRoot=root)).reason == reason


async def test_the_method_takes_its_own_spellings_and_adds_conformance_nodes(project):
    project.write({"shapes.py": SHAPES, "main.py": MAIN})
    plain = await project.call("export.lsif", projectRoot=str(project.root), outputFormat="json")
    assert not [element for element in json.loads(plain.text) if "lsp-max" in element["label"]]

    _, dump = await dump_of(project, includeConformanceNodes=True)
    [node], [finding] = dump.all("$lsp-max/conformanceNode"), dump.all("$lsp-max/diagnosticNode")
    assert node["refused"] == ["Type"] and 0 < node["score"] < 1 and not node["strict_mode"]
    [edge] = dump.edges[node["id"]]["$lsp-max/conformanceEdge"]
    assert edge["document_uris"] == [dump.vertices[id]["uri"] for id in edge["inVs"]]
    assert set(map(dump.file, edge["inVs"])) == {"main.py", "shapes.py"}
    assert dump.follow(node, "$lsp-max/receiptEdge")["receipt_id"] == node["receipt_id"]
    assert (finding["file"], finding["line"]) == ("main.py", 5)


async def test_the_virtual_document_tells_of_the_last_dump(project):
    project.write({"shapes.py": SHAPES, "main.py": MAIN})
    before = await project.call("snapshot.show", uri="lsif://workspace")
    assert "python: 2 files" in before.text and "lspgate export lsif" in before.text
    await project.call("export.lsif")
    after = await project.call("snapshot.show", uri="lsif://workspace")
    assert "2 documents (python)" in after.text
