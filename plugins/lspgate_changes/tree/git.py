"""A git repository in the workspace. It is only ever read."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from lspgate.api import Call, Failure, PathChange
from lspgate.api.changes import LINK
from lspgate.api.git import git
from lspgate_paths import respellings

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"


@dataclass
class Listing:
    """Paths are from the workspace's root."""

    ids: dict[str, str] = field(default_factory=dict)
    """The files whose content git holds."""
    others: set[str] = field(default_factory=set)
    """Those that it does not ignore, and that are changed, untracked or links."""
    nested: dict[str, str | None] = field(default_factory=dict)
    """The repositories in it, each with its commit if it is a submodule."""


@dataclass(frozen=True)
class Repository:
    """Paths are from the workspace's root, which may lie below the repository's top."""

    prefix: str
    """Its folder with a slash at the end, or empty for the repository that holds the root."""
    own_folder: str
    common_folder: str
    """These two are git's, and differ in a linked worktree."""
    spellings: dict[str, str] = field(default_factory=dict, compare=False, init=False)
    """The disk's, for those paths that git spells otherwise."""

    def _path(self, name: str) -> str:
        return self.spellings.get(self.prefix + name, self.prefix + name)

    @classmethod
    async def at(cls, call: Call, prefix: str) -> "Repository | None":
        """None where there is none. Raises `Failure("unreadable")` where git refuses one."""
        folder = call.locate(prefix)
        done = await git(call, "rev-parse", "--absolute-git-dir", "--git-common-dir", folder=folder)
        if done.code == 0:
            lines = done.text.splitlines()
            return cls(prefix, *(call.place.rules.join(folder, line) for line in lines[:2]))
        said = done.complaint
        is_marked = (await call.place.kinds([call.locate(f"{prefix}.git")]))[0]
        if is_marked or "safe.directory" in said:
            raise Failure("unreadable", f"git cannot read the repository in {folder}: {said}")
        return None

    async def ask(self, call: Call, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """The output, or None where git objects."""
        done = await git(call, *arguments, folder=call.locate(self.prefix), stdin=stdin)
        return done.output if done.code == 0 else None

    async def fields(self, call: Call, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The entries of a listing made with `-z`."""
        return (await git(call, *arguments, folder=call.locate(self.prefix), stdin=stdin)).fields

    async def working_tree(self, call: Call, present: set[str]) -> Listing:
        listing = Listing()
        argv = ("ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard")
        done = await git(call, *argv, folder=(folder := call.locate(self.prefix)))
        if done.code:
            raise Failure("unreadable", f"git cannot list {folder}: {done.complaint}")
        for entry in done.fields:
            if entry.startswith("? "):
                if entry.endswith("/"):
                    listing.nested[self.prefix + entry[2:]] = None
                else:
                    listing.others.add(self.prefix + entry[2:])
                continue
            facts, _, name = entry.partition("\t")
            tag, mode, id, _ = facts.split()
            if mode == _SUBMODULE_MODE:
                listing.nested[f"{self.prefix}{name}/"] = id
            elif tag == "H" and mode != _LINK_MODE:
                listing.ids[self.prefix + name] = id
            else:  # Modified or unmerged, or git has been told not to look.
                listing.others.add(self.prefix + name)
        for path in listing.others:
            listing.ids.pop(path, None)
        self.spellings.update(respellings(listing.ids.keys() | listing.others, present))
        for theirs, ours in self.spellings.items():
            listing.ids.pop(theirs, None)
            listing.others.add(ours)
        return listing

    async def commit_tree(self, call: Call, commit: str) -> Listing | None:
        """None where the commit is not there."""
        output = await self.ask(call, "ls-tree", "-r", "-z", commit)
        if output is None:
            return None
        listing, links = Listing(), dict[str, str]()
        for entry in os.fsdecode(output).split("\0")[:-1]:
            facts, _, name = entry.partition("\t")
            mode, _, id = facts.split()
            if mode == _SUBMODULE_MODE:
                listing.nested[f"{self.prefix}{name}/"] = id
            else:
                (links if mode == _LINK_MODE else listing.ids)[self._path(name)] = id
        targets = await self._link_ids(call, links.values())
        listing.ids |= {path: targets[id] for path, id in links.items()}
        return listing

    async def changes(self, call: Call, old: str | None, new: str) -> list[PathChange]:
        """From one commit to another. With no `old`, from nothing."""
        if old is None:
            listing = await self.commit_tree(call, new) or Listing()
            return [PathChange(path, None, path, id) for path, id in listing.ids.items()]
        fields = await self.fields(call, "diff-tree", "-r", "-z", "--relative", old, new)
        sides = {}
        for facts, name in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = facts[1:].split()
            sides[self._path(name)] = (old_mode, old_id), (new_mode, new_id)
        links = (id for pair in sides.values() for mode, id in pair if mode == _LINK_MODE)
        targets = await self._link_ids(call, links)

        def id_of(mode: str, id: str) -> str | None:
            return targets[id] if mode == _LINK_MODE else id if mode.startswith("100") else None

        rows = (PathChange(p, id_of(*old), p, id_of(*new)) for p, (old, new) in sides.items())
        return [row for row in rows if row.old_id != row.new_id]

    async def resolve(self, call: Call, names: Sequence[str]) -> list[str | None]:
        """The object behind each name, such as `HEAD` or `HEAD:./a.py`."""
        lines = b"".join(os.fsencode(name.replace("\n", "?")) + b"\n" for name in names)
        output = await self.ask(call, "cat-file", "--batch-check=%(objectname)", stdin=lines)
        answers = output.decode(errors="replace").split("\n") if output else [""] * len(names)
        return [line if line.isalnum() else None for line in answers[: len(names)]]

    async def blobs(self, call: Call, ids: Collection[str], limit: int) -> dict[str, bytes]:
        """Leaving out those that it lacks, and those over `limit` bytes."""
        if not ids:
            return {}
        if len(ids) > 1:  # Among many there may be a film.
            sizes = await self.ask(call, "cat-file", "--batch-check", stdin=_lines(ids)) or b""
            found = re.findall(r"(\w+) blob (\d+)", sizes.decode())
            ids = [id for id, size in found if int(size) <= limit]
        output = await self.ask(call, "cat-file", "--batch", stdin=_lines(ids)) or b""
        contents, start = {}, 0
        while (end := output.find(b"\n", start)) >= 0:
            id, *facts = output[start:end].decode().split()
            start = end + 1
            if len(facts) == 2:
                contents[id] = output[start : start + int(facts[1])]
                start += int(facts[1]) + 1
        return {id: data for id, data in contents.items() if len(data) <= limit}

    async def ignored(self, call: Call, paths: Sequence[str]) -> set[str]:
        """Of these untracked paths, those that git ignores."""
        names = b"".join(os.fsencode(f"./{p.removeprefix(self.prefix)}\0") for p in paths)
        # Without the index, whose size would be the cost.
        found = await self.fields(call, "check-ignore", "--no-index", "-z", "--stdin", stdin=names)
        return {posixpath.normpath(self.prefix + name) for name in found}

    async def unmerged(self, call: Call) -> set[str]:
        entries = await self.fields(call, "ls-files", "-z", "--unmerged")
        return {self._path(entry.partition("\t")[2]) for entry in entries}

    async def _link_ids(self, call: Call, ids: Iterable[str]) -> dict[str, str]:
        targets = await self.blobs(call, wanted := set(ids), 4096)
        return {id: LINK + os.fsdecode(targets.get(id, b"")) for id in wanted}


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
