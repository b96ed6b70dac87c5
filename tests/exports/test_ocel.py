"""The event log, as pm4py reads and writes it, and as it arrives damaged."""

import json
import os

import pytest

from exports.scenes import foreign_log
from lspgate.api import Failure
from lspgate_law.mesh.events import Effect, Entry
from lspgate_law.mining import ocel
from lspgate_law.mining.history import to_log

GOOD = ("CompositorFlush", "CompositorFlushAdmitted", "ScanComplete")
WHOLE = json.dumps(foreign_log({"f1": GOOD}), indent=1)


def values(member):
    return {attribute["name"]: attribute["value"] for attribute in member["attributes"]}


def test_events_keep_their_order_when_the_clock_is_set_back():
    def edit(seq, time):
        effects = [Effect("activity", (), "AgentEdit")]
        return Entry("edit", time, seq=seq, receipt_id="", effects=effects)

    log = to_log([edit(0, 100), edit(1, 100), edit(2, 50)], str)
    assert len({event.time for event in log.events}) == 3
    read = ocel.read("log", "".join(ocel.write(log)).encode())
    assert [event.id for event in read.events] == ["e0.0", "e1.0", "e2.0"]


def changed(change):
    log = json.loads(WHOLE)
    change(log)
    return json.dumps(log)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (" \n", "it is empty"),
        ('{"ocel:global-log": {}, "ocel:events": {}}', "OCEL 1.0"),
        ('<?xml version="1.0"?><log/>', "XML"),
        (b"SQLite format 3\0", "SQLite"),
        ("case,activity\n1,a\n", "not JSON"),
        (WHOLE.replace(",", "", 1), "not JSON"),
        ("[]", "not an object"),
        ("[" * 100_000, "nested too deeply"),
        (changed(lambda log: log.pop("objects")), "no array `objects`"),
        (changed(lambda log: log["events"].clear()), "no events"),
        (changed(lambda log: log["events"].append(7)), "event 4 has no `id`"),
        (changed(lambda log: log["events"][1].pop("type")), "event 2 has no `type`"),
        (changed(lambda log: log["events"][0].update(time="noon")), "noon, is not ISO 8601"),
        (changed(lambda log: log["events"].append(log["events"][0])), "two events have the id"),
        (changed(lambda log: log["objects"].clear()), "f1, which is not listed"),
    ],
    ids=lambda given: repr(given)[:30],
)
async def test_a_bad_log_is_refused_with_its_cause(project, content, cause):
    project.write({"log.json": content})
    result = await project.call("process.replay", ocel_path="log.json")
    assert result.reason == "unreadable" and cause in result.text


def test_a_log_that_is_cut_off_anywhere_is_called_so():
    for end in range(1, len(WHOLE)):
        with pytest.raises(Failure, match="cut off"):
            ocel.read("log", WHOLE[:end].encode())


async def test_what_is_no_file_of_a_fit_size_is_not_read(project):
    with open(project.root / "big.json", "wb") as big:
        big.truncate(ocel.MAX_BYTES + 1)
    os.mkfifo(project.root / "queue")
    causes = {"big.json": "too large", "queue": "pipe", "gone": "not exist", ".": "folder"}
    for name, cause in causes.items():
        result = await project.call("process.replay", ocel_path=name)
        assert result.reason == "unreadable" and cause in result.text
        assert "source" not in result.text and "max_file_bytes" not in result.text


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + WHOLE.replace("\n", "\r\n"),
        changed(lambda log: log["events"].reverse()),
        WHOLE.replace("T10:00:00Z", " 12:00:00+02:00").replace(":01Z", ":01"),
        WHOLE.replace(":01Z", ":00Z").replace(":02Z", ":00Z"),
    ],
    ids=["bom-crlf", "unsorted", "zones", "one-instant"],
)
async def test_logs_as_other_tools_save_them(project, content):
    project.write({"é log.json": content})
    uri = (project.root / "é log.json").as_uri()
    [variant] = (await project.call("process.variants", ocel_path=uri)).data["variants"]
    assert tuple(variant["activities"]) == GOOD
