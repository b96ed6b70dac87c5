"""A short soak, and proof that each of its judges can fail."""

import subprocess
import sys
from random import Random
from types import SimpleNamespace

import psutil
import pytest

from lspgate.client.python import Answer
from support.toolchain import CHECKOUT

sys.path.append(str(CHECKOUT))
from benchmarks.soak import judges
from benchmarks.soak.report import Report, Rest
from benchmarks.soak.stage import Stage
from benchmarks.soak.truth import LANGUAGES, Error, Package, Window

ERROR = {Error("a.py", 3, 7_000_001)}
LINE = "a.py:3:1: error: Literal[7000001]"
REPORT, REFUSAL = f"lspgate: 1 new error:\n{LINE}", f"Your changes left 1 error:\n{LINE}"
PASSED = f"The agent stopped with 1 error:\n{LINE}"
NONE = set()


def diagnostic(file, stamp):
    return SimpleNamespace(file=file, line=3, severity="error", message=f"Literal[{stamp}]")


def test_a_short_soak():
    short = "--calls=50 --rounds=1 --readers=1 --servers=ty --fault-every=12 --full-disks"
    argv = [sys.executable, "-m", "benchmarks.soak", *short.split()]
    done = subprocess.run(argv, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for kind in ("verdicts", "reports", "stops", "what-ifs", "renames", "replaces", "killed"):
        assert kind in done.stdout


def test_stale_and_falsely_clean_verdicts_and_hovers(tmp_path):
    package, random = Package(tmp_path, "p", LANGUAGES["ty"]), Random(1)
    [file, *_] = package.callers
    for stamp in (7_000_001, 7_000_002):
        package.save(file, stamp, random)
    window = Window(package)
    assert not window.mistakes([file], [diagnostic("p_0.py", 7_000_002)])
    assert window.mistakes([file], [diagnostic("p_0.py", 7_000_001)])
    assert window.mistakes([file], [])
    assert not window.mistakes_in_hover("(a: Literal[0])")
    assert window.mistakes_in_hover("(a: Literal[7000001])") and window.mistakes_in_hover("")


def test_wrong_reports():
    assert not judges.report(REPORT, ERROR, ERROR)
    assert not judges.report("lspgate could not check a.py", ERROR, ERROR)
    assert judges.report("", ERROR, ERROR) and judges.report(REPORT, NONE, NONE)
    assert judges.is_own_fault("KeyError('a'). Please report it")
    assert not judges.is_in_doubt("lspgate: your last stop was unknown, not clear.")


def test_wrong_stops():
    assert not judges.stop(REFUSAL, True, ERROR, ERROR, NONE)
    assert not judges.stop(PASSED, False, ERROR, ERROR, ERROR)
    assert judges.stop("", False, ERROR, ERROR, NONE), "a false clear"
    assert judges.stop(PASSED, False, ERROR, ERROR, NONE), "it was never refused"
    assert judges.stop(REFUSAL, True, NONE, NONE, NONE), "a false block"
    assert judges.stop("No.", True, NONE, NONE, NONE)


def test_wrong_what_ifs_and_edits():
    told = Answer(new_diagnostics=[diagnostic("a.py", 7_000_001)], fixed=0)
    assert not judges.change(told, ERROR, NONE)
    assert judges.change(told, NONE, NONE) and judges.change(Answer(fixed=0), ERROR, NONE)
    assert judges.change(Answer(fixed=1), NONE, NONE)
    before, after = {"a": b"1", "b": b"1"}, {"a": b"2", "b": b"2"}
    assert not judges.disk(after, before, after)
    assert judges.disk({"a": b"2", "b": b"1"}, before, after)


@pytest.mark.parametrize(
    "grown",
    [
        {"megabytes": 120},
        {"descriptors": 30},
        {"stored": {"state/law": 10**7}},
        {"stored": {"logs": 10**5}},
    ],
)
def test_growth(grown):
    first, last = Rest(0, 100, 20, {}), Rest(1000, 101, 21, {"state/law": 10**6})
    assert not judges.growth([first, last])
    assert judges.growth([first, last._replace(**grown)])


async def test_an_orphan(tmp_path):
    stage = Stage(tmp_path, Report())
    program = tmp_path / "stray"
    program.symlink_to("/bin/cat")
    stage.daemon = lambda: None
    with psutil.Popen([program], stdin=subprocess.PIPE):
        await stage.expect_no_orphan(["stray"], seconds=0)
    await stage.expect_no_orphan(["stray"], seconds=0)
    assert len(stage.report.problems) == 1
