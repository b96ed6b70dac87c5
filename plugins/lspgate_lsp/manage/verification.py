"""Trying a server's verdicts on a sample, in a scratch project on the call's place."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from lspgate.api import Call, CheckerResult, Failure, Journal, Place
from lspgate_lsp.manage import removal
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.samples import EDITS, Sample
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.session import DocumentSet, ServerSession
from lspgate_servers.verdicts.checker import with_findings


async def verify(
    services: LspServices, call: Call, launch: Launch, sample: Sample, edits: int = EDITS
) -> int:
    """Count the right verdicts. The first wrong one raises `Failure("wrong-verdict")`.

    `launch` may be for any folder. With no edits this is the short proof that an install works:
    a fault is found, and the mended file is clean.
    """
    steps = list(sample.steps(edits))
    async with scratch(services, call, launch) as project:
        for number, step in enumerate(steps, 1):
            call.progress(f"Trying {launch.record.id} on {sample.file}: {number} of {len(steps)}…")
            await project.write(step.files)
            faults = await project.faults(sample.file)
            if complaint := step.complaint(list(faults)):
                said = f"\n  {faults[max(faults)]}" if faults else ""
                told = f"{launch.record.id} is wrong about {sample.file} after {step.name}"
                raise Failure("wrong-verdict", f"{told}: {complaint}.{said}")
    return len(steps)


class Scratch:
    """A project that only lspgate writes to, so nothing needs watching."""

    def __init__(self, services: LspServices, call: Call, launch: Launch, folder: str) -> None:
        root, cache = (call.place.rules.join(folder, name) for name in ("sample", "cache"))
        self._services = services
        self._journal = Journal(root)
        self._call = replace(call.renewed(), place=cast(Place, _View(call.place, self._journal)))
        # It is the barrier itself that is tried.
        record = launch.record.model_copy(update={"on_trial": False})
        values = {**launch.values, "root": root, "cache": cache}
        self.launch = replace(launch, record=record, root=root, tree=root, values=values)

    async def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            await self._call.place.write(path := self._call.locate(name), text.encode())
            self._journal.record(path)

    async def faults(self, name: str) -> dict[int, str]:
        """The file's errors and warnings, by line."""
        call, id = self._call, self.launch.record.id
        file = await call.read(call.locate(name))

        async def work(session: ServerSession) -> Any:
            return (await session.diagnose([file]))[0]

        documents = DocumentSet([file], self._journal.cursor)
        answer = await self._services.pool.run(call, self.launch, work, documents)
        part = with_findings(CheckerResult(id), answer, file, name)
        if part.failure:
            raise part.failure
        faults = (found for found in part.diagnostics if found.severity in ("error", "warning"))
        return {fault.line: fault.describe() for fault in faults}


@asynccontextmanager
async def scratch(services: LspServices, call: Call, launch: Launch) -> AsyncIterator[Scratch]:
    place = call.place
    folder = place.rules.join(place.cache_folder, "samples", secrets.token_hex(4))
    project = Scratch(services, call, launch, folder)

    async def clear() -> None:
        await services.pool.stop(lambda entry: entry.server.launch is project.launch)
        with suppress(Failure):
            await removal.remove(place, folder)

    try:
        yield project
    finally:
        await asyncio.shield(clear())


class _View:
    """A place as it is, but with the scratch project for its workspace."""

    def __init__(self, place: Place, journal: Journal) -> None:
        self._place = place
        self._journal = journal
        self.root = journal.root

    def __getattr__(self, name: str) -> Any:
        return getattr(self._place, name)

    async def journal(self, root: str) -> Journal:
        return self._journal if root == self.root else await self._place.journal(root)
