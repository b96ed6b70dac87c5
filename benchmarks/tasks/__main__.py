"""Prints each task's calls and characters, and the time that a definition's body adds."""

import statistics
import sys
from contextlib import ExitStack
from functools import partial
from typing import Any

from benchmarks.stage import McpAgent, timed, workspace
from benchmarks.tasks.agents import Agent
from benchmarks.tasks.scripts import TASKS, Task
from support.toolchain import copy_rich, copy_rxjs

_CORPORA = {
    "rich": ("ty", copy_rich, "ty check --output-format=concise"),
    "rxjs": ("typescript-language-server", copy_rxjs, "tsc"),
}


def run(task: Task, project: Any) -> list[Agent]:
    agents, results = [], []
    for script in (task.with_lspgate, task.with_grep):
        agent = Agent(project, _CORPORA[task.corpus][2])
        script(agent)
        assert all(fact in agent.read for fact in task.facts), (task.title, agent.read)
        assert not (task.writes and agent.new_errors()), task.title
        project.git("add", "--all")
        results.append(project.git("diff", "--cached"))
        project.git("reset", "--hard")
        agents.append(agent)
        if "--verbose" in sys.argv:
            print(agent.read)
    assert results[0] == results[1] and bool(results[0]) == task.writes, (task.title, results)
    return agents


def body_costs(project: Any) -> None:
    agent = McpAgent(project)
    for title, at in [
        ("by name", {"symbol": "Text.wrap"}),
        ("from a use", {"file_path": "rich/text.py", "symbol": "divide_line"}),
    ]:
        asks = [partial(agent.call, "LspGoToDefinition", **at, body=b) for b in (False, True)]
        times = list(zip(*([timed(ask) for ask in asks] for _ in range(300)), strict=True))
        # On a busy machine only the fastest calls are free of waits for a core.
        figures = {"median": [*map(statistics.median, times)], "fastest": [*map(min, times)]}
        for how, (plain, whole) in figures.items():
            print(f"A definition {title}, {how}: {plain:.1f} ms, {whole - plain:+.1f} for its body")
    agent.close()


def main() -> None:
    def row(title: str, a: int, b: int, c: int, d: int) -> None:
        print(f"| {title} | {a} / {b} | {c:,} / {d:,} | {c / d:.2f}× |")

    with ExitStack() as stack:
        projects = {
            name: stack.enter_context(workspace(server, fill))
            for name, (server, fill, _) in _CORPORA.items()
        }
        projects["rich"].write({".git/info/attributes": "*.py diff=python\n"})
        rows = []
        for task in TASKS:
            agents = run(task, projects[task.corpus])
            rows.append([*(each.calls for each in agents), *(len(each.read) for each in agents)])
            row(task.title, *rows[-1])
        row("All ten", *map(sum, zip(*rows, strict=True)))
        body_costs(projects["rich"])


main()
