"""From a record to a launch: finding a program that can run, or saying how to get one."""

import hashlib
import os
import sys
from collections.abc import Sequence

from lspgate.api import Failure, Journal, Place
from lspgate_paths import POSIX
from lspgate_servers.catalog import adapters
from lspgate_servers.catalog.context import Findings, NpmPackage, ProjectContext
from lspgate_servers.catalog.installs import Installed
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import ServerRecord

_PYTHONS = ("python3", "python")
_PLUG_AND_PLAY = (
    "No TypeScript server can read the packages that Yarn Plug'n'Play keeps zipped. "
    "Run `yarn config set nodeLinker node-modules`, then `yarn install`."
)


class Locator:
    """Looks for the programs of all `records` at once, which spares a far place's round trips."""

    def __init__(
        self, place: Place, around: ProjectContext, records: Sequence[ServerRecord]
    ) -> None:
        self._place = place
        self._around = around
        self._records = records

    @classmethod
    def at(cls, place: Place, folder: str, records: Sequence[ServerRecord]) -> "Locator":
        """As for a file directly in this folder, whose tree is not read."""
        file = place.rules.join(folder, "file")
        return cls(place, ProjectContext(place, Journal(folder), file, Findings()), records)

    async def launch(self, record: ServerRecord) -> Launch | Failure:
        """The user's own program if it can run, or else the one that lspgate installed."""
        if (wanted := record.package) and wanted.only_own and not await self.own_package(record):
            return self.absent(record, f"The project's own {wanted.name} {wanted.versions}")
        executable = await self.executable(record)
        if executable is None:
            return self.absent(record, record.command[0])
        found = await self.launch_with(record, executable)
        if isinstance(found, Failure) and (installed := (await self._installs()).get(record.id)):
            ours = await self.installed_program(record, installed)
            return await self.launch_with(record, ours) if ours else found
        return found

    async def executable(self, record: ServerRecord) -> str | None:
        rules, program = self._place.rules, record.command[0]
        if rules.name(program) != program:
            path = rules.join(self._place.root, program)
            return path if (await self._place.kinds([path]))[0] else None
        if rules is POSIX and (package := await self.own_package(record)):
            # Another package may have taken its name in node_modules/.bin.
            own = await self._place.which([program], [rules.join(package.folder, "bin")])
            if rules.contains(package.folder, own.get(program, "")):
                return own[program]
        return (await self._programs()).get(program)

    async def installed_program(self, record: ServerRecord, installed: Installed) -> str | None:
        place, program = self._place, record.command[0]
        found = (await place.which([program], installed.program_folders(place))).get(program)
        return found if found and place.rules.contains(installed.folder, found) else None

    async def launch_with(
        self, record: ServerRecord, executable: str, installed: Installed | None = None
    ) -> Launch | Failure:
        """`installed` is the build that holds the executable, where that does not count yet."""
        place, around, programs = self._place, self._around, await self._programs()
        installed = installed or await self._holder(executable)
        installed = installed if record.install.activate else None
        path = installed.search_path(place) if installed else []
        is_script = record.install.npm and "node_modules" in executable
        needs = ["node", *record.requires] if is_script else record.requires
        brought = await place.which(needs, path) if path and needs else {}
        programs = programs | {n: p for n, p in brought.items() if place.rules.parent(p) in path}
        if lacking := next((name for name in needs if name not in programs), None):
            what = f"{lacking}, which {record.id} needs,"
            if record.install.brings(lacking):
                return self.absent(record, what)
            return _not_installed(place, what, record.install_hint)
        if wrapper := await around.untrusted(record.wrappers):
            what = "code" if "*" in wrapper else f"`{wrapper}`"
            cause = f"{record.id} would run the project's own {what}."
            return Failure("no-server-installed", f"{cause} Allow that with `lspgate trust`.")
        root = await around.root(record)
        own = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
        values = {"root": root, "cache": place.rules.join(place.cache_folder, "builds", own)}
        values |= {"adapter": adapters.folder_of(place, record.adapter)} if record.adapter else {}
        path += [place.rules.parent(programs[name]) for name in record.requires]
        if is_script and await self._holder(programs["node"]):
            path.append(place.rules.parent(programs["node"]))  # Also for the project's own server.
        if wanted := record.package:
            package = await self.own_package(record) or await around.package(
                wanted.name, executable
            )
            if package and not wanted.admits(package.version):
                return self.absent(record, f"{wanted.name} {wanted.versions}")
            # Yarn's own build of tsserver could, but it crashes when told of changed files.
            if wanted.name == "typescript" and await around.has([".pnp.cjs"]):
                return Failure("no-server-installed", _PLUG_AND_PLAY)
            values |= {"package": package.folder} if package else {}
        if record.language == "c" and (build := await around.build_folder()):
            values |= {"build": build}
        if record.launcher:
            found = {} if place.on_host else await place.which(_PYTHONS, path)
            python = sys.executable if place.on_host else next(iter(found.values()), None)
            if python is None:
                return self.absent(record, f"python3, which {record.id} needs,")
            values |= {"python": python, "shared": place.shared_folder}
        if record.language == "python":
            if venv := await around.venv():
                kind = "conda" if (await around.environment()).is_conda else "virtualenv"
                values |= {"venv": venv, kind: venv}
                path.insert(0, around.scripts(venv))
            pythons = [programs[name] for name in _PYTHONS if name in programs]
            pythons.sort(key=lambda python: not (venv and place.rules.contains(venv, python)))
            values |= {"python": pythons[0]} if pythons else {}
        activation = installed.variables() if installed else {}
        launch = Launch(record, executable, root, around.tree, values, path, activation)
        if record.probe:
            done = await around.probe([executable, *record.probe], root, launch.env, path)
            if done.code:
                said = done.stderr.decode(errors="replace").strip().partition("\n")[0][:300]
                return self.absent(record, record.command[0], f"{executable} does not run: {said}")
        return launch

    async def own_package(self, record: ServerRecord) -> NpmPackage | None:
        """The project's copy of the record's npm package, in a version that fits."""
        if record.package is None:
            return None
        package = await self._around.package(record.package.name)
        return package if package and record.package.admits(package.version) else None

    async def companion(self, record: ServerRecord, name: str) -> NpmPackage | None:
        """A package that comes with a server: the project's copy, or the one beside a program."""
        installed = (await self._installs()).get(record.id)
        ours = await self.installed_program(record, installed) if installed else None
        for beside in (None, *filter(None, (await self.executable(record), ours))):
            if package := await self._around.package(name, beside):
                return package
        return None

    async def _installs(self) -> dict[str, Installed]:
        return await self._around.installs([r.id for r in self._records if r.install.packages])

    async def _holder(self, program: str) -> Installed | None:
        installs = (await self._installs()).values()
        return next((i for i in installs if self._place.rules.contains(i.folder, program)), None)

    async def _programs(self) -> dict[str, str]:
        names = [name for r in self._records for name in (r.command[0], *r.requires)]
        if any(record.language == "python" for record in self._records):
            names += _PYTHONS
        if any(record.install.npm for record in self._records):
            names.append("node")
        installs = (await self._installs()).values()
        folders = [folder for one in installs for folder in one.program_folders(self._place)]
        plain = [name for name in dict.fromkeys(names) if self._place.rules.name(name) == name]
        return await self._around.which(plain, folders)

    def absent(self, record: ServerRecord, what: str, detail: str = "") -> Failure:
        way = how_to_get(self._place, record)
        failure = _not_installed(self._place, what, f"{way} {detail}".rstrip())
        failure.data["installable"] = bool(record.install.packages)
        return failure


def how_to_get(place: Place, record: ServerRecord) -> str:
    if record.install.packages:
        on = "" if place.on_host or place.installs_on_host else f" --on {place.name}"
        return f"Run `lspgate server install {record.id}{on}`."
    return (
        record.install_hint or f"Install it, or fix the `command` of the [[server]] `{record.id}`."
    )


def _not_installed(place: Place, what: str, way: str) -> Failure:
    way = way or "Install it and put it on PATH."
    return Failure("no-server-installed", f"{what} is not installed on {place.name}. {way}")
