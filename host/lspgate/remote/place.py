"""A container or a computer, as one account sees it in one call."""

from collections.abc import Callable, Mapping, Sequence

from lspgate.api import Journal, Process
from lspgate.remote.files import HelpedPlace
from lspgate.remote.helper import Argument, as_text
from lspgate.remote.link import Link
from lspgate_paths import POSIX


class RemotePlace(HelpedPlace):
    def __init__(self, link: Link, key: str, directory: str, recheck: Callable[[], None]) -> None:
        self.name = link.name
        self.key = key
        self.rules = link.dialect.rules
        self.root = self.directory = directory
        self.data_folder = link.data_folder
        self.cache_folder = self.rules.join(link.data_folder, "cache")
        self.search_path = link.search_path
        self._link = link
        self._recheck = recheck

    def check(self) -> None:
        """The account and the record are still there, and so is this run of the place."""
        self._recheck()
        self._link.watchdog.check()

    async def ask(self, *words: Argument) -> bytes:
        self.check()
        return await self._link.files.ask(*words)

    async def variables(self) -> Mapping[str, str]:
        if self._link.variables is None:
            listing = (await self.run(["env"], "/")).stdout if self.rules is POSIX else b""
            pairs = (line.partition("=")[::2] for line in as_text(listing).splitlines())
            self._link.variables = {"HOME": self._link.home, **dict(pairs)}
        return self._link.variables

    async def journal(self, root: str) -> Journal:
        self.check()
        return (await self._link.trees.refreshed(root)).journal

    async def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
    ) -> Process:
        self.check()
        return await self._link.spawn(argv, cwd, env or {}, path)
