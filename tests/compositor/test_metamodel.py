"""The transcript behind `metamodel list`: one session in which every supported method works."""

import json

import pytest
from lsprotocol.types import METHOD_TO_TYPES

from lspgate_compositor import service
from lspgate_compositor.capabilities import REFRESHES
from lspgate_compositor.tokens import LEGEND
from support.editor import Refused, codes, editing
from support.languages import TSCONFIG
from support.project import PATIENCE
from support.scripted import Scripted

SHAPES = '''\
class Shape:
    """Anything with an area."""

    def area(self, scale: int) -> int:
        return scale


class Square(Shape):
    def area(self, scale: int) -> int:
        return double(scale)


def double(number: int) -> int:
    return number * 2


square = Square()
size = square.area(3)
'''
PETS = """\
import { b, a } from "./names";
export interface Pet { name: string }
export class Dog implements Pet { name = a }
export const  loud=a+b+a.lenght;
"""
FILES = {
    "shapes.py": SHAPES,
    "pets.ts": PETS,
    "names.ts": 'export const a = "a", b = "b";\n',
    "tsconfig.json": TSCONFIG,
    "a.my": "fine\n",
}
LATE = {"dynamicRegistration": True}
CLIENT = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "signatureHelp": {},
        "callHierarchy": {},
        "typeHierarchy": {},
        "inlayHint": {},
        "rename": {"prepareSupport": True},
        "colorProvider": LATE,
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
        "semanticTokens": {"requests": {"full": True}, "formats": ["relative"], **LEGEND},
    },
    "workspace": {
        "applyEdit": True,
        "workspaceEdit": {"documentChanges": True},
        **{section: {"refreshSupport": True} for section in REFRESHES.values()},
    },
    "window": {"workDoneProgress": True},
}


def lines(first, last):
    return {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}}


def frames(*messages):
    bodies = (json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)


async def with_ty(editor):
    async def at(method, word=None, **more):
        return await editor.at(f"textDocument/{method}", "shapes.py", word, **more)

    def starts(locations):
        return sorted(found["range"]["start"]["line"] for found in locations)

    editor.open("shapes.py")
    assert await editor.diagnostics("shapes.py") == []
    assert (await at("hover", "Shape)"))["contents"]["value"].endswith("an area.\n\n(ty)")
    assert "area" in [item["label"] for item in (await at("completion", "square.|area"))["items"]]
    assert "scale: int" in (await at("signatureHelp", "area(|3"))["signatures"][0]["label"]
    assert starts(await at("definition", "double(scale")) == [12]
    assert starts(await at("declaration", "double(scale")) == [12]
    assert starts(await at("typeDefinition", "square.")) == [7]
    assert starts(await at("references", "double", context={"includeDeclaration": True})) == [9, 12]
    assert starts(await at("documentHighlight", "number")) == [12, 13]
    assert [symbol["name"] for symbol in await at("documentSymbol")][:2] == ["Shape", "Square"]
    assert "int" in str(await at("inlayHint", range=lines(17, 18)))
    assert 0 in [fold["startLine"] for fold in await at("foldingRange")]
    [selection] = await at("selectionRange", positions=[{"line": 13, "character": 12}])
    assert selection["range"]["start"] == {"line": 13, "character": 11}
    for tokens in (
        await at("semanticTokens/full"),
        await at("semanticTokens/range", range=lines(0, 1)),
    ):
        assert tokens["data"][:4] == [0, 6, len("Shape"), LEGEND["tokenTypes"].index("class")]
    assert (await at("prepareRename", "double"))["start"] == {"line": 12, "character": 4}
    assert str(await at("rename", "double", newName="twice")).count("twice") == 2

    [double] = await at("prepareCallHierarchy", "double")
    [caller] = await editor.ask("callHierarchy/incomingCalls", {"item": double})
    [callee] = await editor.ask("callHierarchy/outgoingCalls", {"item": caller["from"]})
    assert (caller["from"]["name"], callee["to"]["name"]) == ("area", "double")
    [square] = await at("prepareTypeHierarchy", "Square")
    [shape] = await editor.ask("typeHierarchy/supertypes", {"item": square})
    assert [one["name"] for one in await editor.ask("typeHierarchy/subtypes", {"item": shape})] == [
        "Square"
    ]

    editor.change("shapes.py", SHAPES + "double()\n")
    assert codes((await at("diagnostic"))["items"]) == ["missing-argument"]
    editor.save("shapes.py")
    editor.close("shapes.py")


async def with_typescript(editor):
    async def at(method, word=None, **more):
        return await editor.at(f"textDocument/{method}", "pets.ts", word, **more)

    editor.open("pets.ts")
    [typo] = await editor.diagnostics("pets.ts")
    actions = await at("codeAction", range=typo["range"], context={"diagnostics": [typo]})
    assert any("length" in action["title"] for action in actions), actions
    items = (await at("completion", "a.|lenght"))["items"]
    item = next(item for item in items if item["label"] == "length")
    assert "number" in (await editor.ask("completionItem/resolve", item))["detail"]
    found = await at("implementation", "Pet { name:")
    assert 2 in [one["range"]["start"]["line"] for one in found]
    options = {"tabSize": 2, "insertSpaces": True}
    assert await at("formatting", options=options)
    assert await at("rangeFormatting", range=lines(3, 4), options=options)
    symbols = await editor.ask("workspace/symbol", {"query": "do"})
    assert {"Dog", "double"} <= {symbol["name"] for symbol in symbols}

    # A refactoring is a command, and its edit goes to the editor.
    start = editor.about("pets.ts", "a+b+a")["position"]
    span = {"start": start, "end": {**start, "character": start["character"] + 3}}
    actions = await at("codeAction", range=span, context={"diagnostics": [], "only": ["refactor"]})
    command = next(action["command"] for action in actions if "constant" in action["title"])
    await editor.ask("workspace/executeCommand", command)
    assert list(editor.told("workspace/applyEdit")[0]["edit"]["changes"]) == [editor.uri("pets.ts")]
    assert (editor.root / "pets.ts").read_text() == PETS


