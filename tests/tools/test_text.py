"""What the model reads: short, pinned and free of noise."""

import json

from hypothesis import given
from hypothesis import strategies as st

from lspgate.api import Diagnostic, SourceFile
from support.languages import PYRIGHT, TY

POSITION = ["file_path", "symbol", "line", "character", "offset"]


async def test_the_six_schemas_are_pinned_and_small(project):
    tools = (await project.call("tool.list")).data["tools"]
    assert {
        tool["name"]: (list(tool["inputSchema"]["properties"]), tool["inputSchema"].get("required"))
        for tool in tools
    } == {
        "LspDiagnostics": (["file_path", "offset", "content"], None),
        "LspGoToDefinition": ([*POSITION, "kind", "body"], None),
        "LspFindReferences": ([*POSITION, "kind", "depth"], None),
        "LspHover": (POSITION, None),
        "LspDocumentSymbol": (["file_path", "offset", "depth"], ["file_path"]),
        "LspWorkspaceSymbol": (["query", "offset"], ["query"]),
    }
    kinds = [tool["inputSchema"]["properties"].get("kind", {}).get("enum") for tool in tools]
    assert list(filter(None, kinds)) == [
        ["definition", "type", "implementation"],
        ["references", "callers", "callees"],
    ]
    assert len(json.dumps(tools)) < 4600


async def test_five_thousand_errors_make_a_short_text(project):
    deprecated = "import datetime\ndatetime.datetime.utcnow()\n"
    project.write({"main.py": deprecated + TY.bad * 5000})
    result = await project.call("LspDiagnostics", file_path="main.py")
    lines = result.text.splitlines()
    assert len(result.diagnostics) == 5001 and len(lines) == 22
    assert ": error: " in lines[0] and "4,981 more" in lines[20]


def test_a_huge_message_is_cut():
    text = Diagnostic("a.py", 1, 1, "error", "E1", "tool", "x" * 2**20).describe()
    assert len(text) < 600 and "1,048,076 more characters" in text


async def test_of_a_checkers_background_only_the_cause_is_shown(project):
    overriding = "class A:\n    def f(self, x): ...\nclass B(A):\n    def f(self): ...\n"
    project.write({"a.py": f"import nowhere\n{overriding}"})
    result = await project.call("check", paths=["a.py"])
    assert [found.message.count("\ninfo: ") > 1 for found in result.diagnostics] == [True, True]
    missing, _, cause, _ = result.text.splitlines()
    assert "`nowhere` [ty " in missing and cause.startswith("    parameter `x` is missing [ty ")


async def test_hints_stay_out_of_the_text(project):
    PYRIGHT.prepare(project)
    project.write({"main.py": "def f(unused: int) -> None:\n    return\n    print(1)\n"})
    result = await project.call("LspDiagnostics", file_path="main.py")
    assert result.text == "clean: no errors or warnings in main.py (pyright)."


async def test_nothing_is_said_of_another_project(project):
    project.write({"a/pyproject.toml": "", "a/main.py": TY.bad})
    project.write({"b/pyproject.toml": "", "b/main.py": TY.good})
    assert (await project.call("check", paths=["a"])).status == "problems"
    assert (await project.call("check", paths=["b"])).text.startswith("clean")


@given(
    lines=st.lists(st.text("a é漢😀\t\f\u2028", max_size=8), min_size=1, max_size=4),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    bom=st.sampled_from(["", "\ufeff"]),
)
def test_positions_count_code_points_in_and_out(lines, end, bom):
    file = SourceFile("/a", (bom + end.join(lines)).encode())
    for number, line in enumerate(lines, 1):
        for column in range(1, len(line) + 2):
            units = sum(2 if letter == "😀" else 1 for letter in line[: column - 1])
            assert file.to_lsp(number, column) == {"line": number - 1, "character": units}
            assert file.from_lsp({"line": number - 1, "character": units}) == (number, column)
