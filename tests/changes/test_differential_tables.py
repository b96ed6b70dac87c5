"""Twenty steps of the differential test in each language that is a table."""

import subprocess
import sys

import pytest

from support.toolchain import CHECKOUT

TABLES = sorted(file.stem for file in CHECKOUT.glob("benchmarks/differential/tables/*.toml"))


@pytest.mark.extended
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("language", TABLES)
def test_reports_and_stops_agree_with_the_compiler(language):
    flags = [f"--server={language}", "--steps=20", "--shrink=0"]
    argv = [sys.executable, "-m", "benchmarks.differential", *flags]
    done = subprocess.run(argv, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    counts = {line.split()[0]: line for line in done.stdout.splitlines()}
    assert " 0 with errors due" not in counts["reports"] + counts["stops"], done.stdout
