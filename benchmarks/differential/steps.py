"""What happens in one step. A step is only a number: its dice decide the rest."""

from contextlib import suppress

from benchmarks.differential import trees
from benchmarks.differential.actor import COMMIT, Actor
from benchmarks.differential.dice import Impossible
from benchmarks.differential.edits import SUBMODULE
from benchmarks.differential.oracle import Due
from benchmarks.differential.scene import Agent, Workspace

FIRST_COMMIT = "first"
_WHO = {"A": 9, "B": 4, "subagent": 2, "worktree": 2, "person": 3}
_USUAL = {
    "edit": 60,
    "commit": 7,
    "stash": 7,
    "restore": 5,
    "incoming": 9,
    "conflict": 2,
    "go_back": 2,
    "submodule": 2,
    "ignored": 1,
    "edit_beside_command": 3,
}
_FAULTS = {"overlap": 4, "no_after_hook": 4, "no_before_hook": 3, "kill": 6, "hurry": 4}
_INCOMING = (
    "git merge --no-edit {branch}",
    "git pull --no-rebase --no-edit {team} {branch}",
    "git merge --squash {branch}",
    "git rebase {branch}",
    "git pull --rebase {team} {branch}",
    "git switch {branch}",
    "git cherry-pick {branch}",
)
# Words must not decide whose a change is.
_SCRIPTS = ("python tools/rewrite.py", "git stash list; make fix", "./merge.sh --checkout")


