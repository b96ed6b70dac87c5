"""The event log, as pm4py reads and writes it, and as it arrives damaged."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from exports.scenes import foreign_log, play
from lspgate.api import Failure
from lspgate.api.law import Effect, Entry
from lspgate_exports.mining import ocel
from lspgate_exports.mining.history import to_log
from support.toolchain import program

GOOD = ("CompositorFlush", "CompositorFlushAdmitted", "ScanComplete")
WHOLE = json.dumps(foreign_log({"f1": GOOD}), indent=1)


def values(member):
    return {attribute["name"]: attribute["value"] for attribute in member["attributes"]}


@pytest.mark.extended
async def test_pm4py_loses_nothing_and_what_it_writes_is_replayed(project):
    await play(project)
    project.write({"café <1>.py": "x: int = ''\n", "web.ts": "let y;\n"})
    await project.call("LspDiagnostics", file_path="café <1>.py")
    await project.call("gate.check")
    assert not (await project.call("ocel.export", output="../home/log.jsonocel")).failed
    paths = [project.home / f"{name}.jsonocel" for name in ("log", "again", "damaged")]
    script = Path(__file__).with_name("with_pm4py.py")
    done = subprocess.run([program("python", "pm4py"), script, *paths], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    seen, log = json.loads(done.stdout.splitlines()[-1]), json.loads(paths[0].read_text())

    events = log["events"]
    assert seen["events"] == [event["id"] for event in events]
    assert sorted(seen["objects"]) == sorted(found["id"] for found in log["objects"])
    assert seen["relations"] == sum(len(event["relationships"]) for event in events)
    assert seen["documents"] == sum(int(values(e).get("document_count", 0)) for e in events) > 0
    edges = (await project.call("process.dfg")).data["edges"]
    assert sorted(seen["edges"], key=str) == sorted(edges, key=str)
    moves = {"AgentEdit", "AgentDenied", "RepairApplied", "AgentStopRefused", "AndonCodePresent"}
    assert moves <= {event["type"] for event in events}
    kinds = {found["name"] for found in log["objectTypes"]}
    assert {"document", "flush", "conversation", "server"} <= kinds
    [cart] = [found for found in log["objects"] if found["id"] == "document:cart.py"]
    assert values(cart)["uri"] == (project.root / "cart.py").as_uri()
    assert values(cart)["language"] == "python" and int(values(cart)["version"]) >= 3
    first = values(next(event for event in events if event["type"] == "CompositorFlush"))
    assert first["fitness"] == "1.0" and 0 < float(first["precision"]) < 1

    own, again = [await project.call("process.replay", ocel_path=str(path)) for path in paths[:2]]
    # No server checked web.ts, so one flush is incomplete.
    assert len({violation["case"] for violation in again.data["violations"]}) == 1
    assert again.data == own.data
    damaged = await project.call("process.replay", ocel_path=str(paths[2]))
    pulled = {values(event)["flush_id"] for event in events if event["type"] == "AndonCodePresent"}
    response = "Response(AndonCodePresent, CompositorFlushBlocked)"
    assert {v["case"] for v in damaged.data["violations"] if v["constraint"] == response} == pulled
    assert damaged.exit_code == 1 and response in damaged.text


def test_events_keep_their_order_when_the_clock_is_set_back():
    def edit(seq, time):
        effects = [Effect("activity", (), "AgentEdit")]
        return Entry("edit", time, seq=seq, receipt_id="", effects=effects)

    log = to_log([edit(0, 100), edit(1, 100), edit(2, 50)], str)
    assert len({event.time for event in log.events}) == 3
    read = ocel.read("log", "".join(ocel.write(log)).encode())
    assert [event.id for event in read.events] == ["e0.0", "e1.0", "e2.0"]


async def test_events_since_a_number_a_time_or_an_age(project):
    project.write({"a.py": "x = 1\n"})
    start = (await project.call("ocel.events")).data["seq"]
    await project.call("LspDiagnostics", file_path="a.py")
    later = await project.call("ocel.events", since=start)
    assert tuple(event["type"] for event in later.data["events"]) == GOOD
    assert "a.py" in later.text
    time = later.data["events"][0]["time"]
    for since, count in ((time, 2), ("1h", 4), (str(later.data["seq"]), 0), ("2999-01-01", 0)):
        assert len((await project.call("ocel.events", since=since)).data["events"]) == count
    for since in ("yesterday", "99999999999d", ""):
        assert (await project.call("ocel.events", since=since)).exit_code == 64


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
