"""Which workspace a caller means, and which host folders the account may use with it."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from lspgate.api import Account, Caller, Failure
from lspgate.system import paths
from lspgate.system.paths import HOST
from lspgate_paths import deepest_root, folders_up


def find_workspace(caller: Caller, account: Account, nowhere: Path) -> str:
    """`--workspace`, else the git top level, else the directory; always within the account's roots.

    An account that has no root at all works in the empty folder `nowhere`.
    """
    if caller.workspace is not None:
        # An account with roots might have put a link in its place since.
        is_real = caller.workspace == caller.resolved and account.roots is None
        workspace = caller.workspace if is_real else real_path(caller.workspace, caller.directory)
        if account.roots is not None and not deepest_root(HOST, workspace, account.roots):
            raise Failure(
                "not-authorized",
                f"The workspace {caller.workspace} is outside the roots of the account "
                f"{account.name}. Name one of: {', '.join(account.roots) or '(it has none)'}.",
            )
        if not os.path.isdir(workspace):
            raise Failure("unreadable", f"The workspace {workspace} is no folder. Check its path.")
        return workspace
    if caller.directory is not None:
        directory = real_path(caller.directory)
        limit = deepest_root(HOST, directory, account.roots or ())
        if limit is not None or account.roots is None:
            above = folders_up(HOST, os.path.join(directory, ".git"), limit)
            return next((top for top in above if os.path.exists(f"{top}/.git")), directory)
    if account.roots:
        return account.roots[0]
    nowhere.mkdir(parents=True, exist_ok=True)
    return real_path(str(nowhere))


def find_roots(account: Account, workspace: str, allowed_roots: Sequence[str]) -> list[str]:
    if account.roots is None:
        return [workspace, *_worktrees(workspace), *map(real_path, allowed_roots)]
    granted = deepest_root(HOST, workspace, account.roots)
    return [workspace, *account.roots] if granted else []


def split_place(on: str, kinds: Collection[str]) -> tuple[str, str | None]:
    """`KIND` or `KIND:NAME`."""
    kind, colon, name = on.partition(":")
    if kind not in kinds or (colon and (not name or kind == "host")):
        raise Failure(
            "bad-request", f"There is no place `{on}`. The kinds are: {', '.join(kinds)}."
        )
    return kind, name or None


def check_place(account: Account, name: str) -> None:
    if account.places is not None and name not in account.places:
        raise Failure(
            "not-authorized",
            f"The account {account.name} may not work on {name}. "
            f"Its places: {', '.join(account.places)}.",
        )


def real_path(path: str, start: str | None = None) -> str:
    if "\0" in path:
        raise Failure("bad-request", "A path cannot hold a NUL character.")
    return paths.real_path(os.path.join(start or "/", os.path.expanduser(path)))


def _worktrees(workspace: str) -> list[str]:
    """The other checkouts of the workspace's repository. Both ends must name each other."""
    if not (os.path.isfile(f"{workspace}/.git") or os.path.isdir(f"{workspace}/.git/worktrees")):
        return []
    git = Path(workspace, ".git")
    common = _follow(git).parent.parent if git.is_file() else git
    trees = [str(common.parent)] if common.name == ".git" else []
    for entry in common.glob("worktrees/*"):
        link = _follow(entry / "gitdir")
        if _follow(link) == entry.resolve():
            trees.append(str(link.parent))
    return trees if workspace in trees else []


def _follow(pointer: Path) -> Path:
    """Where one of git's pointer files leads; the file itself if it cannot be read."""
    with suppress(OSError, ValueError):
        if pointer.is_file():
            target = os.fsdecode(pointer.read_bytes()).strip().removeprefix("gitdir: ")
            return (pointer.parent / target).resolve()
    return pointer
