"""Each `max/*` method at work and refused, and the virtual documents.

The workspace has one new file, app.py, that breaks the rule HOUSE-001. It imports lib.py.
"""

import asyncio
import json
from dataclasses import dataclass

import pytest

from lspgate_compositor.projection import methods_of
from support.editor import codes, editing
from support.languages import TY
from support.places import placed
from support.repairs import HOUSE
from support.toolchain import CHECKOUT

APP = "import logging\n\nimport lib\n\nprint(lib.total(1))\n"
CODE = "HOUSE-001"
PRINT = {"start": {"line": 4, "character": 0}, "end": {"line": 4, "character": 19}}
BAD, OUTSIDE = (-32602, "bad-request"), (-32803, "not-authorized")
GATE, MISSING = (-32803, "gate"), (-32803, "unreadable")


@pytest.fixture
def shop(project):
    project.write({"lib.py": TY.library, "../outside.py": "", **HOUSE})
    project.commit()
    project.write({"app.py": APP})
    return project


@dataclass
class Max:
    """Calls one method. A value such as `@app.py` stands for that file's URI."""

    project: object
    editor: object
    method: str

    async def __call__(self, **params):
        return await self.other(self.method, **params)

    async def other(self, method, **params):
        return await self.editor.ask(f"max/{method}", self._spelled(params))

    async def refused(self, **params):
        refused = await self.editor.refusal(f"max/{self.method}", self._spelled(params))
        return refused.code, refused.reason

    def _spelled(self, params):
        return {
            key: self.editor.uri(value[1:]) if str(value).startswith("@") else value
            for key, value in params.items()
        }


CASES = {}


def case(method):
    return lambda function: CASES.setdefault(method, function)


@case("snapshot")
async def _(max):
    before = await max()
    await max.other("refusal", uri="@lib.py", axis="Security", reason="look again")
    assert len((await max())["refusals"]) == 1
    assert (await max(timestamp=before["timestamp"]))["refusals"] == []
    assert await max.refused(timestamp="yesterday") == BAD


@case("conformanceVector")
async def _(max):
    assert "Domain" in (await max(uri="@app.py"))["refused"]
    assert "Domain" in (await max(uri="@lib.py"))["admitted"]
    assert await max.refused(uri="@../outside.py") == OUTSIDE


@case("workspaceConformance")
async def _(max):
    vector = await max(strict_mode=True)
    assert vector["strict_mode"] and vector["refused"] == ["Domain"]
    assert vector["admits_release"] is False
    assert await max.refused(strict_mode="very") == BAD


@case("conformanceDelta")
async def _(max):
    seq = (await max(since_seq=0))["seq"]
    max.project.write({"app.py": ""})
    [delta] = (await max(since_seq=seq))["deltas"]
    assert delta["changes"]["Domain"] == "admitted"
    assert await max.refused(since_seq=-5) == BAD


@case("explainDiagnostic")
async def _(max):
    assert "house" in (await max(uri="@app.py", code=CODE, range=PRINT))["law"]
    assert await max.refused(uri="@lib.py", code=CODE, range=PRINT) == BAD


@case("repairPlan")
async def _(max):
    plan = await max(uri="@app.py", diagnosticCode=CODE, range=PRINT)
    assert len(plan["transactions"]) == 1 and "+logging.info(lib.total(1))" in plan["text"]
    assert (max.project.root / "app.py").read_text() == APP
    assert await max.refused(uri="@../outside.py", diagnosticCode=CODE, range=PRINT) == OUTSIDE


@case("applyRepairTransaction")
async def _(max):
    plan = await max.other("repairPlan", uri="@app.py", diagnosticCode=CODE, range=PRINT)
    choice = {"plan_id": plan["plan_id"], "transaction_index": 0}
    max.project.write({"app.py": APP + "\n"})
    assert await max.refused(**choice) == GATE
    max.project.write({"app.py": APP})
    assert (await max(**choice))["receipt_id"].startswith("rcpt-")
    assert (max.project.root / "app.py").read_text() == APP.replace("print", "logging.info")


@case("exportAnalysisBundle")
async def _(max):
    bundle = await max(projectRoot="@", includeOcel=True)
    assert bundle["vector"]["refused"] == ["Domain"] and bundle["receipts"] and bundle["ocel"]
    assert await max.refused(projectRoot="@..") == OUTSIDE


@case("runGate")
async def _(max):
    gate = await max(gate_id="andon")
    assert (gate["exit_code"], [one["count"] for one in gate["families"]]) == (1, [1])
    await max.other("refusal", uri="@lib.py", axis="Security", reason="look again")
    assert (await max())["exit_code"] == 3
    assert await max.refused(gate_id="garden") == BAD


