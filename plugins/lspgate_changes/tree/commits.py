"""A commit as a snapshot."""

from lspgate.api import Call, Failure, Snapshot
from lspgate.api.recent import Recent
from lspgate_changes.tree.git_state import GitStates
from lspgate_changes.tree.tracker import Tracker

_KEPT = 4


class Commits:
    def __init__(self, tracker: Tracker, states: GitStates) -> None:
        self._tracker = tracker
        self._states = states
        self._kept: Recent[tuple[str | None, ...], Snapshot] = Recent(_KEPT)

    async def merge_base(self, call: Call, ref: str) -> Snapshot | None:
        """Of a ref and HEAD. None outside git."""
        repository = self._tracker.repositories.get("")
        if repository is None:
            return None
        if ref == "HEAD":
            return await self.snapshot(call, (await self._states.of(call, repository))["head"])
        found = await repository.ask(call, "merge-base", "--end-of-options", ref, "HEAD")
        if found is None:
            raise Failure(
                "bad-request",
                f"git finds no common commit of `{ref}` and HEAD. Check the name, and in a shallow "
                "clone fetch the whole history.",
            )
        return await self.snapshot(call, found.decode().strip())

    async def snapshot(self, call: Call, commit: str | None) -> Snapshot:
        """Empty with no commit. A repository inside that is no submodule counts as at its HEAD."""
        tracker = self._tracker
        nested = [repository for prefix, repository in tracker.repositories.items() if prefix]
        heads = {each.prefix: (await self._states.of(call, each))["head"] for each in nested}
        key = (commit, *heads, *heads.values())
        if key not in self._kept or self._kept[key].base is not tracker.now.base:
            ids: dict[str, str] = {}
            commits = {**heads, "": commit}
            for prefix in sorted(tracker.repositories):
                repository, own = tracker.repositories[prefix], commits.get(prefix)
                listing = await repository.commit_tree(call, own) if own else None
                if own and listing is None:
                    raise Failure(
                        "unreadable",
                        f"The repository in {call.locate(prefix)} lacks the commit {own[:12]}. "
                        "Fetch it, as with `git submodule update`.",
                    )
                if listing:
                    ids |= listing.ids
                    commits |= listing.nested
            self._kept.put(key, await self._beside_present(call, ids))
        return self._kept[key]

    async def _beside_present(self, call: Call, ids: dict[str, str]) -> Snapshot:
        now = self._tracker.now
        lacking = [path for path in ids if now.get(path) is None]
        # What is committed where the journal does not look, as in node_modules, is not deleted.
        kinds = await call.place.kinds([call.locate(path) for path in lacking]) if lacking else []
        unseen = {path for path, kind in zip(lacking, kinds, strict=True) if kind == "file"}
        ids = {p: id for p, id in ids.items() if p not in unseen or not self._tracker.is_inside(p)}
        return now.with_ids(dict.fromkeys(path for path, _ in now.items()) | ids)
