"""Joining components, such as Vue's, to the server of the scripts that import them.

The launch's record says what that server then serves and reads, so no other part needs to know.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lspgate.api import Failure, Place
from lspgate_servers.catalog.choice import Choice, Selection
from lspgate_servers.catalog.context import ProjectContext
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.locator import Locator
from lspgate_servers.catalog.records import Catalog, Component, ServerRecord
from lspgate_servers.catalog.territory import owner_of


class Components:
    """A *guest* is the server of a kind of component, and its *host* that of the scripts."""

    def __init__(self, place: Place, catalog: Catalog, around: ProjectContext) -> None:
        self._place = place
        self._catalog = catalog
        self._around = around
        records = catalog.records.values()
        self._guests = [record for record in records if record.component and record.enabled]

    async def select(self, name: str) -> Selection:
        if guest := next((guest for guest in self._guests if guest.serves(name)), None):
            return await self._for_component(name, guest)
        if owner := await owner_of(self._around, self._catalog.claimants(name)):
            return await Choice(self._place, self._catalog, self._around, name, owner).make()
        guests = self._present(name)
        for guest in guests if self._catalog.listed(name) is None else ():
            if await self._replaces_host(guest):
                own = await Choice(self._place, self._catalog, self._around, name, guest).make()
                return self._widened(own, guest)
        return await self._with_plugins(name, guests)

    async def _for_component(self, name: str, guest: ServerRecord) -> Selection:
        own = await Choice(self._place, self._catalog, self._around, name).make()
        if guest.id not in {*(each.record.id for each in own.launches), *dict(own.missing)}:
            return own
        if obstacle := await self._obstacle(guest):
            return replace(own, missing=[(self._host(guest).id, obstacle)], stand_in=guest.id)
        if not _joining(guest).plugin:
            return self._widened(own, guest)
        if not _joining(guest).shared:
            return own
        script = f"script{self._host(guest).extensions[0]}"
        scripts = await self._with_plugins(script, self._present(script))
        hosts = [launch for launch in scripts.launches if launch.record.serves(name)]
        causes = [why for kind, why in scripts.unseen if kind is guest]
        causes += [why for _, why in scripts.missing]
        if hosts and own.navigator:  # Another checker judges, so neither of the two does.
            launches, missing = [*hosts, *own.checkers], own.missing_checkers
            return replace(own, launches=launches, missing=missing, navigator=hosts[0].record.id)
        if hosts or own.missing or own.navigator:
            return replace(own, launches=[*hosts, *own.launches])
        cause = causes[0] if causes else self._needs_host(guest)
        return replace(own, missing=[(self._host(guest).id, cause)])

    async def _with_plugins(self, name: str, guests: Sequence[ServerRecord]) -> Selection:
        chosen = await Choice(self._place, self._catalog, self._around, name, None, guests).make()
        if not chosen.launches or chosen.launches[0].record.tier != "primary":
            return chosen
        launch, unseen = chosen.launches[0], []
        for guest in guests:
            if self._folders(guest, launch.root):
                found = await self._plugged(launch, guest)
                if isinstance(found, Launch):
                    launch = found
                else:
                    unseen.append((guest, found))
        return replace(chosen, launches=[launch, *chosen.launches[1:]], unseen=unseen)

    async def _plugged(self, launch: Launch, guest: ServerRecord) -> Launch | Failure:
        joining, host = _joining(guest), launch.record
        locator = Locator(self._place, self._around, [guest])
        if obstacle := await self._obstacle(guest):
            return obstacle
        if joining.plugin is None:
            found = await locator.launch(guest)
            return found if isinstance(found, Failure) else self._needs_host(guest)
        if host.id != joining.host:
            return self._needs_host(guest)
        package = await locator.companion(guest, joining.plugin)
        if package is None:
            return locator.absent(guest, joining.plugin)
        plugin: dict[str, Any] = {"name": joining.plugin, "location": package.folder}
        if joining.shared:
            plugin["languages"] = guest.languages
            host = _also_serving(host, guest)
        else:
            host = host.model_copy(update={"imports": [*host.imports, *guest.extensions]})
        options = host.initialization_options
        options = {**options, "plugins": [*options.get("plugins", ()), plugin]}
        added = {
            "initialization_options": options,
            "unready": host.unready | guest.unready,
            "internal_paths": [*host.internal_paths, *guest.internal_paths],
        }
        return replace(launch, record=host.model_copy(update=added))

    async def _replaces_host(self, guest: ServerRecord) -> bool:
        """A guest without a plugin serves the scripts of each project that holds its components."""
        if _joining(guest).plugin or await self._obstacle(guest):
            return False
        signs = [*guest.root_markers, *self._host(guest).project_files]
        project = await self._around.nearest(signs)
        for folder in self._folders(guest, project or self._around.tree):
            if await self._around.above(folder).nearest(signs) == project:
                found = await Locator(self._place, self._around, [guest]).launch(guest)
                return isinstance(found, Launch)
        return False

    def _widened(self, selection: Selection, guest: ServerRecord) -> Selection:
        wide = _also_serving(guest, self._host(guest))
        launches = [replace(e, record=wide) if e.record is guest else e for e in selection.launches]
        return replace(selection, launches=launches)

    async def _obstacle(self, guest: ServerRecord) -> Failure | None:
        """A package of the project's own, in a version that the guest cannot work with."""
        for wanted in filter(None, (guest.package, _joining(guest).framework)):
            found = await self._around.package(wanted.name)
            if found and not wanted.admits(found.version):
                return Failure(
                    "no-server-installed",
                    f"{guest.id} needs {wanted.name} {wanted.versions}, and the project has "
                    f'{found.version}. Run `npm install "{wanted.name}@{wanted.versions}"`, or the '
                    "project's own checker.",
                )
        return None

    def _needs_host(self, guest: ServerRecord) -> Failure:
        host = self._host(guest)
        needed = host if _joining(guest).plugin else guest
        return Failure(
            "no-server-installed",
            f"Only {needed.id} can join {' and '.join(guest.extensions)} files to scripts. Run "
            f"`lspgate server install {guest.id}`, and name no other under "
            f"`languages.{host.language}`.",
        )

    def _present(self, name: str) -> list[ServerRecord]:
        """The guests of this file's hosts, where the tree holds their components."""
        guests = [guest for guest in self._guests if self._host(guest).serves(name)]
        found = self._around.folders_with([end for guest in guests for end in guest.extensions])
        return [guest for guest in guests if any(found[end] for end in guest.extensions)]

    def _folders(self, guest: ServerRecord, root: str) -> list[str]:
        found = self._around.folders_with(guest.extensions).values()
        return [f for folders in found for f in folders if self._place.rules.contains(root, f)]

    def _host(self, guest: ServerRecord) -> ServerRecord:
        return self._catalog.find(_joining(guest).host)


def _joining(guest: ServerRecord) -> Component:
    assert guest.component is not None
    return guest.component


def _also_serving(record: ServerRecord, other: ServerRecord) -> ServerRecord:
    ids = {ending: other.language_id(ending) for ending in other.extensions}
    extensions = [*record.extensions, *other.extensions]
    return record.model_copy(
        update={"extensions": extensions, "language_ids": ids | record.language_ids}
    )
