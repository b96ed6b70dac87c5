"""A repository's main checkout and its linked worktrees, as git's own files tell them."""

import os
from contextlib import suppress
from pathlib import Path

from lspgate.system.paths import HOST
from lspgate_paths import folders_up


def git_top(directory: str) -> str | None:
    above = folders_up(HOST, os.path.join(directory, ".git"))
    return next((folder for folder in above if os.path.exists(f"{folder}/.git")), None)


def common_folder(top: str) -> Path:
    """The git folder that all checkouts of one repository share."""
    git = Path(top, ".git")
    with suppress(OSError, ValueError):
        if git.is_file():
            named = os.fsdecode(git.read_bytes()).strip().removeprefix("gitdir: ")
            if (own := Path(top, named).resolve()).parent.name == "worktrees":
                return own.parent.parent
    return git


def is_linked_worktree(top: str) -> bool:
    return common_folder(top) != Path(top, ".git")


def has_worktrees(top: str) -> bool:
    return any(common_folder(top).glob("worktrees/*"))


def main_checkout(top: Path) -> Path:
    """A bare repository has none, and there each worktree stands for itself."""
    common = common_folder(str(top))
    return common.parent if common.name == ".git" else top