@case("clearDiagnostic")
async def _(max):
    assert await max.refused(uri="@app.py", code=CODE, reason=" ") == BAD
    assert (await max(uri="@app.py", code=CODE, reason="usage text"))["receipt_id"]
    assert (await max.other("runGate"))["gate"] == "CLEAR"


@case("receipt")
async def _(max):
    id = (await max.other("runGate"))["receipt_id"]
    assert "BLOCKED" in (await max(receipt_id=id))["evidence"]
    assert await max.refused(receipt_id="rcpt-" + "0" * 64) == MISSING


@case("chain")
async def _(max):
    chain = await max(discipline_id=(await max.other("snapshot"))["discipline_id"])
    phases = [json.loads(receipt["evidence"]) for receipt in chain["receipts"]]
    assert sum(one["action"] == "state.transition" for one in phases) == 2
    assert await max.refused(discipline_id="f" * 32) == MISSING


@case("hook")
async def _(max):
    fired = await max(event_type="diagnostic", payload={"file": "lib.py", "code": "GGEN-007"})
    assert fired["effects"] and "GGEN-007" in (await max.other("runGate"))["active_andon_codes"]
    assert await max.refused(event_type="nobody.hears", payload={}) == BAD


@case("hookGraph")
async def _(max):
    graph = await max()
    assert "diagnostic" in [edge["event"] for edge in graph["edges"]] and not graph["dangling"]
    assert await max.refused(depth=1) == BAD


@case("propagate")
async def _(max):
    assert (await max(source_uri="@app.py", target_uri="@lib.py"))["carried"]["Domain"] == "refused"
    assert await max.refused(source_uri="@app.py", target_uri="@../outside.py") == OUTSIDE


@case("autonomicLoop")
async def _(max):
    assert (await max(action="flush"))["gate"] == "BLOCKED"
    assert await max.refused(action="rest") == BAD


@case("manifoldSnapshot")
async def _(max):
    manifold = await max()
    assert manifold["phases"]["law"] == "initialized" and len(manifold["workspaces"]) == 1
    assert await max.refused(ts="1970-01-02T00:00:00Z") == BAD


@case("lawfulTransition")
async def _(max):
    onward = {"from_state": "initialized", "to_state": "shut-down", "evidence": "done"}
    assert await max.refused(**onward) == GATE
    max.project.write({"app.py": ""})
    assert await max.refused(**onward | {"to_state": "initializing"}) == GATE
    assert (await max(**onward))["phase"] == "shut-down"
    async with editing(max.project) as other:
        assert (await other.ask("max/snapshot"))["phase"] == "initialized"


@case("admission")
async def _(max):
    status = await max(uri="@app.py", axes=["Domain", "Type"])
    assert status["axes"] == {"Domain": "refused", "Type": "admitted"}
    assert await max.refused(uri="@../outside.py") == OUTSIDE


@case("refusal")
async def _(max):
    assert (await max(uri="@lib.py", axis="Security", reason="look again"))["file"] == "lib.py"
    assert "Security" in (await max.other("conformanceVector"))["refused"]
    assert await max.refused(uri="@gone.py", axis="Security", reason="why") == MISSING


@case("replay")
async def _(max):
    await max.other("runGate")
    log = (await max.other("autonomicLoop", action="drain_ocel"))["path"]
    replayed = await max(ocel_path=log)
    assert replayed["fitness"] == 1 and replayed["violations"] == []
    assert await max.refused(ocel_path="@gone.json") == MISSING


@case("releaseActuation")
async def _(max):
    assert await max.refused(workspace="@") == GATE
    max.project.write({"app.py": ""})
    assert (await max(workspace="@"))["released"] is True


@case("rulePacks")
async def _(max):
    assert "house" in [pack["id"] for pack in (await max())["packs"]]
    assert await max.refused(server_id=["rules"]) == BAD


@case("rulePackStatus")
async def _(max):
    assert (await max(pack_id="house"))["pack_status"] == "loaded"
    assert await max.refused(pack_id="garden") == BAD


@case("rulePackDiff")
async def _(max):
    [(name, text)] = HOUSE.items()
    max.project.write({name: text.replace("1.0.0", "2.0.0").replace(CODE, "HOUSE-002")})
    diff = await max(pack_id="house", version_a="1.0.0", version_b="2.0.0")
    assert CODE in str(diff["removed"]) and "HOUSE-002" in str(diff["added"])
    assert await max.refused(pack_id="house", version_a="0.1.0", version_b="2.0.0") == BAD


@case("lsif")
async def _(max):
    index = await max(projectRoot="@", includeConformanceNodes=True)
    labels = {json.loads(line)["label"] for line in index["text"].splitlines()}
    assert {"metaData", "definitionResult", "$lsp-max/conformanceNode"} <= labels
    assert await max.refused(projectRoot="@..") == OUTSIDE


@pytest.mark.parametrize("method", CASES)
async def test_a_method_works_and_is_refused(shop, method):
    async with editing(shop) as editor:
        await CASES[method](Max(shop, editor, method))


