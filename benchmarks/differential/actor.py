"""The means of whoever makes a step: tool calls, saves and git, each told to the oracle."""

from collections.abc import Callable
from typing import Any

from benchmarks.differential import trees
from benchmarks.differential.dice import Dice, Impossible
from benchmarks.differential.edits import EDITS, SUBMODULE, Editor
from benchmarks.differential.oracle import Due, Manner
from benchmarks.differential.scene import Agent, Scene
from benchmarks.differential.tables.editor import editor_for
from benchmarks.differential.trees import Tree

COMMIT = "git add --all && git commit --quiet --message 'fix merge logic'"

Deed = Callable[[], Due]


class Actor:
    """Without an agent it is a person, who has no hooks."""

    def __init__(self, scene: Scene, dice: Dice, number: int) -> None:
        self._scene, self._dice, self._number = scene, dice, number
        self._here = scene.workspaces[0]
        self._agent: Agent | None = None
        self._failed = False
        self._edits = 0

    @property
    def _now(self) -> Tree:
        return self._here.history.now

    def _editor(self, tree: Tree) -> Editor:
        self._edits += 1
        first = 100 * self._number + 20 * self._edits
        return editor_for(self._scene.checker, tree, self._dice.at(self._edits), first)

    def _edited(self, tree: Tree) -> Tree:
        edit = self._dice.weighted(f"edit {self._edits}", EDITS)
        if (after := self._editor(tree).apply(edit)) == tree:
            raise Impossible(edit)
        self._scene.judge.score.counts[f"edit: {edit}"] += 1
        return after

    def _record(self, agent: Agent | None, after: Tree, how: Manner = "plain") -> Due:
        name = agent.name if agent else None
        return self._here.history.record(name, after, self._here.head, how)

    def _save(self, after: Tree, is_own: bool = True, how: Manner = "plain") -> Due:
        self._scene.write(self._here.root, self._now, after)
        return self._record(self._agent if is_own else None, after, how)

    def _git(self, command: str, how: Manner | None = None) -> Due:
        """Without `how`, what the command changes is git's doing."""
        root = self._here.root
        self._failed = not self._scene.run(root, command)
        # A command that git refuses can still change files, and leaves no record of that.
        if self._failed and not self._scene.ask(root, "git ls-files --unmerged"):
            how = how or "discard"
        due = self._record(self._agent if how else None, trees.read(root), how or "plain")
        self._here.head = self._scene.commit(root, "HEAD")
        return due

    def _commit_command(self) -> str:
        has_submodule = (self._here.root / SUBMODULE / ".git").exists()
        return f"(cd {SUBMODULE} && {COMMIT}); {COMMIT}" if has_submodule else COMMIT

    async def _bring(self, command: str) -> None:
        await self._shell(command, lambda: self._git(command))
        await self._give_up()

    async def _give_up(self) -> None:
        """Leave no conflict and no half-done operation behind."""
        if self._failed:
            abort = " || ".join(
                f"git {verb} --abort" for verb in ("rebase", "merge", "cherry-pick")
            )
            await self._shell(abort, lambda: self._git(abort))
            if self._scene.ask(self._here.root, "git ls-files --unmerged"):
                await self._discard()

    async def _discard(self) -> None:
        await self._shell("git reset --hard", lambda: self._git("git reset --hard", "discard"))

    def _teammate_commits(self, base: str, change: Callable[[Tree], Tree]) -> dict[str, str]:
        """In a clone, on a new branch, which a person then fetches."""
        scene, root = self._scene, self._here.root
        team, branch = root.with_name("team"), f"team{self._number}"
        team.mkdir(exist_ok=True)
        scene.ask(team, f"git init && git fetch {root} {base} && git switch -c {branch} FETCH_HEAD")
        old = trees.read(team)
        new = change(old)
        scene.say(f"a teammate commits on top of {base}:")
        scene.write(team, old, new)
        scene.ask(team, COMMIT)
        scene.run(root, f"git fetch ../team {branch}:{branch}")
        return {"team": "../team", "branch": branch}

    async def _bystander(self) -> Agent:
        if self._here is not self._scene.workspaces[0]:
            raise Impossible("bystander")
        is_b = self._agent and self._agent.name == "B"
        return await self._scene.agent(*(("A", "claude") if is_b else ("B", "codex")), self._here)

    def _use(self, agent: Agent, command: str) -> Any:
        away = "" if agent.home is self._here else f"cd ../{self._here.root.name} && "
        return agent.player.shell_use(away + command)

    async def _open(self, agent: Agent, tool: Any) -> Any:
        self._scene.agents.setdefault(agent.name, agent)
        self._here.history.starts.setdefault(agent.name, self._now)
        what = tool["tool_input"].get("file_path") or tool["tool_input"]["command"]
        self._scene.say(f"{agent.name} calls {tool['tool_name']}: {' '.join(what.split())}")
        await self._scene.hook(agent, "before", **tool)
        return tool

    async def _open_script(self) -> tuple[Agent, Any]:
        assert self._agent
        self._scene.judge.is_disturbed = True
        return self._agent, await self._open(self._agent, self._use(self._agent, "make fix"))

    async def _shell(self, command: str, deed: Deed) -> None:
        self._failed = False
        if self._agent:
            tool = await self._open(self._agent, self._use(self._agent, command))
            await self._scene.after(self._agent, tool, deed(), self._failed)
        else:
            self._scene.say("a person:")
            deed()

    async def _write(self, agent: Agent, after: Tree) -> None:
        """With the agent's edit tool: Codex in one patch, the others file by file."""
        changes, player = trees.difference(self._now, after), agent.player
        if trees.changes_a_link(self._now, after):
            await self._shell("make links", lambda: self._save(after))
        elif player.agent == "codex":
            verbs = {p: "Update" if p in self._now else "Add" for p in after}
            rows = [f"*** {verbs.get(path, 'Delete')} File: {path}" for path in changes]
            patch = "\n".join(["*** Begin Patch", *rows, "*** End Patch"])
            tool = await self._open(agent, player.use("apply_patch", command=patch))
            await self._scene.after(agent, tool, self._save(after))
        else:
            name = "Write" if player.agent == "claude" else "write_file"
            for path, text in changes.items():
                tool = player.use(name, file_path=str(self._here.root / path), content=text)
                tool = player.shell_use(f"rm {path}") if text is None else tool
                await self._open(agent, tool)
                tree = {**self._now, path: text}
                due = self._save({p: text for p, text in tree.items() if text is not None})
                await self._scene.after(agent, tool, due)