async def with_a_script(editor, server):
    """What no real server of the test suite offers, or sends on demand."""
    span, asked = lines(0, 1), {"range": lines(0, 1), "context": {"diagnostics": []}}
    resolving = ("codeAction", "codeLens", "documentLink", "inlayHint")
    plain = ("linkedEditingRange", "documentColor", "colorPresentation", "onTypeFormatting")
    server.set(
        capabilities={f"{kind}Provider": {"resolveProvider": True} for kind in resolving}
        | {"colorProvider": True, "linkedEditingRangeProvider": True}
        | {"documentOnTypeFormattingProvider": {"firstTriggerCharacter": ";"}},
        replies={f"textDocument/{kind}": [{"range": span, "data": kind}] for kind in resolving}
        | {f"{kind}/resolve": {"range": span, "tooltip": kind} for kind in resolving}
        | {f"textDocument/{kind}": [kind] for kind in plain},
    )
    editor.open("a.my")
    [late] = await editor.until(lambda: editor.told("client/registerCapability"))
    assert [one["method"] for one in late["registrations"]] == ["textDocument/documentColor"]
    for kind in resolving:
        [item] = await editor.at(f"textDocument/{kind}", "a.my", **asked)
        assert (await editor.ask(f"{kind}/resolve", item))["tooltip"] == kind
        assert server.received(f"{kind}/resolve")[0]["params"]["data"] == kind
    for kind in plain:
        assert await editor.at(f"textDocument/{kind}", "a.my", "fine", range=span) == [kind]

    edit = {"changes": {editor.uri("a.my"): [{"range": span, "newText": ""}]}}
    begin = {"token": 1, "value": {"kind": "begin", "title": "Indexing"}}
    unasked = frames(
        {"id": "edit", "method": "workspace/applyEdit", "params": {"edit": edit}},
        {"method": "$/progress", "params": begin},
        *({"id": method, "method": method} for method in REFRESHES),
        *(
            {"method": f"window/{how}Message", "params": {"type": 3, "message": "hello"}}
            for how in ("log", "show")
        ),
    )
    server.set(raw={"textDocument/hover": unasked})
    hover = editor.at("textDocument/hover", "a.my", "fine")
    id = editor.said[-1]["id"]
    await editor.until(lambda: "was not applied" in str(editor.told("window/showMessage")))
    await editor.until(lambda: "script: Indexing" in str(editor.told("$/progress")))
    editor.notify("$/cancelRequest", {"id": id})
    with pytest.raises(Refused):
        await hover
    for how in ("log", "show"):
        assert {"type": 3, "message": "script: hello"} in editor.told(f"window/{how}Message")
    assert len(editor.told("workspace/applyEdit")) == 1
    assert (editor.root / "a.my").read_text() == "fine\n"


async def test_every_status_is_backed_by_this_transcript(project, monkeypatch):
    monkeypatch.setattr(service, "START_SECONDS", PATIENCE)
    project.use("base")
    server = Scripted(project)
    project.configure(server.record(data=True) + '[languages]\npython = ["ty"]\n')
    project.write(FILES)
    statuses = {}
    for row in (await project.call("metamodel.list")).data["methods"]:
        statuses.setdefault(row["status"], {})[row["method"]] = row

    async with editing(project, CLIENT) as editor:
        await with_ty(editor)
        await with_typescript(editor)
        await with_a_script(editor, server)
        gate = await editor.ask("workspace/textDocumentContent", {"uri": "max://gate"})
        assert "missing-argument" in gate["text"]
        for method, row in statuses["BLOCKED"].items():
            if row["kind"] == "request":
                assert (await editor.refusal(method, {})).code == -32601
        await editor.ask("shutdown")
        editor.notify("exit")
        assert await editor.session == 0

    failed = {message["id"] for message in editor.heard if "error" in message}
    worked = {m.get("method") for m in editor.said + editor.heard if m.get("id") not in failed}
    assert worked - {None, "workspace/applyEdit"} == statuses["SUPPORTED_WITH_TRANSCRIPT"].keys()
    assert sum(map(len, statuses.values())) == len(METHOD_TO_TYPES)

    assert list(statuses["REFUSED_BY_LAW_WITH_RECEIPT"]) == ["workspace/applyEdit"]
    [answer] = [message for message in server.received() if message.get("id") == "edit"]
    assert answer["result"]["applied"] is False
    receipts = (await project.call("receipt.export")).data["receipts"]
    assert sum("workspace/applyEdit" in receipt["evidence"] for receipt in receipts) == 1
