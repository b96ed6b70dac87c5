"""Choosing the servers for one file: the configuration, then the project, then what is there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lspgate.api import CheckerResult, Failure, Place, Verdict
from lspgate_projects.environments import PythonEnvironment
from lspgate_servers.catalog.context import ProjectContext
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.locator import Locator
from lspgate_servers.catalog.records import Catalog, ServerRecord, Tier, built_in

_TIERS: tuple[Tier, ...] = ("primary", "secondary", "checker", "diagnostics-only")
_MAIN = ("primary", "checker")


@dataclass(frozen=True, eq=False)
class Selection:
    """The servers of a file, by tier. `missing` should have been among them, by id."""

    launches: Sequence[Launch] = ()
    missing: Sequence[tuple[str, Failure]] = ()
    stand_in: str | None = None
    """The id of a server that serves only because the project's choice is not installed."""
    notes: Sequence[str] = ()
    python: PythonEnvironment | None = None
    helper: str | None = None
    """The id of a server that judges a kind of file which the project's checker passes over."""
    navigator: str | None = None
    """The id of a server that has no say in verdicts, because the project has another checker."""
    absent: Sequence[tuple[str, Failure]] = ()
    """The checkers that the project configures, and that are not installed."""
    unseen: Sequence[tuple[ServerRecord, Failure]] = ()
    """The kinds of component that the file could import, and why its server cannot read them."""

    @property
    def checkers(self) -> list[Launch]:
        return [launch for launch in self.launches if launch.record.id != self.navigator]

    @property
    def missing_checkers(self) -> list[tuple[str, Failure]]:
        return [(id, why) for id, why in self.missing if id != self.navigator]

    @property
    def lacks(self) -> list[str]:
        instead = f" {self.stand_in} stands in, and its errors block nothing." * bool(self.stand_in)
        ids, ways = ", ".join(id for id, _ in self.absent), (why for _, why in self.absent)
        head = f"The gate is not judging by {ids}, which the project configures.{instead}"
        return [" ".join([head, *map(str, ways)])] if self.absent else []

    def blank(self, verdict: Verdict) -> Verdict:
        """A verdict with all that is known before any server is asked."""
        parts = [CheckerResult(id, failure=why) for id, why in self.missing_checkers]
        return replace(verdict, parts=parts, notes=[*self.lacks, *self.notes], lacks=self.lacks)


class Choice:
    def __init__(
        self,
        place: Place,
        catalog: Catalog,
        around: ProjectContext,
        name: str,
        owner: ServerRecord | None = None,
        guests: Sequence[ServerRecord] = (),
    ) -> None:
        """`owner` displaces the built-in primaries. The installs of `guests` are searched too."""
        self._catalog = catalog
        self._around = around
        self._name = name
        listed = catalog.listed(name)
        self._is_listed = listed is not None
        claimants = [record for record in catalog.claimants(name) if not record.territory]
        if owner:
            kept = (r for r in claimants if r.tier != "primary" or r.id not in built_in())
            claimants = [owner, *kept]
        records = claimants if listed is None else listed
        self._records = [record for record in records if record.enabled]
        # A checker does not navigate, so naming one leaves that to the usual server.
        is_open = listed is None or any(record.tier == "checker" for record in listed)
        others = claimants if is_open else []
        self._primaries = [r for r in others if r.enabled and r.tier == "primary"]
        unlisted = [record for record in self._primaries if record not in self._records]
        self._locator = Locator(place, around, [*self._records, *unlisted, *guests])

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
        if any(record.tier in _MAIN for record in demanded):
            chosen = [record for record in chosen if record.tier not in _MAIN]
        launches: list[Launch] = []
        missing: list[tuple[str, Failure]] = []
        absent: list[tuple[str, Failure]] = []
        for record in demanded + chosen:
            found = await self._locator.launch(record)
            if isinstance(found, Launch):
                launches.append(found)
            else:
                (missing if record in demanded else absent).append((record.id, found))
        if not any(record.tier in _MAIN for record in demanded + chosen):
            await self._add_usual_checker(launches, missing)
        stand_in = navigator = None
        tiers = {record.tier for record in (*demanded, *(launch.record for launch in launches))}
        tiers |= {self._catalog.records[id].tier for id, _ in missing}
        if "primary" not in tiers:
            id, first = await self._first_installed()
            if isinstance(first, Launch):
                launches.append(first)
            elif first is not None:
                missing.append((id, first))
            if "checker" in tiers:
                navigator = id
            elif isinstance(first, Launch) and any(record.tier in _MAIN for record in chosen):
                stand_in = id
        if not launches and not missing:
            raise Failure(
                "disabled",
                f"Only optional servers are left for {self._name}. Name one under [languages].",
            )
        launches.sort(key=lambda launch: _TIERS.index(launch.record.tier))
        return Selection(launches, missing, stand_in, navigator=navigator, absent=absent)

    async def _add_usual_checker(
        self, launches: list[Launch], missing: list[tuple[str, Failure]]
    ) -> None:
        """One that no file chooses judges every project. Without it a server may, if it can."""
        record = next((r for r in self._records if r.tier == "checker" and not r.chosen_by), None)
        if record is None:
            return
        found = await self._locator.launch(record)
        if isinstance(found, Launch):
            launches.append(found)
            return
        _, server = await self._first_installed()
        if not isinstance(server, Launch) or server.record.barrier == "navigation-only":
            missing.append((record.id, found))

    async def _first_installed(self) -> tuple[str, Launch | Failure | None]:
        """The first primary that can run; failing that, why the likeliest one cannot."""
        primaries = list(self._primaries)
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