async def test_every_method_has_a_case_and_obeys_the_account(shop):
    methods = methods_of(shop.kernel)
    assert {f"max/{method}" for method in CASES} == methods.keys()
    token = shop.kernel.accounts.add("guest", "reader", [str(shop.root)], [])
    async with editing(shop, token=token) as editor:
        assert editor.capabilities["experimental"]["lspgate"]["methods"] == sorted(methods)
        assert (await editor.refusal("max/unheardOf")).code == -32601
        for method, action in methods.items():
            assert (await editor.refusal(method, [1])).code == -32602
            reason = (await editor.refusal(method, {"unheard_of": 1})).reason
            assert reason == ("not-authorized" if action.effect == "write" else "bad-request")
        await shop.call("account.revoke", name="guest")
        for method in methods:
            assert (await editor.refusal(method, {})).reason == "not-authorized"


async def test_a_repair_through_an_editor_on_a_sandbox_shows_up_in_its_buffer(shop):
    async with placed(shop, "sandbox"), editing(shop) as editor:
        editor.open("app.py")
        [found] = await editor.diagnostics("app.py")
        asked = {"uri": editor.uri("app.py"), "diagnosticCode": CODE, "range": found["range"]}
        plan = await editor.ask("max/repairPlan", asked | {"workDoneToken": "mine"})
        await editor.ask("max/applyRepairTransaction", {"plan_id": plan["plan_id"]})
        editor.change("app.py", (shop.root / "app.py").read_text())
        assert await editor.diagnostics("app.py") == []


async def test_a_flush_has_one_receipt_and_an_unsaved_buffer_none(shop):
    async def flushes():
        rows = (await shop.call("receipt.list", last=100)).data["receipts"]
        return [row["outcome"] for row in rows if row["kind"] == "flush"]

    async def flushed(count):
        while len(await flushes()) < count:
            await asyncio.sleep(0.02)  # No message tells of a receipt.
        return await flushes()

    shop.write({"app.py": APP + TY.bad + "def idle(unused): return 1\n"})
    shown = {"relatedInformation": True, "tagSupport": {"valueSet": [1, 2]}}
    async with editing(shop, {"textDocument": {"publishDiagnostics": shown}}) as editor:
        editor.open("app.py")
        assert {CODE, "invalid-assignment"} <= {*codes(await editor.diagnostics("app.py"))}
        assert await flushed(1) == ["blocked"]
        await shop.call("LspDiagnostics", file_path="app.py")
        editor.change("app.py", "")
        assert await editor.diagnostics("app.py") == []
        assert await flushes() == ["blocked"]
        editor.save("app.py")
        assert await flushed(2) == ["blocked", "admitted"]


async def test_under_the_andon_features_work_and_the_person_is_told_once(shop):
    async with editing(shop) as editor:
        await editor.ask("max/runGate")
        for _ in range(3):
            assert await editor.at("textDocument/hover", "lib.py", "total")
        await editor.until(lambda: editor.told("window/showMessage"))
        [shown] = editor.told("window/showMessage")
        assert shown["message"].startswith("The andon is pulled")


async def test_under_a_strict_andon_features_work_only_in_the_blocking_file(shop):
    shop.write({"lspgate.toml": "[law]\nstrict = true\n"})
    async with editing(shop) as editor:
        await editor.ask("max/runGate")
        assert await editor.at("textDocument/hover", "app.py", "total")
        refused = await editor.refusal("textDocument/completion", editor.about("lib.py", "total"))
        assert refused.reason == "gate" and refused.data["active_andon_codes"] == [CODE]


@pytest.mark.parametrize(
    ("uri", "said"),
    [
        ("max://gate", CODE),
        ("max://conformance/workspace", "Domain"),
        ("max://snapshot/now", "discipline_id"),
        ("lsif://workspace", "LSIF"),
        ("anti-llm://process-model", "mermaid"),
    ],
)
async def test_a_virtual_document_is_read_in_two_ways_and_never_checked(shop, uri, said):
    files = sorted(shop.root.iterdir())
    async with editing(shop) as editor:
        editor.open(uri, "x")
        assert said in (await editor.ask("workspace/textDocumentContent", {"uri": uri}))["text"]
        assert said in (await editor.at("textDocument/hover", uri, "x"))["contents"]["value"]
        editor.close(uri)
        unknown = {"uri": f"{uri.partition(':')[0]}://nothing"}
        assert (await editor.refusal("workspace/textDocumentContent", unknown)).code == -32602
    assert not editor.publications(uri) and sorted(shop.root.iterdir()) == files


async def test_the_reference_page_is_current(project):
    page = (await project.call("metamodel.reference")).text + "\n"
    way = "Run: make docs"
    assert (CHECKOUT / "docs/reference/methods.md").read_text() == page, way
