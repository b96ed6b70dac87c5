"""The bubblewrap sandbox, as one account sees it in one call."""

import os
from collections.abc import Mapping, Sequence

from lspgate.api import Failure, Journal, Place, Process
from lspgate.remote.files import HelpedPlace
from lspgate.remote.helper import Argument
from lspgate_managed.bubblewrap.sandbox import Sandbox, View
from lspgate_managed.bubblewrap.view import BUNDLED, CACHE, WORKSPACE, Layout
from lspgate_paths import POSIX


class BubblewrapPlace(HelpedPlace):
    """Files are read by a helper inside. Each program gets a sandbox with the same view."""

    name = "sandbox"
    rules = POSIX
    root = WORKSPACE
    cache_folder = CACHE
    installs_on_host = True

    def __init__(self, layout: Layout, sandbox: Sandbox, host: Place) -> None:
        self._layout = layout
        self._sandbox = sandbox
        self._host = host
        self._request = request = layout.request
        self._source: Journal | None = None
        self._view: View | None = None
        self.key = f"sandbox:{request.account.name}:{request.workspace}"
        self.data_folder = layout.inside(host.data_folder)
        self.caller_venv = layout.venv and layout.inside(layout.venv)
        self.search_path = list(map(layout.inside, layout.search_path()))
        directory = layout.inside(request.caller.directory or WORKSPACE)
        self.directory = directory if POSIX.contains(WORKSPACE, directory) else WORKSPACE

    async def ask(self, *words: Argument) -> bytes:
        self._request.recheck()
        view = self._view
        if view is None or view.helper.lost.done():
            view = await self._look()
        return await view.helper.ask(*words)

    async def variables(self) -> Mapping[str, str]:
        return {name: self._layout.inside(text) for name, text in self._request.caller.env.items()}

    async def real_path(self, path: str) -> str:
        # Both sides see the workspace's own folders alike. Only links are the helper's to follow.
        if self.boundary(path) and os.path.realpath(on_host := self._on_host(path)) == on_host:
            self._request.recheck()
            return path
        return await super().real_path(path)

    async def journal(self, root: str) -> Journal:
        self._request.recheck()
        if self.boundary(root) is None and root != self.caller_venv:
            raise Failure("not-authorized", f"{root} is outside {WORKSPACE}. Name a folder in it.")
        on_host = self._on_host(root)
        if root not in (WORKSPACE, self.caller_venv) and os.path.realpath(on_host) != on_host:
            raise Failure("not-authorized", f"{root} leads through a link. Name the real folder.")
        source = await self._host.journal(on_host)
        if root == WORKSPACE:
            self._source, self._view = source, None
        return self._sandbox.journal(self._layout, source)

    async def which(
        self, names: Sequence[str], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> dict[str, str]:
        self._view = None
        # As on the host, the bundled servers come after those that the user installed.
        return await super().which(names, first, [*last, self._layout.inside(BUNDLED)])

    async def spawn(
        self,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str] | None = None,
        path: Sequence[str] = (),
    ) -> Process:
        self._request.recheck()
        whole = {**(env or {}), "PATH": os.pathsep.join([*path, *self.search_path])}
        variables = [word for pair in whole.items() for word in ("--setenv", *pair)]
        command = (await self._look()).command
        return await self._host.spawn([*command, *variables, "--chdir", cwd, "--", *argv], "/")

    def _on_host(self, path: str) -> str:
        return POSIX.join(self._request.workspace, POSIX.relative(path, WORKSPACE))

    async def _look(self) -> View:
        source = self._source or await self._host.journal(self._request.workspace)
        self._view = await self._sandbox.view(self._layout, self._host, source)
        return self._view
