import argparse
import asyncio
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.soak.run import ROUNDS, Report, Soak
from benchmarks.soak.truth import LANGUAGES

_MEMORY_GROWTH = 1.1
_WARM_CALLS = 1000
"""Before that, libraries are still loading and bounded caches still filling."""
_DESCRIPTOR_GROWTH = 8
"""A connection or a sandbox may be open at one rest and not at another."""


def growth(report: Report) -> list[str]:
    found = []
    is_warm = report.calls.total() / ROUNDS >= _WARM_CALLS
    if is_warm and report.megabytes[-1] > report.megabytes[0] * _MEMORY_GROWTH:
        found.append("memory grew after the warm-up")
    if report.descriptors[-1] > report.descriptors[0] + _DESCRIPTOR_GROWTH:
        found.append("descriptors grew after the warm-up")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak")
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--conversations", type=int, default=20, choices=range(6, 101), metavar="N")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--servers", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--fault-every", type=int, default=60, metavar="CALLS")
    parser.add_argument(
        "--verbose", action="store_true", help="list the failures that faults caused"
    )
    given, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as top:
        soak = Soak(Path(top).resolve(), given.seed, given.fault_every)
        report = asyncio.run(soak.run(given.calls, given.conversations, given.servers))
    problems = report.problems + growth(report)
    rows = {
        "calls": f"{report.calls.total():,} in {time.monotonic() - began:.0f} s, "
        f"the slowest {report.slowest:.1f} s",
        "outcomes": ", ".join(f"{count:,} {name}" for name, count in report.calls.most_common()),
        "held to the truth": f"{report.verdicts:,}",
        "faults": ", ".join(f"{count:,} {name}" for name, count in report.faults.most_common()),
        "MB at each rest": ", ".join(f"{size:.0f}" for size in report.megabytes),
        "descriptors": ", ".join(map(str, report.descriptors)),
        "chains": "; ".join(report.chains),
        "problems": len(problems),
    }
    for name, value in rows.items():
        print(f"{name:<18} {value}")
    for problem in problems[:40]:
        print(f"  {problem}")
    for excuse, count in report.excuses.most_common(40 if given.verbose else 0):
        print(f"{count:>6} {excuse}")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
