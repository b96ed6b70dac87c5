"""`python -m benchmarks.projects [NAME ...]`: `check .` and seeded renames on real projects."""

import argparse
import json
import sys
from collections import Counter
from typing import Any

from benchmarks.projects.real import Recipe, opened, recipes

_SECONDS = 900


def compare(project: Any, recipe: Recipe, expected: list[tuple[str, int]]) -> tuple[str, bool]:
    """Errors in files that the project's checkers leave out do not count, on either side."""
    result = json.loads(project.cli("--json", "check", ".", timeout=_SECONDS).stdout)
    errors = [each for each in result["diagnostics"] if each["severity"] == "error"]
    own = [each for each in errors if "not block" not in each["message"]]
    own = [each for each in own if each["source"].lower() not in ("ruff", "rules", "canary")]
    ours, theirs = Counter((each["file"], each["line"]) for each in own), Counter(expected)
    for place in (ours - theirs) + (theirs - ours):
        print(f"  {recipe.name} differs at {place}: {ours[place]} against {theirs[place]}")
    if result["status"] == "unknown":
        print(f"  {recipe.name}: {result['text'][:600]}")
    counts = f"{result['checked']} | {ours.total()} / {theirs.total()} | {len(errors) - len(own)}"
    return counts, ours == theirs and "gave no answer" not in result["text"]


def rename(project: Any, recipe: Recipe, count: int, seed: int) -> Counter[str]:
    """Each is committed, so that one which breaks something can be found."""
    outcomes: Counter[str] = Counter()
    for file, name, line in recipe.declarations(count, seed):
        new = f"{name}Two" if name[0].isupper() or name != name.lower() else f"{name}_two"
        done = project.cli("--json", "rename", f"{file}:{line}", name, new, timeout=_SECONDS)
        result = json.loads(done.stdout)
        changed = project.git("status", "--porcelain").splitlines()
        assert bool(changed) != bool(result["reason"]), result["text"]
        assert result["reason"] != "internal-error", result["text"]
        outcomes["made" if changed else "refused"] += 1
        outcomes["files"] += len(changed)
        project.git("add", "--all")
        project.git("commit", "--quiet", "--allow-empty", f"--message={name}")
        if not changed:
            print(f"  {recipe.name} keeps {name}: {' '.join(result['text'].split())[:300]}")
    return outcomes


def main() -> None:
    known = recipes()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*known])
    parser.add_argument("--renames", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rows, is_right = [], True
    for recipe in (known[name] for name in arguments.names):
        with opened(recipe) as project:
            errors, tests = recipe.errors(), recipe.outcome()
            project.git("clean", "--quiet", "-fd")  # What its tests left.
            counts, agrees = compare(project, recipe, errors)
            renames = rename(project, recipe, arguments.renames, arguments.seed)
            after = recipe.errors(), recipe.outcome()
            for broken in sorted(map(str, {*after[0], *after[1]} ^ {*errors, *tests})):
                print(f"  {recipe.name} after the renames: {broken}")
        same = [
            "same" if a == b else "DIFFERS" for a, b in zip(after, (errors, tests), strict=True)
        ]
        is_right &= agrees and after == (errors, tests)
        made = f"{renames['made']} in {renames['files']} files | {renames['refused']}"
        rows.append(
            f"| {recipe.name} | {counts} | {made} | {same[0]} | {same[1] if tests else '–'} |"
        )
        print(rows[-1], flush=True)
    heading = (
        "Project | Files | Errors, ours / its own | Outside | Renames | Refused | Checker | Tests"
    )
    print(f"\n| {heading} |", "|---" * 8 + "|", *rows, sep="\n")
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
