"""A project's files as a value: read from a folder or a commit, and written back."""

import difflib
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from support.events import is_cookie

Tree = Mapping[str, str]
"""Each path's text, or `LINK` and the target."""
LINK = "-> "
IGNORED = ("scratch", "target")


def read(folder: Path) -> Tree:
    return {
        os.path.relpath(entry, folder): (
            LINK + os.readlink(entry) if entry.is_symlink() else Path(entry).read_bytes().decode()
        )
        for entry in _walk(folder, (".git", *IGNORED))
        if not entry.is_dir(follow_symlinks=False)
    }


def write(folder: Path, changes: Mapping[str, str | None]) -> None:
    for name, content in changes.items():
        path = folder / name
        if content is None or content.startswith(LINK) or path.is_symlink():
            path.unlink(missing_ok=True)
        if content is None:
            # A checker takes an empty folder for a package, and no copy or commit would have it.
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if content.startswith(LINK):
            path.symlink_to(content.removeprefix(LINK))
        else:
            path.write_bytes(content.encode())


def difference(old: Tree, new: Tree) -> dict[str, str | None]:
    """What to write, with deletions last."""
    written = {path: text for path, text in sorted(new.items()) if old.get(path) != text}
    return {**written, **dict.fromkeys(sorted(old.keys() - new.keys()))}


def changes_a_link(old: Tree, new: Tree) -> bool:
    paths = difference(old, new)
    return any(tree.get(path, "").startswith(LINK) for path in paths for tree in (old, new))


def describe(old: Tree, new: Tree) -> list[str]:
    lines = []
    for path in difference(old, new):
        state = "deleted" if path not in new else "changed" if path in old else "new"
        lines.append(f"{path} ({state})")
        if path in new:
            diff = difflib.ndiff(old.get(path, "").splitlines(), new[path].splitlines())
            lines += [f"  {line}" for line in diff if line[0] in "+-" and line[1:].strip()]
    return lines


def of_commit(folder: Path, commit: str, env: Mapping[str, str]) -> Tree:
    """With the files of each submodule that is checked out, at the commit that this one names."""

    def git(*arguments: str, given: bytes = b"") -> bytes:
        argv = ("git", "-C", str(folder), *arguments)
        return subprocess.run(argv, input=given, env=env, capture_output=True, check=True).stdout

    rows = [row.split() for row in git("ls-tree", "-r", commit).decode().splitlines()]
    blobs = [row for row in rows if row[1] == "blob"]
    rest = git("cat-file", "--batch", given="".join(f"{row[2]}\n" for row in blobs).encode())
    tree = {}
    for mode, _, _, path in blobs:
        header, _, rest = rest.partition(b"\n")
        size = int(header.split()[2])
        tree[path] = (LINK if mode == "120000" else "") + rest[:size].decode()
        rest = rest[size + 1 :]
    for _, kind, id, path in rows:
        if kind == "commit" and (folder / path / ".git").exists():
            inner = of_commit(folder / path, id, env)
            tree |= {f"{path}/{name}": text for name, text in inner.items()}
    return tree


def stamps(folder: Path) -> set[tuple[str, int]]:
    """These differ after any write, also after a lock file that came and went."""
    found = {(entry.path, entry.stat(follow_symlinks=False).st_ctime_ns) for entry in _walk(folder)}
    return found | {(str(folder), folder.stat().st_ctime_ns)}


def _walk(folder: Path | str, without: tuple[str, ...] = ()) -> Iterator[os.DirEntry[str]]:
    for entry in list(os.scandir(folder)):
        if entry.name not in without and not is_cookie(entry.name):
            yield entry
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, without)
