"""From paths to verdicts: every server of each file, and every other source of findings."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from operator import index

from lspgate.api import Call, CheckerResult, Diagnostic, Failure, Source, SourceFile, Verdict
from lspgate.api.results import SEVERITIES
from lspgate.api.together import all_of
from lspgate_paths import is_unicode
from lspgate_projects.environments import explain_imports
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.judges import judges_of
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.records import catalog_of
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.session import DocumentSet, ServerSession
from lspgate_servers.verdicts.left_out import aside, by_project
from lspgate_servers.verdicts.unseen import admitting_unseen

_FILES_PER_ROUND = 128
_FILES_PER_SESSION = 16
"""Between sessions other callers get the server."""
_MAX_ATTEMPTS = 4


@dataclass
class _Job:
    verdict: Verdict
    file: SourceFile | None = None
    selection: Selection = field(default_factory=Selection)
    read_at: int = 0
    parts: dict[str, CheckerResult] = field(default_factory=dict)
    other_parts: list[CheckerResult] = field(default_factory=list)
    asked: bool = False


class Checker:
    """Serves one call."""

    def __init__(
        self, services: LspServices, call: Call, overlays: Sequence[SourceFile] | None = None
    ) -> None:
        """With `overlays`, even empty, only servers are asked and no plugin hears the verdicts."""
        self._is_private = overlays is not None
        self._services = services
        self._call = call
        self._catalog = catalog_of(call.config)
        self._overlays = {file.path: file for file in overlays or ()}
        self._sources: list[Source] = (
            [] if self._is_private else call.host.collect("lspgate_source")
        )
        self._given_up: dict[str, Failure] = {}
        self._done = self._total = 0

    async def verdicts(self, paths: Sequence[str]) -> list[Verdict]:
        verdicts: dict[str, Verdict] = {}
        distinct = list(dict.fromkeys(paths))
        self._total = len(distinct)
        # One file's verdict is the inner loop, and must be quick.
        is_quick = self._is_private or len(distinct) < 2
        while True:
            for start in range(0, len(distinct), _FILES_PER_ROUND):
                self._done = start
                verdicts |= await self._until_stable(distinct[start : start + _FILES_PER_ROUND])
            if is_quick or await self._services.confirmations.confirm(self._call):
                break
        if verdicts and not self._is_private:
            told = list(verdicts.values())
            await self._call.host.notify("lspgate_verdicts", call=self._call, verdicts=told)
        return [verdicts[path] for path in paths]

    async def _until_stable(self, paths: Sequence[str]) -> dict[str, Verdict]:
        """Check again those files that changed while they were being checked."""
        verdicts: dict[str, Verdict] = {}
        for _ in range(_MAX_ATTEMPTS):
            jobs = await all_of([self._prepare(path) for path in paths])
            await all_of([self._ask_servers(jobs), self._ask_sources(jobs)])
            verdicts |= {job.verdict.path: _conclude(job) for job in jobs}
            moved = await all_of([self._has_moved(job) for job in jobs])
            paths = [path for path, has_moved in zip(paths, moved, strict=True) if has_moved]
            if not paths:
                return verdicts
            self._call = self._call.renewed()
        for path in paths:
            restless = f"{verdicts[path].file} kept changing while it was checked. Ask again."
            failure = Failure("no-response", restless)
            verdicts[path] = replace(verdicts[path], digest=None, parts=(), failure=failure)
        return verdicts

    async def _prepare(self, path: str) -> _Job:
        call, catalog = self._call, self._catalog
        folder, own = call.place.rules.split(path)
        name, job = catalog.counts_as(own, b""), _Job(Verdict(path, call.show(path), None))
        try:
            if catalog.claim(name) or catalog.may_be_script(name):
                job.read_at = (await call.journal(call.place.boundary(path) or folder)).cursor
            job.file = self._overlays.get(path) or await self._read(path)
            name = catalog.counts_as(own, job.file.data)
            if catalog.claim(name) and not is_unicode(path):
                cause = f"The name of {job.verdict.file} is not UTF-8, which servers need."
                raise Failure("unreadable", f"{cause} Rename the file.")
            selector = self._services.selector
            usual = await selector.select(call, path, name)
            job.selection = await judges_of(selector, call, path, name, usual)
        except Failure as failure:
            if failure.reason in ("unavailable", "bad-config"):
                raise
            job.verdict = replace(job.verdict, failure=failure)
        if not (catalog.is_code(name) or catalog.unserved(name)):
            job.verdict = replace(job.verdict, is_code=False)
        return job

    async def _read(self, path: str) -> SourceFile:
        # Admitted here too, because a folder's listing may hold a link that leaves the roots.
        return replace(await self._call.read(await self._call.place.admit(path)), path=path)

    async def _ask_servers(self, jobs: Sequence[_Job]) -> None:
        groups: dict[str, tuple[Launch, list[_Job]]] = {}
        for job in jobs:
            for launch in job.selection.checkers:
                groups.setdefault(launch.key, (launch, []))[1].append(job)
        room = asyncio.Semaphore(min(4, self._call.config.limits.max_servers))

        async def serve(launch: Launch, own: list[_Job]) -> None:
            size = _FILES_PER_ROUND if launch.record.check else _FILES_PER_SESSION
            async with room:
                start = 0
                while start < len(own):
                    if self._total > _FILES_PER_SESSION:
                        done = f"{self._done + start:,} of {self._total:,}"
                        self._call.progress(f"Checked {done} files with {launch.record.id}…")
                    start += await self._ask_server(launch, own[start : start + size])

        await all_of([serve(launch, own) for launch, own in groups.values()])

    async def _ask_server(self, launch: Launch, jobs: Sequence[_Job]) -> int:
        """Returns how many of the jobs, from the first on, have had their answer."""
        files = [job.file for job in jobs if job.file]
        saved = [file for file in files if file.path not in self._overlays]
        record, name = launch.record, self._call.place.rules.name
        overlays = [f for f in self._overlays.values() if f in files or record.serves(name(f.path))]
        document_set = DocumentSet(saved, min(job.read_at for job in jobs), overlays)
        # Elsewhere each file would cost a round trip, and overlays are costly to take away.
        can_stop = self._call.place.on_host and not overlays

        async def work(session: ServerSession) -> list[CheckerResult]:
            gives_way = record.barrier == "pull" and session.is_in_demand
            may_stop = can_stop and (record.single_threaded or gives_way)
            answers, parts = await session.diagnose(files, may_stop=may_stop), []
            journal = await self._call.journal(launch.tree)
            self._services.confirmations.note(self._call, journal, session.server)
            for job, file, answer in zip(jobs, files, answers, strict=False):
                job.asked |= session.asked
                part = _part(launch, job, answer)
                if job.selection.helper == launch.record.id:
                    parts.append(aside(part, "The project's checker passes over such a file."))
                else:
                    parts.append(await by_project(self._services, self._call, session, file, part))
            return parts

        if any(map(record.only_reads, self._overlays)):
            unsaved = f"{record.id} reads some of these files only from the disk."
            self._given_up[launch.key] = Failure("incomplete", unsaved, needs_disk=True)
        try:
            if launch.key in self._given_up:  # One wait per server, not one per file.
                raise self._given_up[launch.key]
            parts = await self._services.pool.run(self._call, launch, work, document_set)
        except Failure as failure:
            if failure.reason == "not-authorized":
                raise
            failure = self._given_up.setdefault(launch.key, failure)
            parts = [_part(launch, job, failure) for job in jobs]
        for job, part in zip(jobs, parts, strict=False):
            job.parts[launch.record.id] = part
        return len(parts)

    async def _ask_sources(self, jobs: Sequence[_Job]) -> None:
        """While the servers work."""
        for job, source in product(jobs, self._sources):
            await asyncio.sleep(0)
            if job.file and (part := await source.examine(self._call, job.file)):
                job.other_parts.append(part)

    async def _has_moved(self, job: _Job) -> bool:
        if job.file is None or not job.asked or job.file.path in self._overlays:
            return False
        try:
            return (await self._read(job.file.path)).data != job.file.data
        except Failure:
            return True


def _conclude(job: _Job) -> Verdict:
    if job.file is None:
        return job.verdict
    blank = job.selection.blank(job.verdict)
    parts = [job.parts[launch.record.id] for launch in job.selection.checkers]
    parts = admitting_unseen(parts, job.selection, job.file)
    tiers = {launch.record.id: launch.record.tier for launch in job.selection.checkers}
    if any(tiers[part.server_id] == "primary" and not part.failure for part in parts):
        # The project leaves the file to this other checker.
        parts = [p for p in parts if not (p.failure and p.failure.reason == "disabled")]
    parts = [*(explain_imports(part, job.selection.python) for part in parts), *blank.parts]
    parts += job.other_parts
    notes = [*blank.notes, *(note for part in parts for note in part.notes)]
    return replace(blank, digest=job.file.digest, parts=parts, notes=notes)


def _part(launch: Launch, job: _Job, answer: list[Raw] | Failure) -> CheckerResult:
    record = launch.record
    part = CheckerResult(
        record.id,
        stand_in=job.selection.stand_in == record.id,
        andon_code_prefixes=record.andon_code_prefixes,
        notes=[f"{record.id} checks only {record.checks_only}."] if record.checks_only else [],
    )
    assert job.file
    return with_findings(part, answer, job.file, job.verdict.file)


def with_findings(
    part: CheckerResult, answer: list[Raw] | Failure, file: SourceFile, shown: str
) -> CheckerResult:
    if isinstance(answer, Failure):
        return replace(part, failure=answer)
    try:
        found = [to_diagnostic(raw, file, shown, part.server_id) for raw in answer]
        return replace(part, diagnostics=found)
    except (AttributeError, IndexError, KeyError, TypeError):
        malformed = f"{part.server_id} sent a malformed diagnostic. Report it to its makers."
        return replace(part, failure=Failure("server-error", malformed))


def to_diagnostic(raw: Raw, file: SourceFile, shown: str, server_id: str) -> Diagnostic:
    source, code, message = raw.get("source") or server_id, raw.get("code"), raw["message"]
    # Some servers put a finding about the whole file on line -1.
    start, end = (
        {key: max(index(raw["range"][end][key]), 0) for key in ("line", "character")}
        for end in ("start", "end")
    )
    return Diagnostic(
        shown,
        *file.from_lsp(start),
        SEVERITIES[(raw.get("severity") or 1) - 1],
        "" if code is None else str(code),
        server_id if source.lower() == server_id else source,
        message if isinstance(message, str) else str(message["value"]),
        *file.from_lsp(end),
    )
