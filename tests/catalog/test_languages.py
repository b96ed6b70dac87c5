"""Edit, then ask: each sample of each verified record against its real server."""

import pytest

from support.verified import VERIFIED, Case, case_of

_SVELTE = case_of("svelte-language-server").sample
VUE_WITH_TYPES = Case(
    "vue-language-server",
    _SVELTE.model_copy(
        update={
            "file": "Typed.vue",
            "good": _SVELTE.good.replace("<script", "<script setup").removesuffix("{sum}\n"),
            "fault": "<template>{{ sum.missing }}</template>\n",
        }
    ),
)
"""No record's own, since it takes two servers."""


def name_of(case):
    return f"{case.language}-{case.server}"


def marked(case):
    marks = [pytest.mark.extended, pytest.mark.timeout(1800)] if case.is_extended else []
    return pytest.param(case, id=name_of(case), marks=marks)


async def faulty_lines(project, name):
    result = await project.call("LspDiagnostics", file_path=name)
    assert not result.failed, result.text
    lines = [d.line for d in result.diagnostics if d.severity in ("error", "warning")]
    assert result.status == ("problems" if lines else "clean")
    return lines


@pytest.mark.parametrize("case", [marked(case) for case in (*VERIFIED, VUE_WITH_TYPES)])
async def test_each_verdict_belongs_to_the_bytes_on_disk(project, case):
    case.prepare(project)
    if case.record.wrappers:
        await project.call("trust")
    pids, changes = None, 0
    for step in case.steps():
        changes += step.files == case.breaking
        if changes == 2 and step.files == case.breaking:
            # Servers treat a file differently once it has been open.
            await project.call("check", paths=list(case.breaking))
        project.write(step.files)
        assert step.complaint(await faulty_lines(project, case.file)) is None, step.name
        pids = pids or [server["pid"] for server in project.servers()]
    assert [now["pid"] for now in project.servers()][: len(pids)] == pids


@pytest.mark.extended
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("case", [*{c.server: c for c in VERIFIED}.values()], ids=name_of)
async def test_server_verify_passes(project, case):
    case.prepare(project)
    result = await project.call("server.verify", id=case.server)
    assert result.status == "ok", result.text
    assert len(result.data["samples"]) == len(case.record.samples)
