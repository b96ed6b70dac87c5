"""C and C++: what blocks, by where the compiler's flags come from, and how far a search goes."""

import json

import pytest

from support.editing import Editor, places
from support.languages import errors, status
from support.verified import C

EXTENDED = pytest.mark.extended
CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(sample CXX)
set(CMAKE_CXX_STANDARD 20)
add_library(sample src/main.cpp)
target_include_directories(sample PRIVATE api)
target_compile_definitions(sample PRIVATE LIMIT=3)
"""
HEADER = "#pragma once\ntemplate <class T> int size(T all) { return all.count; }\n"
MAIN = '#include "sizes.h"\nstruct Box { int count; };\nint one() { return size(Box{}); }\n'
NEEDS_FLAGS = "consteval int limit() { return LIMIT; }\n"


def prepare(project, files):
    C.prepare(project)
    project.write({**dict.fromkeys([C.file, *C.others]), **files})


def compile_with(project, *flags, at="build", file="main.cpp"):
    entry = {"directory": str(project.root), "file": file, "arguments": ["g++", *flags, file]}
    project.write({f"{at}/compile_commands.json": json.dumps([entry])})


async def blocks(project):
    """Whether the gate holds the changes since the last commit."""
    gate = (await project.call("gate.check")).data["gate"]
    assert gate != "UNKNOWN"
    return gate == "BLOCKED"


@EXTENDED
@pytest.mark.parametrize("build", ["build", "out/débug 1", "linked", "configured"])
async def test_a_cmake_project(project, build):
    sources = {"CMakeLists.txt": CMAKE, "api/sizes.h": HEADER, "src/main.cpp": MAIN}
    prepare(project, {**sources, ".gitignore": f"{build}\ncompile_commands.json\n"})
    project.use("clangd", "cmake")
    project.shell("cmake", "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    if build == "linked":
        (project.root / "compile_commands.json").symlink_to("linked/compile_commands.json")
    elif build == "configured":
        project.write({".clangd": "CompileFlags:\r\n  CompilationDatabase: 'configured'\r\n"})
    project.commit()
    before, editor = {*project.root.rglob("*")}, Editor(project)
    assert not (await editor.write({"src/main.cpp": MAIN + NEEDS_FLAGS})).diagnostics
    assert not await blocks(project)

    # Only the template's instantiation shows this.
    broken = await editor.write({"api/sizes.h": HEADER.replace("count", "length")})
    assert places(broken) == [("src/main.cpp", 3)], broken.text
    assert await blocks(project)
    await editor.write({"api/sizes.h": HEADER})
    assert not await blocks(project)

    # The earlier state of a deleted header is judged in a replica.
    gone = await editor.write({"api/sizes.h": None})
    assert [found.code for found in errors(gone)] == ["pp_file_not_found"], gone.text
    assert await blocks(project)
    assert all(".git" in path.parts for path in {*project.root.rglob("*")} - before)


@pytest.mark.parametrize(
    ("database", "cause"),
    [
        (None, "there is no compile_commands.json"),
        pytest.param("[]", "lacks this file", marks=EXTENDED),
        pytest.param('[{"file": ', "lacks this file", marks=EXTENDED),
    ],
)
async def test_guessed_flags_are_told_and_never_block(project, database, cause):
    prepare(project, {"include/sizes.h": HEADER, "main.cpp": MAIN})
    project.write({"compile_commands.json": database} if database else {})
    project.commit()
    assert await status(project, "main.cpp") == "clean"
    told = await Editor(project).write({"main.cpp": MAIN + NEEDS_FLAGS})
    assert errors(told) and cause in told.text
    assert not await blocks(project)


@EXTENDED
async def test_a_header_is_judged_by_the_files_that_include_it(project):
    main = 'using Count = int;\n#include "part.h"\n'
    prepare(project, {"main.cpp": main, "part.h": "\n"})
    compile_with(project)
    project.commit()
    editor = Editor(project)
    await editor.write({"part.h": "inline Count one() { return 1; }\n"})
    assert not await blocks(project)
    broken = await editor.write({"part.h": "inline Count one() { return lost; }\n"})
    assert ("main.cpp", 2) in places(broken)
    assert await blocks(project)


@EXTENDED
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_an_inline_functions_fault_stands_at_its_include(project, start, end):
    header = "inline int one() { return lost; }\n"
    prepare(project, {"main.cpp": f'{start}#include "é.h"{end}', "é.h": header})
    compile_with(project)
    [found] = errors(await project.call("LspDiagnostics", file_path="main.cpp"))
    assert (found.line, found.character, found.end_character) == (1, 10, 15)
    project.write({"main.cpp": f'{start}/* Use:{end}#include <a>{end}*/{end}#include "é.h"{end}'})
    assert places(await project.call("LspDiagnostics", file_path="main.cpp")) == [("main.cpp", 4)]


@EXTENDED
async def test_another_compilers_flags(project):
    prepare(project, {"main.cpp": "int one() { return 1; }\n"})
    compile_with(project, "-fconserve-stack", "-Wall", "-Werror", "-Wno-maybe-uninitialized")
    assert await status(project, "main.cpp") == "clean"
    project.write({"main.cpp": "class Box { int unused; };\nint one() { return lost; }\n"})
    result = await project.call("LspDiagnostics", file_path="main.cpp")
    assert [found.line for found in errors(result)] == [2]
    project.write({"main.cpp": "class Box { int unused; };\n"})  # g++ passes this.
    result = await project.call("LspDiagnostics", file_path="main.cpp")
    assert [found.severity for found in result.diagnostics] == ["warning"]
    compile_with(project, "-std=c++99")
    result = await project.call("LspDiagnostics", file_path="main.cpp")
    assert result.status == "unknown" and "-std=c++99" in result.text


@EXTENDED
async def test_searches_and_a_rename_go_beyond_clangds_limits(project):
    uses = " + ".join(["total(1)"] * 9)
    users = {f"u{n}.cpp": f'#include "lib.h"\nint u{n} =\n {uses};\n' for n in range(130)}
    body = '#include "lib.h"\nint total(int a) { return a; }\n'
    prepare(project, {**users, **C.others, "z.cpp": body, "compile_flags.txt": "-xc++\n"})
    found = await project.call("LspGoToDefinition", file_path="u1.cpp", symbol="total")
    assert [at.file for at in found.locations] == ["z.cpp"]
    at = {"file_path": "lib.h", "symbol": "total"}
    found = await project.call("LspFindReferences", **at)
    assert found.status == "ok" and len(found.locations) == 2 + 9 * 130, found.text
    done = await project.call("LspEdit", kind="rename", **at, new_name="sum")
    assert done.status == "ok", done.text
    assert all((project.root / name).read_text().count("sum(") == 9 for name in users)
