"""`process variants`, `replay` and `dfg`, with built-in models and a workspace's own."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from exports.browser import open_page
from exports.scenes import play, write_log
from support.scripted import scripted
from support.toolchain import TOOLS, program

GOOD = ("CompositorFlush", "CompositorFlushAdmitted", "ScanComplete")
UNPROVED = (GOOD[0], "VictoryLanguageDetected", *GOOD[1:])
CAREFUL = """
[[constraint]]
template = "Absence"
a = "AgentDenied"

[[constraint]]
template = "Response"
a = "AgentDenied"
b = ["RepairApplied", "AgentEdit"]
"""
AWKWARD = ['a"] --> x["b', "<img src=x>&amp;", "end\\N\\", "`*b*` #35; é", "two\nlines\x1b[2J"]
LABELS = [f"{name} (1)" for name in (*AWKWARD[:-1], "two lines [2J")]


async def test_variants_name_each_violation_with_its_cases(project):
    log = write_log(project, {"f1": GOOD, "f2": UNPROVED, "f3": GOOD})
    result = await project.call("process.variants", ocel_path=log, model="anti-llm")
    constraint = "NotCoExistence(VictoryLanguageDetected, CompositorFlushAdmitted)"
    rows = [(row["cases"], row["violated"]) for row in result.data["variants"]]
    assert rows == [(["f1", "f3"], []), (["f2"], [constraint])]
    assert f"violated: {constraint} in f2" in result.text
    assert result.data["fitness"] == pytest.approx(5 / 6)

    result = await project.call("process.replay", ocel_path=log)
    violation = {"model": "anti-llm", "constraint": constraint, "case": "f2"}
    assert result.data["violations"] == [violation]
    assert (result.exit_code, result.data["fitness"]) == (1, pytest.approx(32 / 33))


async def violated(project, model):
    result = await project.call("process.replay", model=model)
    assert result.exit_code == bool(result.data["violations"])
    return [violation["constraint"].partition("(")[0] for violation in result.data["violations"]]


async def test_a_checker_that_does_not_finish_violates_the_built_in_models(project):
    server = scripted(project)
    project.write({"a.my": "fine\n", "lspgate.toml": '[law]\nforbidden = ["left-pad"]\n'})
    await project.call("LspDiagnostics", file_path="a.my")
    assert await violated(project, None) == []

    project.configure(server.record(command=["false"]))
    assert (await project.call("LspDiagnostics", file_path="a.my")).status == "unknown"
    assert await violated(project, "compositor") == ["End", "ExactlyOne"]
    assert await violated(project, "anti-llm") == []

    # The rules find the name, and no server for TypeScript is installed.
    project.write({"a.ts": 'import pad from "left-pad";\n'})
    await project.call("LspDiagnostics", file_path="a.ts")
    assert await violated(project, "anti-llm") == ["Response"]
    assert "ChainResponse" in await violated(project, "compositor")


async def test_an_unproved_claim_that_is_admitted_violates_anti_llm(project):
    project.write({"a.py": "# All tests pass.\n"})
    await project.call("LspDiagnostics", file_path="a.py")
    assert await violated(project, "anti-llm") == ["NotCoExistence"]


async def test_a_workspace_model_takes_a_conversation_as_its_case(project):
    project.write({".lspgate/models/careful.toml": "\ufeff" + CAREFUL.replace("\n", "\r\n")})
    await play(project)
    result = await project.call("process.replay")
    [violation] = result.data["violations"]
    assert violation["constraint"] == "Absence(AgentDenied)"
    assert violation["case"].endswith("/add-discounts")
    assert [model["fitness"] for model in result.data["models"][:2]] == [1, 1]
    assert "careful (a case is one conversation)" in (await project.call("process.models")).text
    shown = (await project.call("snapshot.show", uri="anti-llm://process-model")).text
    assert "```mermaid\nflowchart TD" in shown and "violated: Absence(AgentDenied)" in shown


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "`constraint` is missing"),
        ("[[constraint", "line 1|end of document"),
        (CAREFUL.replace("Absence", "Never"), "Never is no template.*Init"),
        (CAREFUL.replace("Absence", "Response"), "Response takes `a` and `b`"),
        (CAREFUL.replace("Response", "End"), "End takes only `a`"),
        (f"version = 2\n{CAREFUL}", "version"),
        (f"colour = 2\n{CAREFUL}", "unknown key `colour`"),
        (CAREFUL.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda given: repr(given)[:24],
)
async def test_a_model_that_does_not_load_says_why_and_hides_no_other(project, content, cause):
    project.write({".lspgate/models/own.toml": content})
    result = await project.call("process.replay")
    assert result.reason == "bad-config" and re.search(f"own.toml: .*({cause})", result.text)
    assert not (await project.call("process.replay", model="compositor")).failed
    assert "own does not load" in (await project.call("process.models")).text


async def test_a_misspelt_activity_is_pointed_out(project):
    project.write({".lspgate/models/own.toml": CAREFUL.replace("AgentDenied", "AgentDenid", 1)})
    lines = (await project.call("process.replay")).text.splitlines()
    [note] = [line for line in lines if line.startswith("note:")]
    assert "own names AgentDenid" in note


async def test_a_log_without_a_case_is_not_called_fit(project):
    log = write_log(project, {"o1": GOOD}, "order")
    result = await project.call("process.replay", ocel_path=log)
    assert result.failed and "--case" in result.text and "order" in result.text
    assert (await project.call("process.replay", ocel_path=log, case="order")).data["fitness"] == 1
    assert "anti-llm" in (await project.call("process.dfg", model="nope")).text
    assert (await project.call("process.dfg", case="nope")).failed
    assert (await project.call("process.dfg")).data["fitness"] is None


async def test_the_graph_counts_what_directly_follows(project):
    log = write_log(project, {"f1": GOOD, "f2": UNPROVED, "f3": GOOD})
    result = await project.call("process.dfg", ocel_path=log)
    assert list(result.data["activities"]) == list(UNPROVED)
    assert (result.data["starts"], result.data["ends"]) == ({GOOD[0]: 3}, {GOOD[2]: 3})
    assert "       2  CompositorFlush -> CompositorFlushAdmitted" in result.text.splitlines()
    assert result.text.startswith("compositor: 3 flush cases, fitness 1.000, precision 0.")


async def drawn(project, format):
    log = write_log(project, {"f1": AWKWARD})
    return (await project.call("process.dfg", ocel_path=log, format=format)).text


async def test_names_stay_text(project):
    nodes = re.findall(r'^    n\d\["([\w #;(),.-]*)"\]$', await drawn(project, "mermaid"), re.M)
    assert [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), n) for n in nodes] == LABELS
    assert r'n2 [label="end\\N\\ (1)"];' in await drawn(project, "dot")
    assert len((await drawn(project, "text")).splitlines()) == len(AWKWARD) + 2


@pytest.mark.extended
async def test_graphviz_and_mermaid_draw_the_names_as_they_are(project):
    source = await drawn(project, "dot")
    argv = [program("dot", "diagrams"), "-Tsvg"]
    svg = subprocess.run(argv, input=source, capture_output=True, text=True, check=True).stdout
    assert set(LABELS) <= {text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")}

    script = (TOOLS / "diagrams/node_modules/mermaid/dist/mermaid.min.js").as_uri()
    graph = f'<pre class="mermaid">{await drawn(project, "mermaid")}</pre>'
    page = project.home / "graph.html"
    page.write_text(f'<meta charset="utf-8">{graph}<script src="{script}"></script>')
    shown = open_page(page, "--virtual-time-budget=20000")
    assert shown.console == [] and "img" not in shown.tags
    assert set(LABELS) <= set(shown.texts)