class Step(Actor):
    async def play(self, faults: bool, worktrees: bool) -> str | None:
        """Returns the kind of step, or None if the project had nothing for it."""
        scene, dice = self._scene, self._dice
        kind = dice.weighted("kind", _USUAL | (_FAULTS if faults else {}))
        who = dice.weighted("who", _WHO)
        scene.story.append(f"step {self._number}: {kind.replace('_', ' ')}")
        needs_a = (who == "person" and kind in _FAULTS) or (who == "worktree" and not worktrees)
        await self._cast("A" if needs_a else who)
        try:
            await getattr(self, f"_{kind}")()
        except Impossible:
            scene.say("nothing to do")
            return None
        for agent in list(scene.agents.values()):
            odds = 0.5 if agent is self._agent else 0.15
            if not agent.has_ended and dice.chance(f"{agent.name} stops", odds):
                await scene.stop(agent)
        if dice.chance("gate", 0.25):
            await scene.gate(self._here, FIRST_COMMIT if dice.chance("base", 0.3) else None)
        return kind

    async def _cast(self, who: str) -> None:
        scene = self._scene
        if who == "worktree":
            self._here = self._worktree()
            await scene.call("trust", self._here.root, None)
            if self._dice.chance("lives there", 0.7):
                self._agent = await scene.agent("W", "gemini", self._here)
                return
        if who == "B":
            self._agent = await scene.agent("B", "codex", scene.workspaces[0])
        elif who != "person":
            self._agent = parent = await scene.agent("A", "claude", scene.workspaces[0])
            if who == "subagent":
                running = [one for one in scene.agents.values() if one.parent and not one.has_ended]
                fresh = Agent(f"S{self._number}", parent.player, parent.home, parent)
                self._agent = [*running, fresh][0]

    def _worktree(self) -> Workspace:
        main = self._scene.workspaces[0].root
        if len(self._scene.workspaces) == 1:
            self._scene.run(main, "git worktree add --quiet ../linked")
            self._scene.add_workspace(main.with_name("linked"))
        return self._scene.workspaces[1]

    # Ordinary work

    async def _edit(self) -> None:
        after, agent = self._edited(self._now), self._agent
        changes = trees.difference(self._now, after)
        if not agent or agent.home is not self._here or self._dice.chance("shell", 0.45):
            await self._shell(self._dice.pick("script", _SCRIPTS), lambda: self._save(after))
        elif agent.player.agent == "codex" or self._scene.checker.server.language.imports:
            await self._write(agent, after)
        else:  # Half of such a change would stop a compiler before it checks any type.
            await self._shell(f"edit {' '.join(changes)}", lambda: self._save(after))

    async def _commit(self) -> None:
        after = self._edited(self._now) if self._dice.chance("edits", 0.5) else self._now
        command = self._commit_command()
        await self._shell(f"make fix && {command}", lambda: self._save(after) | self._git(command))

    async def _stash(self) -> None:
        if self._scene.ask(self._here.root, "git stash list"):
            await self._bring("git stash pop")
        else:
            await self._bring(self._dice.pick("how", ["git stash", "git stash -u"]))

    async def _restore(self) -> None:
        base = self._dice.pick("base", ["HEAD", FIRST_COMMIT])
        old = self._scene.commit(self._here.root, base)
        changed = [p for p in old if old[p] != self._now.get(p) and not p.startswith(SUBMODULE)]
        path = self._dice.pick("file", changed)
        command = f"git checkout {base} -- {path}"
        if base == "HEAD" and self._dice.chance("restore", 0.7):
            command = f"git restore --source=HEAD {path}"
        await self._shell(command, lambda: self._git(command, "restore"))

    async def _incoming(self) -> None:
        command = self._dice.pick("how", _INCOMING)
        if "rebase " in command.replace("no-rebase", "") or self._dice.chance("commits", 0.4):
            await self._shell("git commit -a", lambda: self._git(self._commit_command()))
        base = self._dice.pick("base", ["HEAD", FIRST_COMMIT])
        command = command.format(**self._teammate_commits(base, self._edited))
        if "merge --no-edit" in command and self._dice.chance("edits", 0.5):

            def deed() -> Due:
                self._git(command)
                with suppress(Impossible):
                    return Due() if self._failed else self._save(self._edited(self._now))
                return Due()

            await self._shell(f"{command} && make fix", deed)
            await self._give_up()
        elif "cherry-pick" in command:
            # Markers are no errors that the oracle knows, so this one never meets a conflict.
            tried = f"git merge-tree --merge-base=team{self._number}~ HEAD team{self._number}"
            if self._scene.run(self._here.root, tried):
                await self._shell(command, lambda: self._git(command, "plain"))
                await self._give_up()
        else:
            await self._bring(command)

    async def _conflict(self) -> None:
        """Both sides add an error at one file's end. The resolution takes one side."""
        scene, root = self._scene, self._here.root
        sources = [p for p in self._editor(self._now).sources() if not p.startswith(SUBMODULE)]
        path = self._dice.pick("file", sources)
        self._git(self._commit_command())
        team = self._teammate_commits("HEAD", lambda tree: self._editor(tree).add_mistake(path))
        scene.say("a person:")
        self._save(self._editor(self._now).add_mistake(path), is_own=False)
        self._git(self._commit_command())
        command = f"git merge {team['branch']}"
        await self._shell(command, lambda: self._git(command))
        side = scene.commit(root, self._dice.pick("side", ["HEAD", "MERGE_HEAD"]))
        taken = {**self._now, path: side[path]}
        after = self._editor(taken).add_mistake(path) if self._dice.chance("slips", 0.4) else taken

        def resolve() -> Due:
            scene.write(root, self._now, after)
            self._record(None, taken)
            return self._record(self._agent, after)

        await self._shell("make resolve", resolve)
        await self._shell("git commit -a", lambda: self._git(self._commit_command()))

    async def _go_back(self) -> None:
        command = self._dice.pick(
            "how", ["git reset --hard", "git reset --hard HEAD~", "git switch -"]
        )
        if "reset" in command:
            await self._discard()
        if command != "git reset --hard":
            await self._bring(command)

    async def _submodule(self) -> None:
        if not (self._here.root / SUBMODULE / ".git").exists():
            raise Impossible("submodule")
        self._scene.say("a person:")
        inside = min(path for path in self._now if path.startswith(SUBMODULE))
        self._save(self._editor(self._now).add_mistake(inside), is_own=False)
        self._git(f"cd {SUBMODULE} && {COMMIT}")
        await self._bring("git submodule update")

    async def _ignored(self) -> None:
        path = f"{trees.IGNORED[0]}/m{self._number}{self._scene.checker.server.language.suffix}"

        def deed() -> Due:
            self._scene.write(self._here.root, {}, self._editor({}).add_mistake(path))
            return Due()

        await self._shell("make scratch", deed)

    async def _edit_beside_command(self) -> None:
        """An edit tool's files are its own, also while somebody else's tests run."""
        after, agent = self._edited(self._now), self._agent
        if not agent or agent.home is not self._here or len(trees.difference(self._now, after)) > 1:
            raise Impossible("edit")
        # Only a command deletes a file or changes a link.
        if self._now.keys() - after.keys() or trees.changes_a_link(self._now, after):
            raise Impossible("edit")
        other = await self._bystander()
        tool = await self._open(other, other.player.shell_use("make test"))
        await self._write(agent, after)
        await self._scene.after(other, tool, Due())

    # Faults

    async def _overlap(self) -> None:
        after, other = self._edited(self._now), await self._bystander()
        theirs = await self._open(other, other.player.shell_use("make test"))
        agent, tool = await self._open_script()
        new = self._here.history.new(after, self._now)
        due = self._save(after, how="blurred")
        # What a return to HEAD excuses depends on who asks.
        shared = Due(due.must & self._here.history.new(after, self._here.head).must, new.may)
        calls = [(agent, tool, due | shared), (other, theirs, shared)]
        for call in calls[:: self._dice.pick("order", [1, -1])]:
            await self._scene.after(*call)

    async def _no_after_hook(self) -> None:
        after = self._edited(self._now)
        agent, _ = await self._open_script()
        agent.late |= self._save(after, how="blurred")
        self._scene.say("the after hook never comes")
        if self._dice.chance("last call", 0.5):
            await self._scene.stop(agent)
        else:
            await self._shell("ls", Due)

    async def _no_before_hook(self) -> None:
        after = self._edited(self._now)
        await self._shell("ls", Due)
        assert self._agent
        self._scene.judge.is_disturbed = True
        self._scene.say("the before hook never comes")
        due = self._save(after, how="blurred")
        await self._scene.after(self._agent, self._use(self._agent, "make fix"), due)

    async def _kill(self) -> None:
        after, moment = self._edited(self._now), self._dice.pick("moment", range(3))
        agent, tool = await self._open_script()
        if moment == 0:
            await self._scene.kill_daemon()
        due = self._save(after)
        if moment == 1:
            await self._scene.kill_daemon()
        await self._scene.after(agent, tool, due)
        if moment == 2:
            await self._scene.kill_daemon()

    async def _hurry(self) -> None:
        """The hook's deadline passes, so that work is pending, and perhaps dies with the daemon."""
        after = self._edited(self._now)
        agent, tool = await self._open_script()
        due, patience = self._save(after), agent.player.caller["timeout"]
        agent.player.caller["timeout"] = 0.001
        await self._scene.after(agent, tool, due)
        agent.player.caller["timeout"] = patience
        if self._dice.chance("killed", 0.5):
            await self._scene.kill_daemon()
