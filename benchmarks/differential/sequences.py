"""Playing a sequence on a fresh project, and shrinking one that fails."""

import tempfile
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.differential import trees
from benchmarks.differential.actor import COMMIT
from benchmarks.differential.checkers import Checker
from benchmarks.differential.dice import Dice
from benchmarks.differential.edits import SUBMODULE
from benchmarks.differential.judge import Score
from benchmarks.differential.scene import Scene
from benchmarks.differential.steps import FIRST_COMMIT, Step
from benchmarks.differential.tables.editor import editor_for
from support.places import placed
from support.project import Project

# Upkeep in the background would look like a write by lspgate.
_GIT_SETTINGS = """\
[user]
name = test
email = test@example.invalid
[init]
defaultBranch = main
templateDir =
[maintenance]
auto = false
"""


@dataclass(frozen=True)
class Outcome:
    score: Score
    project: list[str]
    story: list[str]
    failed_at: dict[str, int]
    """For each kind of problem, how many steps had been played when it first showed."""


@dataclass(frozen=True)
class Stage:
    checker: Checker
    on: str = "host"
    faults: bool = False
    watch: str = "auto"

    async def play(self, seed: str, numbers: Sequence[int]) -> Outcome:
        dice = Dice(seed)
        with tempfile.TemporaryDirectory() as top:
            project = Project(Path(top).resolve())
            has_daemon = self.faults and dice.chance("daemon", 0.3)
            try:
                self._prepare(project)
                async with placed(project, self.on):
                    await project.call("trust")  # Some compilers run the project's code.
                    await project.close()  # Pairing ran a host, which must not meet the daemon.
                    scene = Scene(project, self.checker, has_daemon, self.watch == "portable")
                    return await self._play(scene, dice, numbers)
            finally:
                await project.close()

    async def shrink(self, seed: str, numbers: Sequence[int], kind: str) -> list[int]:
        async def needed(fewer: Sequence[int]) -> int | None:
            return (await self.play(seed, fewer)).failed_at.get(kind)

        return await shrink(numbers, needed)

    def _prepare(self, project: Any) -> None:
        server = self.checker.server
        project.env["PATH"] = server.search_path
        languages = f'[languages]\n{server.language.name} = ["{server.id}"]'
        project.configure(f'{languages}\n[places]\nwatch = "{self.watch}"')
        (project.home / ".gitconfig").write_text(_GIT_SETTINGS)

    async def _play(self, scene: Scene, dice: Dice, numbers: Sequence[int]) -> Outcome:
        root, score = scene.project.root, scene.judge.score
        first = editor_for(self.checker, {}, dice.at("project"), 10).found_project()
        trees.write(root, first)
        scene.ask(root, "git init")
        if (root / SUBMODULE).exists() and dice.chance("submodule", 0.4):
            scene.ask(root / SUBMODULE, f"git init && {COMMIT}")
            scene.ask(root, f"git submodule add ./{SUBMODULE} && git submodule absorbgitdirs")
        scene.ask(root, f"{COMMIT} && git tag {FIRST_COMMIT}")
        scene.add_workspace(root)
        failed_at: dict[str, int] = {}

        def note_problems(played: int, known: int) -> None:
            for problem in score.problems[known:]:
                failed_at.setdefault(problem.kind, played)
                scene.say(f"WRONG ({problem.kind}): {problem.text}")

        # A computer or container has one folder.
        worktrees = self.on in ("host", "sandbox") and dice.chance("worktrees", 0.4)
        for played, number in enumerate(numbers, 1):
            known = len(score.problems)
            if kind := await Step(scene, dice.at(number), number).play(self.faults, worktrees):
                score.counts.update(["steps", f"step: {kind}"])
            note_problems(played, known)
        known = len(score.problems)
        await _finish(scene)
        note_problems(len(numbers), known)
        return Outcome(score, trees.describe({}, first), scene.story, failed_at)


async def _finish(scene: Scene) -> None:
    scene.story.append("at the end")
    for agent in sorted(scene.agents.values(), key=lambda agent: agent.parent is None):
        if not agent.has_ended:
            await scene.stop(agent)
    for workspace in scene.workspaces:
        await scene.gate(workspace, None)
    scene.check_untouched()


async def shrink(
    numbers: Sequence[int], needed: Callable[[Sequence[int]], Awaitable[int | None]]
) -> list[int]:
    """Drop steps until each one matters. `needed` says after how many a sequence fails, if so."""
    kept, size = list(numbers), len(numbers)
    while size > 1:
        size, start, before = (size + 1) // 2, 0, len(kept)
        while start < len(kept):
            fewer = kept[:start] + kept[start + size :]
            if fewer and (length := await needed(fewer)):
                kept = fewer[:length]
            else:
                start += size
        if size == 1 and 1 < len(kept) < before:
            size = 2
    return kept
