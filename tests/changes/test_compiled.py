"""Dependents in languages whose imports and barriers differ from Python's and TypeScript's."""

import json

import pytest

from support.agents import Player
from support.editing import Editor, places
from support.verified import GO, RUST, C


@pytest.mark.parametrize(
    "sample",
    [GO, C, pytest.param(RUST, marks=pytest.mark.extended)],
    ids=lambda sample: sample.language,
)
async def test_a_changed_library_names_its_user(project, sample):
    sample.prepare(project)
    editor = Editor(project)
    broken = await editor.write(sample.breaking)
    assert sample.file in {found.file for found in broken.diagnostics}, broken.text
    assert "may be older" not in broken.text
    assert "fixed" in (await editor.write(sample.others)).text
    again = await editor.write(sample.breaking)
    assert again.status == "problems" and "may be older" not in again.text


@pytest.mark.extended
async def test_a_header_that_a_flag_includes_is_heard(project):
    C.prepare(project)
    entry = {"directory": str(project.root), "file": "main.c"}
    entry["command"] = f"cc -include {project.root}/build/all.h -c main.c"
    project.write(
        {
            "main.c": C.good.partition("\n")[2],
            ".gitignore": "build\n",
            "build/all.h": '#include "../lib.h"\n',
            "build/compile_commands.json": json.dumps([entry]),
        }
    )
    project.commit()
    tried = await project.call("check", paths=["lib.h"], content=C.breaking["lib.h"])
    assert places(tried) == places(await Editor(project).write(C.breaking)) == [("main.c", 2)]


@pytest.mark.extended
async def test_the_first_edit_of_a_rust_file_blocks(project):
    RUST.prepare(project)
    project.write({RUST.file: RUST.bad})
    project.commit()
    agent = Player(project)
    await agent.start()
    await agent.write({"src/sums.rs": RUST.others["src/sums.rs"] + 'const _: i32 = "one";\n'})
    stop = await agent.stop()
    assert stop.denied and "src/sums.rs:4" in stop.text and RUST.file not in stop.text
