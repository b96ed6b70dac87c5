"""A short soak, and proof that its judge can tell a wrong verdict."""

import subprocess
import sys
from random import Random
from types import SimpleNamespace

from support.toolchain import CHECKOUT


def test_a_short_soak():
    short = ["--calls", "300", "--conversations", "6", "--servers", "ty", "--fault-every", "20"]
    argv = [sys.executable, "-m", "benchmarks.soak", *short]
    done = subprocess.run(argv, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "servers killed" in done.stdout


def test_the_truth_tells_stale_and_falsely_clean_verdicts(project, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    from benchmarks.soak.truth import LANGUAGES, Package, Window

    package, random = Package(project.root / "p", LANGUAGES["ty"]), Random(1)
    [file, *_] = package.callers
    stamps = []
    while len(stamps) < 2:
        file.change(random)
        stamps += filter(None, file.history[-1:])

    def mistakes(*named):
        error = {"file": "p/caller0.py", "line": 3, "severity": "error"}
        errors = [SimpleNamespace(**error, message=f"Literal[{stamp}]") for stamp in named]
        return Window(package).mistakes([file], errors)

    assert not mistakes(stamps[1])
    assert mistakes(stamps[0]) and mistakes()
