"""Choosing the servers for one file: the configuration, then the project, then what is there."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import Failure, Place
from lspgate_lsp.catalog.context import ProjectContext
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.catalog.locator import Locator
from lspgate_lsp.catalog.records import Catalog, Tier, built_in
from lspgate_lsp.projects.environments import PythonEnvironment

_TIERS: tuple[Tier, ...] = ("primary", "secondary", "diagnostics-only")


@dataclass(frozen=True, eq=False)
class Selection:
    """The servers of a file, by tier. `missing` should have been among them, by id."""

    launches: Sequence[Launch] = ()
    missing: Sequence[tuple[str, Failure]] = ()
    stand_in: str | None = None
    """The id of a server that serves only because the project's choice is not installed."""
    notes: Sequence[str] = ()
    python: PythonEnvironment | None = None


class Choice:
    def __init__(self, place: Place, catalog: Catalog, around: ProjectContext, name: str) -> None:
        self._catalog = catalog
        self._around = around
        self._name = name
        listed = catalog.listed(name)
        self._is_listed = listed is not None
        records = catalog.claimants(name) if listed is None else listed
        self._records = [record for record in records if record.enabled]
        self._locator = Locator(place, around, self._records)

    async def make(self) -> Selection:
        records = self._records
        if not records:
            raise Failure(
                "disabled",
                f"The configuration turns off the servers for {self._name}. "
                "See `enabled` and [languages] in config.toml and lspgate.toml.",
            )
        signs = (s for r in records for s in r.chosen_by + r.workspace_markers + r.root_markers)
        await self._around.prefetch(sign.partition(":")[0] for sign in signs if "*" not in sign)
        demanded = [r for r in records if self._is_listed or r.id not in built_in()]
        chosen = [r for r in records if r not in demanded and await self._around.has(r.chosen_by)]
        if any(record.tier == "primary" for record in demanded):
            chosen = [record for record in chosen if record.tier != "primary"]
        launches, missing, notes = [], [], []
        for record in demanded + chosen:
            found = await self._locator.launch(record)
            if isinstance(found, Launch):
                launches.append(found)
            elif record in demanded:
                missing.append((record.id, found))
            else:
                notes.append(f"The project configures {record.id}, which did not run. {found}")
        stand_in = None
        if not self._is_listed and "primary" not in (
            record.tier for record in (*demanded, *(launch.record for launch in launches))
        ):
            id, first = await self._first_installed()
            if isinstance(first, Launch):
                launches.append(first)
                stand_in = id if any(record.tier == "primary" for record in chosen) else None
            elif first is not None:
                missing.append((id, first))
        if not launches and not missing:
            raise Failure(
                "disabled",
                f"Only optional servers are left for {self._name}. Name one under [languages].",
            )
        launches.sort(key=lambda launch: _TIERS.index(launch.record.tier))
        return Selection(launches, missing, stand_in, notes)

    async def _first_installed(self) -> tuple[str, Launch | Failure | None]:
        """The first primary that can run; failing that, why the likeliest one cannot."""
        primaries = [record for record in self._records if record.tier == "primary"]
        chosen = [record.id for record in primaries if await self._around.has(record.chosen_by)]
        primaries.sort(key=lambda r: (r.id not in chosen, r.id not in self._catalog.mentioned))
        fitting = [record for record in primaries if await self._locator.own_package(record)]
        failures = []
        for record in fitting or primaries:
            found = await self._locator.launch(record)
            if isinstance(found, Launch):
                return record.id, found
            failures.append((record.id, found))
        return failures[0] if failures else ("", None)
