"""Edit, then ask: each verified barrier against its real server."""

import random

import pytest

from support.verified import VERIFIED

EDITS = 20


def case(sample):
    marks = [pytest.mark.extended] if sample.is_extended else []
    return pytest.param(sample, id=f"{sample.language}-{sample.server}", marks=marks)


async def faulty_lines(project, name):
    result = await project.call("LspDiagnostics", file_path=name)
    assert not result.failed, result.text
    lines = {d.line for d in result.diagnostics if d.severity in ("error", "warning")}
    assert result.status == ("problems" if lines else "clean")
    return lines


@pytest.mark.parametrize("sample", [case(sample) for sample in VERIFIED])
async def test_each_verdict_belongs_to_the_bytes_on_disk(project, sample):
    sample.prepare(project)
    # Broken at first, because a server that is still loading tends to call everything clean.
    project.write({sample.file: sample.bad})
    assert sample.bad.count("\n") in await faulty_lines(project, sample.file)
    pids = [server["pid"] for server in project.servers()]

    chance = random.Random(1)
    for edit in range(1, EDITS + 1):
        # The fault moves down with each edit, so no earlier verdict can pass for this one.
        fault = "\n" * edit + sample.bad.removeprefix(sample.good)
        text = sample.good + fault if edit % 2 == 0 or chance.random() < 0.3 else sample.good
        project.write({sample.file: text})
        lines = await faulty_lines(project, sample.file)
        assert max(lines, default=0) == (0 if text == sample.good else text.count("\n")), edit

    project.write({sample.file: sample.good})
    assert not await faulty_lines(project, sample.file)
    for turn in range(3 if sample.breaking else 0):
        if turn == 1:  # Servers treat a file differently once it has been open.
            await project.call("check", paths=list(sample.breaking))
        project.write(sample.breaking)
        assert await faulty_lines(project, sample.file)
        project.write({name: sample.others[name] for name in sample.breaking})
        assert not await faulty_lines(project, sample.file)
    assert [now["pid"] for now in project.servers()][: len(pids)] == pids
