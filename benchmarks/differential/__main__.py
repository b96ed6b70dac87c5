import argparse
import asyncio
import itertools
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from benchmarks.differential.checkers import SERVERS, Checker
from benchmarks.differential.judge import KINDS
from benchmarks.differential.sequences import Stage
from support.events import unreliable
from support.places import EVERY_PLACE

_COMMAND = "python -m benchmarks.differential"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=_COMMAND)
    parser.add_argument("--server", choices=SERVERS, default="ty")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--faults", action="store_true", help="lose hooks, overlap, kill daemons")
    parser.add_argument("--on", choices=EVERY_PLACE, default="host")
    parser.add_argument("--watch", choices=("auto", "portable", "scan"), default="auto")
    parser.add_argument("--bad-events", action="store_true", help="drop, delay and merge them")
    parser.add_argument("--length", type=int, default=25, help="the steps of one sequence")
    parser.add_argument("--shrink", type=int, default=3, metavar="N", help="failures to shrink")
    parser.add_argument("--replay", metavar="SEQUENCE:STEPS", help="as in 1.4:2,5-7; tells all")
    parser.add_argument("--shorten", action="store_true", help="shrink what is replayed")
    parser.add_argument("--verbose", action="store_true", help="count each kind of step")
    return parser.parse_args()


async def _replay(stage: Stage, given: argparse.Namespace) -> int:
    seed, _, listed = given.replay.rpartition(":")
    spans = [[int(end) for end in span.split("-")] for span in listed.split(",")]
    numbers = [number for span in spans for number in range(span[0], span[-1] + 1)]
    outcome = await stage.play(seed, numbers)
    if given.shorten and outcome.failed_at:
        await _print_shrunk(stage, given, seed, numbers, next(iter(outcome.failed_at)))
    else:
        print("\n".join([*outcome.project, *outcome.story]))
    return int(bool(outcome.failed_at))


async def _print_shrunk(
    stage: Stage, given: argparse.Namespace, seed: str, numbers: Sequence[int], kind: str
) -> None:
    short = await stage.shrink(seed, numbers, kind)
    flags = f"--server {given.server} --on {given.on}{' --faults' if given.faults else ''}"
    flags += f" --watch {given.watch}{' --bad-events' if given.bad_events else ''}"
    print(f"\n{_COMMAND} {flags} --replay {seed}:{','.join(map(str, short))}")
    print("\n".join((await stage.play(seed, short)).story), flush=True)


async def _run(stage: Stage, given: argparse.Namespace) -> int:
    counts: Counter[str] = Counter()
    failures, began = [], time.monotonic()
    for index in itertools.count(1):
        if (left := given.steps - counts["steps"]) <= 0:
            break
        seed, numbers = f"{given.seed}.{index}", range(1, min(left, given.length) + 1)
        outcome = await stage.play(seed, numbers)
        counts += outcome.score.counts + Counter(["sequences"])
        counts.update(problem.kind for problem in outcome.score.problems)
        for kind, length in outcome.failed_at.items():
            text = next(p.text for p in outcome.score.problems if p.kind == kind)
            print(f"{seed}:1-{length} {kind}: {text}", file=sys.stderr)
        # What goes wrong later in a sequence often follows from the first.
        for kind, length in list(outcome.failed_at.items())[:1]:
            failures.append((seed, numbers[:length], kind))
    _print_score(counts, time.monotonic() - began, given.verbose)
    for seed, numbers, kind in sorted(failures, key=lambda f: len(f[1]))[: given.shrink]:
        await _print_shrunk(stage, given, seed, numbers, kind)
    return int(bool(failures))


def _print_score(counts: Counter[str], seconds: float, is_verbose: bool) -> None:
    rows = {"steps": f"{counts['steps']:,} in {counts['sequences']} sequences, {seconds:.0f} s"}
    for what in ("reports", "stops", "gates"):
        rows[what] = f"{counts[what]:,}, of which {counts[f'{what} with errors']:,} with errors due"
    rows["errors due"] = f"{counts['errors due']:,}, and {counts['errors either way']:,} either way"
    for weather, words in (("calm", "without faults"), ("disturbed", "after a fault")):
        if total := counts[weather]:
            unknown = counts[f"unknown {weather}"]
            rows[f"unknown {words}"] = f"{unknown:,} of {total:,} answers, {unknown / total:.1%}"
    rows |= {name: f"{counts[name]:,}" for name in ("daemons killed", "restarts") if counts[name]}
    rows |= {kind: f"{counts[kind]:,}" for kind in KINDS}
    rows |= {name: f"{counts[name]:,}" for name in sorted(counts) if ": " in name and is_verbose}
    print("\n".join(f"{name:<26} {value}" for name, value in rows.items()), flush=True)


def main() -> int:
    given = _arguments()
    events = unreliable(given.seed) if given.bad_events else nullcontext({})
    with tempfile.TemporaryDirectory() as home, events as counts:
        checker = Checker(SERVERS[given.server], Path(home).resolve())
        stage = Stage(checker, given.on, given.faults, given.watch)
        code = asyncio.run((_replay if given.replay else _run)(stage, given))
    for name in sorted(counts):
        print(f"{name:<26} {counts[name]:,}")
    return code


if __name__ == "__main__":
    sys.exit(main())
