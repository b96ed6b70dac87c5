"""The workspaces that the daemon follows, and those in which each conversation has worked."""

import hashlib
import os
import shutil
import time
from contextlib import suppress

from lspgate.api import Call, Folders, Store
from lspgate_changes.workspace import Workspace

_REST_SECONDS = 3
"""A log that is unused for so long gives back its descriptors."""
_FORGET_SECONDS = 1800
_KEPT_SECONDS = 14 * 24 * 3600
_MAX_CONVERSATIONS = 500


class Workspaces:
    def __init__(self, folders: Folders) -> None:
        self._folder = folders.state / "changes"
        self._open: dict[tuple[str, str], Workspace] = {}
        self._visits = Store(folders.state / "changes-visits.json")
        self._visited: dict[str, list[str]] = {}
        self._swept = 0.0

    def of(self, call: Call) -> Workspace:
        """Nothing is read or made until it is used."""
        if call.site not in self._open:
            name = hashlib.sha256(os.fsencode("\0".join(call.site))).hexdigest()[:24]
            self._open[call.site] = Workspace(self._folder / name)
        return self._open[call.site]

    def visited(self, call: Call) -> list[str]:
        """The workspaces in which the call's conversation may have written."""
        key = _key(call)
        if key not in self._visited:
            if len(self._visited) > _MAX_CONVERSATIONS:
                self._visited.clear()
            self._visited[key] = self._visits.read().get(key, [])
        return self._visited[key]

    def visit(self, call: Call) -> None:
        if call.workspace not in self.visited(call):
            with self._visits.edit() as visits:
                own = list(dict.fromkeys([*visits.pop(_key(call), []), call.workspace]))
                visits[_key(call)] = own
                for oldest in list(visits)[:-_MAX_CONVERSATIONS]:
                    del visits[oldest]
            self._visited[_key(call)] = own

    def sweep(self) -> bool:
        """True while a replica is left to delete."""
        has_replica = False
        for site, workspace in list(self._open.items()):
            idle = time.monotonic() - workspace.used
            if workspace.replica.sweep():
                has_replica = True
            elif idle > _FORGET_SECONDS and not workspace.store.is_busy:
                self._open.pop(site).release()
            if idle > _REST_SECONDS and not workspace.store.is_busy:
                workspace.store.rest()
        if not self._swept or time.monotonic() - self._swept > _FORGET_SECONDS:
            self._swept = time.monotonic()
            self._delete_unused()
        return has_replica

    async def close(self) -> None:
        for workspace in list(self._open.values()):
            await workspace.close()

    def _delete_unused(self) -> None:
        for folder in self._folder.glob("*"):
            with suppress(OSError):
                if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(folder)


def _key(call: Call) -> str:
    return f"{call.account.name}/{call.conversation.id}/{call.place.name}"
