"""`python -m benchmarks.projects.breaks NAME ...`: seeded breaking edits in real projects.

One declaration at a time gets another name, and its uses do not. The what-if, the after-edit report
and the stop must each object if and only if the project's own compiler does.
"""

import argparse
import asyncio
import sys
from typing import Any

from benchmarks.differential.judge import is_doubtful, named_in
from benchmarks.projects.real import Recipe, opened, recipes
from support.agents import Player


async def play(project: Any, recipe: Recipe, count: int, seed: int) -> bool:
    agent, debt, is_right = Player(project, "claude"), recipe.errors(), True
    await agent.start()
    for file, name, line in recipe.declarations(count, seed):
        shown, old = str(file.relative_to(recipe.root)), file.read_text()
        lines = old.split("\n")
        lines[line - 1] = lines[line - 1].replace(name, f"{name}Two", 1)
        new = "\n".join(lines)
        tried = await project.call("check", paths=[shown], content=new)
        foreseen = [d for d in tried.data["new_diagnostics"] if d["severity"] == "error"]
        told, stop = await agent.write({shown: new}), await agent.stop()
        breaks = recipe.errors() != debt
        await agent.write({shown: old})
        is_mended = not (await agent.stop()).denied
        report = "pending" if is_doubtful(told.text) else False
        answers = bool(foreseen), bool(named_in(told.text)) or report, stop.denied
        is_right &= is_mended and all(answer in (breaks, "pending") for answer in answers)
        cells = (recipe.name, f"{shown}:{line} {name}", breaks, *answers, is_mended)
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    await project.close()
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--edits", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    given, is_right = parser.parse_args(), True
    print("| Project | Edit | Compiler | What-if | Report | Stop | Clear once undone |")
    print("|---" * 7 + "|")
    for recipe in (recipes()[name] for name in given.names):
        with opened(recipe) as project:
            is_right &= asyncio.run(play(project, recipe, given.edits, given.seed))
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
