"""`server install` and `server uninstall`."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from pydantic import Field

from lspgate.api import Call, Failure, Params, Place, Result
from lspgate_lsp.manage.install import ecosystems, proof, runtimes
from lspgate_lsp.manage.install.builds import Builds
from lspgate_servers.catalog.installs import home_of, read_installs, record_install
from lspgate_servers.catalog.locator import Locator, how_to_get
from lspgate_servers.catalog.records import ServerRecord, catalog_of
from lspgate_servers.services import LspServices

_MAX_SECONDS = 900

Outcome = tuple[str, str]
"""A word for programs, and a sentence for people."""


class ServerIds(Params):
    ids: list[str] = Field(
        min_length=1, description="Ids from `lspgate server list`, or names of executables."
    )


class Installer:
    def __init__(self, services: LspServices) -> None:
        self._services = services
        self._locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def install(self, call: Call, params: ServerIds) -> Result:
        return await self._each(call, params, self._install)

    async def uninstall(self, call: Call, params: ServerIds) -> Result:
        return await self._each(call, params, self._uninstall)

    async def _each(
        self,
        call: Call,
        params: ServerIds,
        step: Callable[[Call, ServerRecord], Awaitable[Outcome]],
    ) -> Result:
        records = {record.id: record for record in map(catalog_of(call.config).find, params.ids)}
        for record in records.values():
            if not record.install.packages:
                way = how_to_get(call.place, record)
                raise Failure("toolchain-only", f"lspgate does not install {record.id}. {way}")
        if call.place.installs_on_host:
            call = await call.host.enter(replace(call.caller, on="host"))
        rows = []
        lines: list[str] = []
        for id, record in records.items():
            try:
                async with self._locks[call.place.name, id]:
                    outcome, line = await step(call, record)
            except Failure as failure:
                if failure.reason in ("not-authorized", "bad-config"):
                    raise
                reason, outcome, line = _explain(call.place, id, failure)
                rows.append({"id": id, "outcome": outcome})
                text = "\n".join([line, *lines])
                raise Failure(reason, text, outcome=outcome, servers=rows) from failure
            finally:
                self._services.selector.forget()
            rows.append({"id": id, "outcome": outcome})
            lines.append(line)
        return Result(text="\n".join(lines), data={"servers": rows})

    async def _install(self, call: Call, record: ServerRecord) -> Outcome:
        builds = Builds(self._services, call, record.id)
        await builds.sweep()
        try:
            outcome, told = await self._build(call, record, builds)
        finally:
            with suppress(Failure):
                await asyncio.shield(builds.sweep())
        return outcome, told + await _notes(call.place, record)

    async def _build(self, call: Call, record: ServerRecord, builds: Builds) -> Outcome:
        place, id, install = call.place, record.id, record.install
        old = (await read_installs(place, [id])).get(id)
        lacking = await runtimes.lacking(place, install)
        is_current = old and old.packages == install.packages and {*lacking} <= {*old.runtimes}
        if old and is_current and await proof.holds(self._services, call, record, old):
            return "unchanged", f"{id} is already installed."
        seconds = call.caller.timeout or _MAX_SECONDS
        async with builds.begin() as folder:
            try:
                async with asyncio.timeout(seconds):
                    new = await ecosystems.build(call, folder, install, lacking)
            except TimeoutError:
                raise Failure("install-failed", f"It took over {seconds:g} s.") from None
            shown = await proof.prove(self._services, call, record, new)
            # Read again, because another daemon may have finished the same install meanwhile.
            replaced = (await read_installs(place, [id])).get(id)
            if replaced:
                builds.mark(replaced.folder)
            if not replaced or replaced == old or replaced.packages != new.packages:
                await record_install(place, id, new)
        packages = [*new.packages, *(install.runs_on[name].conda for name in lacking)]
        return "installed", f"Installed {id} on {place.name}: {' '.join(packages)}. {shown}"

    async def _uninstall(self, call: Call, record: ServerRecord) -> Outcome:
        place, id = call.place, record.id
        was_installed = id in await read_installs(place, [id])
        if was_installed:
            await record_install(place, id, None)
        builds = Builds(self._services, call, id)
        if not await builds.remove(builds.home):
            raise Failure("install-failed", f"{builds.home} is still in use or cannot be deleted.")
        other = await Locator.at(place, place.root, [record]).executable(record)
        left = f" {other} is not from `server install`, and stays." if other else ""
        if was_installed:
            return "uninstalled", f"Uninstalled {id} from {place.name}.{left}"
        return "unchanged", f"lspgate has not installed {id} on {place.name}.{left}"


def _explain(place: Place, id: str, failure: Failure) -> tuple[str, str, str]:
    """The reason, the outcome and the words for a step that did not finish."""
    if failure.reason == "unavailable":
        look = f"`lspgate server list --on {place.name}` shows whether {id} is there."
        return "unavailable", "unknown", f"The outcome is unknown. {failure.message} {look}"
    again = "Fix the cause and run the command again."
    return "install-failed", "failed", f"{id} on {place.name}: {failure.message}\n{again}"


async def _notes(place: Place, record: ServerRecord) -> str:
    """Why this install may not be what runs."""
    found = await Locator.at(place, place.root, [record]).launch(record)
    if isinstance(found, Failure):
        return f" It cannot run yet: {found.message}"
    if not place.rules.contains(home_of(place, record.id), found.executable):
        return f" Your own {found.executable} comes first, and is the one that runs."
    return ""
