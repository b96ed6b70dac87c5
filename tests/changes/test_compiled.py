"""Dependents in languages whose imports and barriers differ from Python's and TypeScript's."""

import pytest

from support.editing import Editor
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
