import argparse
import asyncio
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from benchmarks.soak.report import Report
from benchmarks.soak.run import Plan, Soak
from benchmarks.soak.stage import DISKS
from benchmarks.soak.truth import LANGUAGES
from support.toolchain import CHECKOUT


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak")
    parser.add_argument("--calls", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=10, help="each ends with a rest")
    parser.add_argument("--readers", type=int, default=2, help="in each workspace")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--servers", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--fault-every", type=int, default=80, metavar="MOVES")
    parser.add_argument("--full-disks", action="store_true", help="of a tmpfs, in a namespace")
    parser.add_argument("--upgrade-from", metavar="COMMIT", help="needs a package index")
    parser.add_argument("--verbose", action="store_true", help="list what faults made fail")
    parser.add_argument("--inside", nargs=2, type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


def install(uv: Path, python: Path | str, source: Path) -> None:
    anew = ("--reinstall-package=lspgate", "--compile-bytecode")
    subprocess.run([uv, "pip", "install", "--quiet", *anew, "--python", python, source], check=True)


def enter(given: argparse.Namespace, top: Path) -> int:
    """Run this again: on the release, like a program that uses it, and with disks of its own."""
    python, uv = Path(sys.executable), Path(sys.executable).with_name("uv")
    if given.upgrade_from:
        (top / "release").mkdir()
        archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", given.upgrade_from])
        subprocess.run(["tar", "-x", "-C", top / "release"], input=archive, check=True)
        subprocess.run([uv, "venv", "--quiet", "--python", python, top / "venv"], check=True)
        install(uv, python := top / "venv/bin/python", top / "release")
    view: list[str | Path] = ["bwrap", "--dev-bind", "/", "/", "--unshare-user"]
    for name, size in DISKS.items():
        view += ["--size", str(size), "--tmpfs", top / name]
    again: list[str | Path] = [python, "-m", "benchmarks.soak", *sys.argv[1:], "--inside", top, uv]
    return subprocess.call([*view * given.full_disks, *again], cwd=CHECKOUT)


def show(report: Report, seconds: float, verbose: bool) -> None:
    def counts(counter: Counter[str]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in (+counter).most_common())

    rows = {
        "calls": f"{report.calls.total():,} in {seconds:.0f} s, the slowest {report.slowest:.1f} s",
        "outcomes": counts(report.calls),
        "held to the truth": counts(report.judged),
        "faults": counts(report.faults),
        "chains": "; ".join(report.chains),
        "problems": len(report.problems),
    }
    for name, value in rows.items():
        print(f"{name:<18} {value}")
    for problem in report.problems[:60]:
        print(f"  {problem}")
    for excuse, count in report.excuses.most_common(200 if verbose else 0):
        print(f"{count:>6} {excuse}")


def main() -> int:
    given, began = parse(), time.monotonic()
    if not given.inside:
        with tempfile.TemporaryDirectory() as top:
            return enter(given, Path(top).resolve())
    top, uv = given.inside
    upgrade = partial(install, uv, sys.executable, CHECKOUT) if given.upgrade_from else None
    sizes = given.calls, given.rounds, given.readers, given.servers, given.fault_every
    soak = Soak(top, Plan(*sizes, given.seed, given.full_disks, upgrade))
    try:
        asyncio.run(soak.run())
    finally:
        show(soak.report, time.monotonic() - began, given.verbose)
    return int(bool(soak.report.problems))


if __name__ == "__main__":
    sys.exit(main())
