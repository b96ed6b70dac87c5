"""Choosing the servers for one file: the configuration, then the project, then what is there."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api import Failure, Place
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.catalog.records import Catalog, ServerRecord, Tier, built_in
from lspgate_lsp.catalog.surroundings import NpmPackage, Surroundings

_TIERS: tuple[Tier, ...] = ("primary", "secondary", "diagnostics-only")


@dataclass(frozen=True)
class Selection:
    """The servers of a file, by tier. `missing` should have been among them, by id."""

    launches: Sequence[Launch] = ()
    missing: Sequence[tuple[str, Failure]] = ()
    stand_in: str | None = None
    """The id of a server that serves only because the project's choice is not installed."""
    notes: Sequence[str] = ()


def install_folders(place: Place, id: str) -> list[str]:
    top = place.rules.join(place.data_folder, "servers", id)
    return [place.rules.join(top, name) for name in ("node_modules/.bin", "bin", "Scripts")]


class Choice:
    def __init__(
        self, place: Place, catalog: Catalog, around: Surroundings, tree: str, name: str
    ) -> None:
        self._place = place
        self._catalog = catalog
        self._around = around
        self._tree = tree
        self._name = name
        listed = catalog.listed(name)
        self._is_listed = listed is not None
        records = catalog.claimants(name) if listed is None else listed
        self._records = [record for record in records if record.enabled]

    async def make(self) -> Selection:
        records = self._records
        if not records:
            raise Failure(
                "disabled",
                f"The configuration turns off the servers for {self._name}. "
                "See `enabled` and [languages] in config.toml and lspgate.toml.",
            )
        signs = (sign.partition(":")[0] for r in records for sign in r.chosen_by + r.root_markers)
        await self._around.prefetch(sign for sign in signs if "*" not in sign)
        demanded = [r for r in records if self._is_listed or r.id not in built_in()]
        chosen = [r for r in records if r not in demanded and await self._around.has(r.chosen_by)]
        if any(record.tier == "primary" for record in demanded):
            chosen = [record for record in chosen if record.tier != "primary"]
        launches, missing, notes = [], [], []
        for record in demanded + chosen:
            found = await self._launch(record)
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
        primaries.sort(key=lambda record: record.id not in self._catalog.mentioned)
        fitting = [record for record in primaries if await self._own_package(record)]
        failures = []
        for record in fitting or primaries:
            found = await self._launch(record)
            if isinstance(found, Launch):
                return record.id, found
            failures.append((record.id, found))
        return failures[0] if failures else ("", None)

    async def _launch(self, record: ServerRecord) -> Launch | Failure:
        rules, program = self._place.rules, record.command[0]
        programs = await self._programs()
        package = await self._own_package(record)
        executable = programs.get(program)
        if "/" in program or rules.separator in program:
            executable = rules.join(self._place.root, program)
        elif package:
            own = await self._place.which([program], [rules.join(package.folder, "bin")])
            if rules.contains(package.folder, own.get(program, "")) and rules.separator == "/":
                executable = own[program]
        if executable is None:
            return self._not_installed(record, program)
        for name in record.requires:
            if name not in programs:
                return self._not_installed(record, f"{name}, which {record.id} needs,")
        root = await self._around.root(record.root_markers)
        values = {"root": root}
        path = [rules.parent(programs[name]) for name in record.requires]
        if record.package:
            package = package or await self._around.package(record.package.name, executable)
            if package and not _fits(record, package):
                return self._not_installed(
                    record, f"{record.package.name} {record.package.versions}"
                )
            values |= {"package": package.folder} if package else {}
        if record.language == "python":
            if venv := await self._around.venv():
                values["venv"] = venv
                path.insert(0, self._around.scripts(venv))
            pythons = [programs[name] for name in ("python3", "python") if name in programs]
            pythons.sort(key=lambda python: not (venv and rules.contains(venv, python)))
            values |= {"python": pythons[0]} if pythons else {}
        return Launch(record, executable, root, self._tree, values, path)

    async def _programs(self) -> dict[str, str]:
        names = [name for r in self._records for name in (r.command[0], *r.requires)]
        if any(record.language == "python" for record in self._records):
            names += ["python3", "python"]
        installs = [folder for r in self._records for folder in install_folders(self._place, r.id)]
        plain = [name for name in names if self._place.rules.name(name) == name]
        return await self._around.which(plain, installs)

    async def _own_package(self, record: ServerRecord) -> NpmPackage | None:
        package = await self._around.package(record.package.name) if record.package else None
        return package if package and _fits(record, package) else None

    def _not_installed(self, record: ServerRecord, what: str) -> Failure:
        on = "" if self._place.on_host else f" --on {self._place.name}"
        way = f"Run `lspgate server install {record.id}{on}`."
        if record.id not in built_in():
            way = f"Install it, or fix the `command` of the [[server]] `{record.id}`."
        message = f"{what} is not installed on {self._place.name}. {way}"
        return Failure("no-server-installed", message)


def _fits(record: ServerRecord, package: NpmPackage) -> bool:
    from packaging.specifiers import SpecifierSet

    assert record.package is not None
    return package.version in SpecifierSet(record.package.versions)
