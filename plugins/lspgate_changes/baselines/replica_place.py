"""A replica as a place, so that servers are chosen and run in it as anywhere else."""

from collections.abc import Mapping, Sequence

from lspgate.api import Failure, Journal, Kind, Place, Process
from lspgate_changes.baselines.libraries import Libraries


class ReplicaPlace(Place):
    is_replica = True

    def __init__(
        self, base: Place, journals: dict[str, Journal], root: str, libraries: Libraries
    ) -> None:
        self._base = base
        self._journals = journals
        self.name, self.rules = base.name, base.rules
        self.key = f"{base.key}\n{root}"
        self.root = self.directory = root
        self.data_folder = base.data_folder
        self.cache_folder = base.rules.parent(root)
        self.on_host, self.installs_on_host = base.on_host, base.installs_on_host
        self.searches_markers = base.searches_markers
        join = base.rules.join
        self.caller_venv = libraries.venv and join(root, libraries.venv)
        self.venvs = {join(root, at): join(root, venv) for at, venv in libraries.venvs.items()}

    @property
    def shared_folder(self) -> str:
        return self._base.shared_folder

    async def admit(self, path: str) -> str:
        """It is asked only for the plain files that were written into it."""
        return path

    def boundary(self, path: str) -> str | None:
        return self.root if self.rules.contains(self.root, path) else None

    async def real_path(self, path: str) -> str:
        return await self._base.real_path(path)

    async def kinds(self, paths: Sequence[str]) -> list[Kind | None]:
        return await self._base.kinds(paths)

    async def read(self, path: str, limit: int) -> bytes:
        return await self._base.read(path, limit)

    async def write(self, path: str, data: bytes | None) -> None:
        if self.rules.contains(self.root, path):
            raise Failure("unwritable", f"{path} is in a replica, which only follows snapshots.")
        await self._base.write(path, data)

    async def journal(self, root: str) -> Journal:
        """Nothing needs watching: lspgate is its only writer, and new packages make a new one."""
        return self._journals.setdefault(root, Journal(root))

    async def which(
        self, names: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> dict[str, str]:
        return await self._base.which(names, first, last)

    async def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
    ) -> Process:
        return await self._base.spawn(argv, cwd, env, path)
