"""The exports from an editor, in other places, and beside the gate."""

import json

import pytest

from exports.dumps import dump_of
from exports.scenes import write_log
from support.editor import editing
from support.law import FINE, PRINTS, gate, govern
from support.places import placed

LIBRARY = {"lib.py": "def total(): ...\n", "use.py": "from lib import total\n"}


async def test_an_editor_asks_for_the_methods_and_the_virtual_documents(project):
    project.write(LIBRARY)
    log = write_log(project, {"f1": ["CompositorFlush", "CompositorFlushAdmitted"]})
    async with editing(project) as editor:
        root = {"projectRoot": editor.uri("")}
        given = {**root, "includeConformanceNodes": True, "outputFormat": "ndjson"}
        lines = (await editor.ask("max/lsif", given))["text"].splitlines()
        assert "$lsp-max/conformanceNode" in [json.loads(line)["label"] for line in lines]
        bundle = await editor.ask("max/exportAnalysisBundle", {**root, "includeOcel": True})
        assert all(bundle[key] for key in ("vector", "graph", "declare", "receipts", "ocel"))
        replayed = await editor.ask("max/replay", {"ocel_path": log})
        assert replayed["violations"][0]["case"] == "f1" and replayed["fitness"] < 1
        documents = {"lsif://workspace": "2 documents", "anti-llm://process-model": "flowchart"}
        for uri, part in documents.items():
            assert part in (await editor.ask("workspace/textDocumentContent", {"uri": uri}))["text"]


@pytest.mark.parametrize("kind", ["sandbox", "computer"])
async def test_code_elsewhere_is_exported_to_a_file_on_the_host(project, kind):
    project.write(LIBRARY)
    project.write(
        {".lspgate/models/own.toml": 'constraint = [{template = "End", a = "AgentStop"}]'}
    )
    async with placed(project, kind):
        _, dump = await dump_of(project)
        assert dump.lines(dump.at("use.py", 0, 16), "definition") == {("lib.py", 0)}
        log = str(project.home / "log.json")
        await project.call("ocel.export", output=log)
        [violation] = (await project.call("process.replay", ocel_path=log)).data["violations"]
        assert violation["constraint"] == "End(AgentStop)"
        assert project.on in (await project.call("report")).text


async def test_exporting_old_debt_into_the_workspace_leaves_the_gate_clear(project):
    govern(project, **{"old.py": PRINTS})
    project.write({"b.py": f"{FINE}more = 2\n"})
    for name, file in (
        ("export.lsif", "dump.lsif"),
        ("ocel.export", "log.json"),
        ("export.bundle", "bundle.json"),
        ("report", "report.html"),
    ):
        assert (await project.call(name, output=file)).status == "ok"
    result = await gate(project)
    assert (result.data["gate"], result.data["findings"]) == ("CLEAR", []), result.text
