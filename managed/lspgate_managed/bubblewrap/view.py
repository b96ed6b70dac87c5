"""What a sandbox sees, as bubblewrap's arguments."""

import os
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lspgate.api import Folders, PlaceRequest
from lspgate.system.sockets import socket_folder
from lspgate_managed.bubblewrap import programs
from lspgate_paths import POSIX, deepest_root

WORKSPACE = "/workspace"
CACHE = "/cache"
PYTHON = os.path.realpath(sys.executable)
BUNDLED = sysconfig.get_path("scripts")
"""The folder of the servers that lspgate depends on."""

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_OWN = ("/proc", "/dev", WORKSPACE, CACHE)


@dataclass(frozen=True)
class Layout:
    """One caller's sandbox: where its parts lie on the host."""

    request: PlaceRequest
    folders: Folders
    cache: Path

    @property
    def venv(self) -> str | None:
        env = self.request.caller.env
        return env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") or None

    @property
    def servers(self) -> Path:
        return self.folders.data / "servers"

    def search_path(self) -> list[str]:
        folders = self.request.caller.env.get("PATH", os.defpath).split(os.pathsep)
        return list(filter(os.path.isabs, folders))

    def inside(self, path: str) -> str:
        """A host path as the sandbox spells it."""
        workspace = self.request.workspace
        if POSIX.contains(workspace, path):
            return POSIX.join(WORKSPACE, POSIX.relative(path, workspace))
        return path

    def arguments(self, libraries: Collection[str]) -> list[str]:
        """`libraries` are the virtualenvs and package folders in the workspace."""
        env, workspace = self.request.caller.env, self.request.workspace
        home = os.path.normpath(env.get("HOME") or os.path.expanduser("~"))
        for folder in (self.servers, self.cache):
            folder.mkdir(parents=True, exist_ok=True)
        variables = {"HOME": CACHE, "XDG_CACHE_HOME": CACHE, "LANG": "C.UTF-8"}
        needs = {*programs.system_folders(), str(self.servers), *self._repository()}
        needs |= programs.needs_of(self._program_folders(), home)
        for variable, top, parts in programs.toolchain_homes(env, home):
            variables[variable] = top
            needs.update(parts)
        links = dict(self._linked_libraries(libraries))
        for library in (workspace, *libraries):
            needs.update(programs.interpreter_of(library))
        shown = _outermost(need for need in needs if self._may_show(need, home))
        mounts = {path: path for path in shown}
        mounts |= {at: real for at, real in links.items() if not deepest_root(POSIX, at, shown)}

        words = [*_ISOLATION, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for at, source in mounts.items():
            words += ["--ro-bind-try", source, at]
        words += ["--bind", str(self.cache), CACHE, "--bind", workspace, WORKSPACE]
        # What is written to .git, a hook for one, would later run on the host.
        if not os.path.islink(f"{workspace}/.git"):
            words += ["--ro-bind-try", f"{workspace}/.git", f"{WORKSPACE}/.git"]
        # Scripts, editable installs and compile_commands.json name the workspace as the host does.
        taken = [*mounts, WORKSPACE, CACHE, "/tmp"]
        if not deepest_root(POSIX, workspace, taken[:-1]) and not any(
            POSIX.contains(workspace, at) for at in taken
        ):
            words += ["--symlink", WORKSPACE, workspace]
        words += self._masks({**mounts, WORKSPACE: workspace})
        words += ["--remount-ro", "/", "--clearenv"]
        return words + [word for pair in variables.items() for word in ("--setenv", *pair)]

    def _program_folders(self) -> list[str]:
        installed = [str(f) for depth in ("*", "*/*") for f in self.servers.glob(f"{depth}/bin")]
        folders = [*self.search_path(), *installed, BUNDLED, os.path.dirname(PYTHON)]
        folders += [f"{self.venv}/bin"] if self.venv else []
        # The workspace's own folders are left out: its links must not choose what is shown.
        return [folder for folder in folders if not POSIX.contains(self.request.workspace, folder)]

    def _linked_libraries(self, libraries: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Where a shared virtualenv or node_modules has to appear, and where it really is."""
        for link in filter(os.path.islink, libraries):
            real = os.path.realpath(link)
            at = POSIX.join(POSIX.parent(self.inside(link)), os.readlink(link))
            is_library = POSIX.name(real) == "node_modules" or os.path.exists(f"{real}/pyvenv.cfg")
            is_free = self.inside(at) == at and not deepest_root(POSIX, at, _OWN)
            if is_library and is_free and self._may_use(real):
                yield at, real

    def _repository(self) -> list[str]:
        """A linked worktree's history lies in another checkout. The roots name the real ones."""
        if not os.path.isfile(f"{self.request.workspace}/.git"):
            return []
        own = f"{self.request.workspace}/.git".encode()
        return [
            str(pointer.parents[2])
            for root in self.request.roots
            for pointer in Path(root).glob(".git/worktrees/*/gitdir")
            if pointer.read_bytes().strip() == own
        ]

    def _may_show(self, path: str, home: str) -> bool:
        spellings = (path, os.path.realpath(path), os.path.realpath(os.path.dirname(path)))
        return (
            os.path.exists(path)
            and not POSIX.contains(spellings[1], os.path.realpath(home))
            and not any(deepest_root(POSIX, s, (self.request.workspace, *_OWN)) for s in spellings)
        )

    def _may_use(self, path: str) -> bool:
        roots = self.request.account.roots
        return roots is None or deepest_root(POSIX, path, roots) is not None

    def _masks(self, mounts: dict[str, str]) -> Iterator[str]:
        """Cover lspgate's keys, settings and socket where they lie inside something shown."""
        folders = self.folders
        sockets = Path(socket_folder())
        hidden = [folders.state, folders.cache, folders.config / "config.toml", sockets]
        for secret in [os.path.realpath(path) for path in hidden if path.exists()]:
            for at, source in mounts.items():
                if POSIX.contains(real := os.path.realpath(source), secret):
                    where = POSIX.join(at, POSIX.relative(secret, real))
                    yield from ["--tmpfs"] if os.path.isdir(secret) else ["--ro-bind", os.devnull]
                    yield where


def _outermost(paths: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: path.split("/")):
        if not (kept and POSIX.contains(kept[-1], path)):
            kept.append(path)
    return kept
