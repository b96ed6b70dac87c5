"""The host place, as one account sees it in one call."""

import errno
import os
import stat
import sysconfig
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from lspgate.api import (
    Failure,
    Folders,
    Journal,
    Kind,
    Place,
    PlaceRequest,
    Process,
)
from lspgate.api.places import INHERITED, too_large, unreadable, unwritable
from lspgate.api.store import Draft, Stamp
from lspgate.place.processes import Launcher
from lspgate.place.trees import Trees
from lspgate.system import programs
from lspgate.system.files import publish, read_file, remove, replace, write_draft
from lspgate.system.paths import HOST, ON_WINDOWS, home_of, real_path
from lspgate_paths import deepest_root


class HostPlace(Place):
    name = key = "host"
    rules = HOST
    on_host = True

    def __init__(
        self, request: PlaceRequest, folders: Folders, trees: Trees, launcher: Launcher
    ) -> None:
        self._request = request
        self._env = request.caller.env
        self._trees = trees
        self._launcher = launcher
        self.root = request.workspace
        self.data_folder = str(folders.data)
        self.cache_folder = str(folders.cache)
        self.caller_venv = self._env.get("VIRTUAL_ENV") or self._env.get("CONDA_PREFIX") or None
        self.directory = request.caller.directory or self.root

    async def variables(self) -> Mapping[str, str]:
        # Windows has no HOME, but its tools too keep their folders below `~`.
        return {"HOME": str(home_of(self._env)), **self._env} if ON_WINDOWS else self._env

    async def admit(self, path: str) -> str:
        real = real_path(path)
        if self.boundary(real) is None:
            how = "is" if real == path else "leads through a link to a file"
            if self._request.account.roots is None:
                way = "Use --workspace, or add its folder to `allowed_roots` in config.toml."
            else:
                way = "Ask an admin for an account with that root."
            raise Failure("not-authorized", f"{path} {how} outside the allowed roots. {way}")
        return real

    def boundary(self, path: str) -> str | None:
        return deepest_root(HOST, path, self._request.roots)

    async def real_path(self, path: str) -> str:
        return real_path(path)

    async def kinds(self, paths: Sequence[str]) -> list[Kind | None]:
        return [_kind(path) for path in paths]

    async def read(self, path: str, limit: int) -> bytes:
        try:
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode) and status.st_size <= limit:
                return read_file(path)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise unreadable(path, "missing") from error
        except OSError as error:
            raise unreadable(path, str(error.strerror)) from error
        if stat.S_ISREG(status.st_mode):
            raise too_large(path, status.st_size, limit)
        raise unreadable(path, "folder" if stat.S_ISDIR(status.st_mode) else "other")

    async def write(self, path: str, data: bytes | None) -> None:
        try:
            if data is None:
                _writable_mode(path)
                with suppress(FileNotFoundError):
                    remove(path)
            else:
                draft = data if isinstance(data, Draft) else await self.draft(path, data)
                publish(draft.path, Path(path))
        except OSError as error:
            raise unwritable(path, error.strerror) from error

    async def move(self, old: str, new: str) -> None:
        try:
            if os.path.lexists(new):
                raise FileExistsError(errno.EEXIST, "it exists")
            os.makedirs(os.path.dirname(new), exist_ok=True)
            replace(old, new)
        except OSError as error:
            raise unwritable(new, error.strerror) from error

    async def remove_folder(self, path: str) -> bool:
        try:
            os.rmdir(path)
        except OSError:
            return False
        return True

    async def draft(self, path: str, data: bytes) -> Draft:
        try:
            return Draft.at(write_draft(Path(path), data, _writable_mode(path), alike=True), data)
        except OSError as error:
            raise unwritable(path, error.strerror) from error

    async def stamps(self, paths: Sequence[str]) -> list[Stamp | None]:
        return [_stamp(path) for path in paths]

    async def journal(self, root: str) -> Journal:
        return await self._trees.journal(root)

    async def which(
        self, names: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> dict[str, str]:
        # lspgate's own scripts folder holds the servers that it depends on.
        folders = [*first, *self._path(), *last, sysconfig.get_path("scripts")]
        return {name: found for name in names if (found := programs.find(name, folders))}

    async def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
    ) -> Process:
        inherited = {
            key: value
            for key, value in self._env.items()
            if INHERITED.fullmatch(key) or programs.NEEDED.fullmatch(key)
        }
        whole = {**inherited, **(env or {}), "PATH": os.pathsep.join([*path, *self._path()])}
        return await self._launcher.spawn(argv, cwd, whole)

    def _path(self) -> list[str]:
        folders = self._env.get("PATH", os.defpath).split(os.pathsep)
        return [os.path.join(self.directory, folder) for folder in folders if folder]


def _writable_mode(path: str) -> int:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o644
    if not mode & 0o222:
        raise PermissionError(errno.EACCES, "it is read-only")
    return mode


def _stamp(path: str) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns)


def _kind(path: str) -> Kind | None:
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return None
    return "file" if stat.S_ISREG(mode) else "folder" if stat.S_ISDIR(mode) else "other"
