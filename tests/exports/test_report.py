"""`lspgate report`, in a browser."""

import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exports.browser import Page, open_page
from exports.scenes import play
from lspgate.api.law import Entry
from lspgate_exports.report import pictures
from lspgate_exports.report.timeline import Level, build_timeline
from support.law import database

MARKUP = '<img src=x onerror="alert(1)">'


async def report(project):
    result = await project.call("report")
    assert not result.failed, result.text
    return Page(result.text, [])


@pytest.mark.extended
async def test_a_browser_shows_a_conversation_with_its_denial(project):
    agent = await play(project, id=f"</b>{MARKUP}")
    await agent.write({f"{MARKUP}.py": "from typing import Literal\nx: Literal['<script>'] = 1\n"})
    path = project.home / "report.html"
    assert "gate BLOCKED" in (await project.call("report", output=str(path))).text
    page = open_page(path)
    assert page.console == []
    denial, stop = page.find(data_kind="denial")
    assert "Denied a shell command (Bash)" in denial and "HOUSE-001" in denial
    assert "Stop refused" in stop and "checkout.py" in stop
    assert "cart.py" in page.find(data_kind="repair")[0]
    assert "Log instead of printing." in page.find(data_kind="edit")[0]
    [gate], [axes] = page.find(id="gate"), page.find(id="axes")
    assert all(part in gate for part in ("Gate blocked", "checkout.py:5", "chain validates"))
    assert "Type refused" in axes and "Domain admitted" in axes
    assert page.find(tag="svg", aria_label="At most 2 errors, and 2 at the end")
    assert not page.find(data_kind="law")
    assert "AgentDenied" in page.find(id="process")[0]

    assert f"{MARKUP}.py" in gate and "<script>" in gate
    assert MARKUP in page.find(tag="summary")[0]
    assert not page.tags & {"img", "script"}
    assert not re.search(r"https?:|@import|url\((?!#)", path.read_text())

    # The page may fetch nothing, and the console check would notice an attempt.
    path.write_text(path.read_text().replace("<main>", '<main><img src="beside.png">'))
    assert "Content Security Policy" in " ".join(open_page(path).console)


async def test_a_workspace_where_nothing_has_happened(project):
    page = await report(project)
    assert "Gate clear" in page.find(id="gate")[0]
    assert "No agent has worked here yet" in page.find(id="conversations")[0]


async def test_a_damaged_chain_is_reported_and_not_hidden(project):
    await play(project)
    await project.close()
    with closing(sqlite3.connect(database(project))) as ledger, ledger:
        ledger.execute("UPDATE log SET evidence = '{}' WHERE sequence = 2")
    page = await report(project)
    assert "chain is broken" in page.find(id="gate")[0]
    assert "receipt 2" in page.find(id="chain")[0]
    assert page.find(data_kind="denial")


def flush(seq, file, errors, failure=None):
    facts = {
        "documents": [{"file": file, "errors": errors, "warnings": 0, "codes": []}],
        "children": [{"file": file, "failure": failure}],
    }
    return Entry("flush", seq, content={file: "x"}, facts=facts, seq=seq, receipt_id="", effects=[])


def test_errors_go_down_only_when_a_check_finished_or_the_file_is_gone():
    gone = Entry("edit", 5, content={"b": None}, seq=5, receipt_id="", effects=[])
    unfinished = flush(3, "a", 0, "no-response")
    timeline = build_timeline(
        [flush(1, "a", 2), flush(2, "b", 1), unfinished, flush(4, "a", 0), gone]
    )
    assert [level.errors for level in timeline.levels] == [2, 3, 3, 1, 0]
    assert timeline.tally["fixed"] == 1


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=30), st.sampled_from([1, 100]))
def test_the_chart_keeps_its_peak_and_stays_small(counts, repeats):
    levels = [Level(time, count, 0) for time, count in enumerate(counts * repeats)]
    chart = pictures.chart(levels)
    assert f"At most {max(counts):,} error" in chart and f"{counts[-1]:,} at the end" in chart
    assert len(chart) < 16_000 and chart.count('class="grid"') <= 6
