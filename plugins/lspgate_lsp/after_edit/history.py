"""Old content, and what git itself changed, from the repository."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from lspgate.api import Call, Failure, FileChange, SourceFile
from lspgate_lsp.repository import fields, git
from lspgate_lsp.tools.reach import read_all

_RENAME_LIKENESS = 0.5
_MAX_RENAME_PAIRS = 400
_GIT_BRINGS = re.compile(
    r"\b(?:git|gh pr)\b[^;&|\n]*?\s"
    r"(checkout|switch|pull|merge|rebase|stash|reset|restore|cherry-pick|revert|am|worktree|clone)"
    r"(?![\w.-])"
)


async def changes_since(call: Call, base: str) -> list[FileChange] | None:
    """See `lspgate.api.Judge.changes`."""
    root = call.place.root
    untracked = await git(call, root, "ls-files", "-z", "--others", "--exclude-standard")
    if untracked is None:
        return None
    found = await git(call, root, "merge-base", "--end-of-options", base, "HEAD")
    if found is None and base != "HEAD":
        raise Failure(
            "bad-request",
            f"git finds no common commit of `{base}` and HEAD. Check the name, and in a shallow "
            "clone fetch the whole history.",
        )
    commit = found.decode().strip() if found else None
    listing = ("diff-index", "--name-only", "--relative", commit, "--") if commit else ("ls-files",)
    tracked = await git(call, root, listing[0], "-z", *listing[1:]) or b""
    paths = sorted(set(map(call.locate, fields(tracked + untracked))))
    old = await contents_in(call, commit, paths) if commit else {}
    now, existing = await read_all(call, paths), (await call.journal()).files
    changes = [
        FileChange(path, old.get(path), deleted=path not in existing and path not in now)
        for path in paths
        # git also lists files that were only touched, and may keep other line ends than the disk.
        if not (
            path in old and path in now and SourceFile(path, old[path]).lines == now[path].lines
        )
        if path in now or (path in old and path not in existing)
    ]
    return with_renames(changes, now)


async def contents_in(call: Call, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
    """The files' content in a commit, leaving out those that it lacks or that are too large."""
    root, limit = call.place.root, call.config.limits.max_file_bytes
    paths = [path for path in paths if "\n" not in path]
    names = b"".join(os.fsencode(f"{commit}:./{call.show(path)}\n") for path in paths)
    listing = await git(call, root, "cat-file", "--batch-check", stdin=names) if paths else None
    blobs = {}
    for path, line in zip(paths, (listing or b"").split(b"\n"), strict=False):
        if (blob := re.fullmatch(rb"(\w+) blob (\d+)", line)) and int(blob[2]) <= limit:
            blobs[path] = blob[1], int(blob[2])
    wanted = b"".join(name + b"\n" for name, _ in blobs.values())
    output = await git(call, root, "cat-file", "--batch", stdin=wanted) if blobs else None
    contents, start = {}, 0
    for path, (_, size) in blobs.items() if output else ():
        assert output is not None
        start = output.index(b"\n", start) + 1
        contents[path] = output[start : start + size]
        start += size + 1
    return contents


def with_renames(changes: Sequence[FileChange], now: dict[str, SourceFile]) -> list[FileChange]:
    """Give each created file the past of the deleted file that it most resembles."""
    gone = {c.path: SourceFile(c.path, c.before) for c in changes if c.deleted and c.before}
    same = {file.digest: path for path, file in gone.items()}
    budget, paired = _MAX_RENAME_PAIRS, []
    for change in changes:
        if gone and change.before is None and change.before_known and change.path in now:
            file = now[change.path]
            source = same.get(file.digest)
            if source not in gone and (budget := budget - len(gone)) >= 0:
                likeness, source = max((_likeness(old, file), path) for path, old in gone.items())
                source = source if likeness >= _RENAME_LIKENESS else None
            if source in gone:
                change = replace(change, before=gone.pop(source).data, renamed_from=source)
        paired.append(change)
    return paired


def _likeness(old: SourceFile, new: SourceFile) -> float:
    return SequenceMatcher(
        None, [*filter(None, old.lines)], [*filter(None, new.lines)]
    ).quick_ratio()


async def reflog(call: Call) -> list[str]:
    """Where HEAD has been, newest first: a commit, a time and what moved it."""
    argv = ("log", "-g", "-z", "-n", "200", "--date=raw", "--format=%H %gs %gd", "HEAD", "--")
    return fields(await git(call, call.place.root, *argv) or b"")


async def moved_by_git(call: Call, known: Sequence[str], log: Sequence[str]) -> set[str]:
    """The files that a checkout, pull, rebase or reset changed between two readings of the log."""
    count = next((n for n in range(len(log)) if log[n : n + 5] == known[:5]), len(log))
    moved: set[str] = set()
    for entry, previous in pairwise(log[: count + 1]):
        (commit, _, action), before = entry.partition(" "), previous.partition(" ")[0]
        if commit != before and not action.startswith("commit"):
            argv = ("diff-tree", "-r", "-z", "--name-only", "--relative", before, commit)
            moved.update(map(call.locate, fields(await git(call, call.place.root, *argv) or b"")))
    return moved


async def written_by_hand(call: Call, command: str, paths: Collection[str]) -> set[str]:
    """Of the files that a shell command changed, those that git did not put there."""
    verbs = set(_GIT_BRINGS.findall(command))
    if not verbs:
        return set(paths)
    if verbs & {"stash", "restore", "worktree", "clone"} or "autostash" in command:
        return set()  # These leave no trace that tells their files from the command's own.
    root = call.place.root
    edited = await git(call, root, "ls-files", "-z", "-mo", "--exclude-standard") or b""
    conflicts = await git(call, root, "ls-files", "-z", "--unmerged") or b""
    own = set(fields(edited)) - {entry.partition("\t")[2] for entry in fields(conflicts)}
    return set(map(call.locate, own)) & set(paths)
