"""A checker that is a command. It has a seat in the pool like a server, and no lasting process."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from lspgate.api import Failure, Limits, Place, SourceFile
from lspgate_servers.catalog import adapters
from lspgate_servers.catalog.records import Check
from lspgate_servers.sessions import outputs
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.outputs import Printed
from lspgate_servers.sessions.phases import Phase, move
from lspgate_servers.sessions.server import Server

_MAX_CHARACTERS = 6000
"""Of the file names in one run. `cmd.exe` takes 8,191 in all."""

Run = asyncio.Task[dict[str, list[Printed]]]
"""The findings by folded path."""


class CommandServer(Server):
    _place: Place
    _runs: dict[object, Run]
    """Those since the last change. They outlive a caller in a hurry, who may ask again."""
    _cursor = -1
    _active_at = 0.0

    @property
    def heard_at(self) -> float:
        return self._active_at

    def notify(self, method: str, params: Any) -> None:
        """Each run reads the files anew."""

    async def check(
        self, files: Sequence[SourceFile], overlays: Sequence[SourceFile], cursor: int
    ) -> AsyncIterator[tuple[SourceFile, list[Raw] | Failure]]:
        """Each file with its findings. `cursor` is the journal's."""
        if cursor != self._cursor:
            await self._end_runs()
            self._cursor = cursor
        check, unsaved = self._check, {file.path for file in overlays}
        saved = []
        for file in files:
            is_piped = bool(check.stdin) and file.path in unsaved
            # An editor expects findings to stay while files are being edited.
            if len(unsaved) > is_piped and not self.has_editor:
                cause = f"{self.id} checks only files that are saved."
                yield file, Failure("unconfirmed", cause, needs_disk=True)
            elif is_piped:
                arguments = [part.replace("{file}", file.path) for part in check.stdin]
                run = self._start_run((file.path, file.digest), arguments, file.data)
                yield file, await self._answer(run, file)
            else:
                saved.append(file)
        for some in self._batches(saved):
            named = [] if check.scope == "project" else some
            key = tuple((file.path, file.digest) for file in named)
            run = self._start_run(key, [file.path for file in named])
            for file in some:
                yield file, await self._answer(run, file)

    @property
    def _check(self) -> Check:
        assert self.launch.record.check
        return self.launch.record.check

    def _batches(self, files: Sequence[SourceFile]) -> Iterator[list[SourceFile]]:
        room = {"file": 0, "files": _MAX_CHARACTERS}.get(self._check.scope, float("inf"))
        batch: list[SourceFile] = []
        for file in files:
            if batch and sum(len(each.path) + 3 for each in (*batch, file)) > room:
                yield batch
                batch = []
            batch.append(file)
        yield from [batch] if batch else []

    def _start_run(self, key: object, arguments: Sequence[str], stdin: bytes = b"") -> Run:
        run = self._runs.get(key)
        if run is None or (run.done() and (run.cancelled() or run.exception())):
            self._runs = {k: old for k, old in self._runs.items() if k == () or not old.done()}
            run = self._runs[key] = asyncio.create_task(self._run(arguments, stdin))
            run.add_done_callback(lambda done: done.cancelled() or done.exception())
        return run

    async def _answer(self, run: Run, file: SourceFile) -> list[Raw] | Failure:
        if not run.done():
            await asyncio.wait([run])
        if run.cancelled():
            raise self.failure or Failure("no-response", "The files changed meanwhile. Ask again.")
        try:
            found, path = run.result(), self.rules.fold(file.path)
        except Failure as failure:
            if failure.reason not in ("server-error", "incomplete"):
                raise
            return failure
        if self._check.judged and path not in found:
            return self._passed_over(found)
        for cause in (each.message for each in found.get(path, ()) if each.severity == "unknown"):
            return Failure("incomplete", f"{self.id} cannot check it: {cause[:400].rstrip('. ')}.")
        return [each.raw(file, self._check.columns) for each in found.get(path, ())]

    def _passed_over(self, found: dict[str, list[Printed]]) -> Failure:
        for path, printed in found.items():
            for error in (each for each in printed if each.is_error and each.severity != "unknown"):
                first = self.rules.relative(path, self.rules.fold(self.launch.root))
                cause = f"{self.id} did not get to this file. Mend the errors in {first} first."
                if not self.launch.record.serves(self.rules.name(path)):  # Nobody else will tell.
                    cause += f" Line {error.start[0]}: {' '.join(error.message.split())[:300]}"
                return Failure("incomplete", cause)
        cause = f"The project's build leaves this file out, so {self.id} does not check it."
        return Failure("unconfirmed", cause, outside_project=True)

    async def _run(self, arguments: Sequence[str], stdin: bytes) -> dict[str, list[Printed]]:
        launch, check, place = self.launch, self._check, self._place
        argv, env = [*launch.argv, *arguments], launch.env
        self._active_at = time.monotonic()
        done = await place.run(argv, launch.root, env, launch.path, stdin)
        self._active_at = time.monotonic()
        said = outputs.text_of(done.stderr or done.stdout).splitlines()
        for line in [f"$ {' '.join(argv)}", *said[:40], f"(exit code {done.code})"]:
            self.notifications.note(line)
        words = "".join(f"\n  {line[:300]}" for line in [s for s in said if s.strip()][:8])
        ended = f"exited with code {done.code}{words and ', saying:'}{words}"
        for pattern, step in launch.record.unready.items():
            if match := pattern.search(outputs.everything(done)):
                raise Failure("incomplete", f"{self.id} says: {match[0][:300].rstrip('.')}. {step}")
        if done.code not in check.exit_codes:
            raise self.fault(ended)
        try:
            printed = outputs.read(check, done)
        except ValueError as error:
            what = f"printed what its record's `check` does not describe: {str(error)[:300]}"
            raise self.fault(ended if done.code and done.stderr else what) from None
        # Where other text is skipped, that may hold the error behind the exit code.
        if done.code and not any(each.is_error or not check.skips_text for each in printed):
            raise self.fault(ended)
        judged = (self.rules.join(launch.root, name) for name in outputs.judged(check, done))
        found: dict[str, list[Printed]] = {self.rules.fold(path): [] for path in judged}
        names = list(dict.fromkeys(each.file for each in printed))
        paths = {name: self.rules.join(launch.root, name) for name in names}
        for name, kind in zip(names, await place.kinds(list(paths.values())), strict=True):
            if kind != "file" and not stdin:
                raise self.fault(f"has a finding in `{name[:200]}`, which is no file")
        for each in printed:
            found.setdefault(self.rules.fold(paths[each.file]), []).append(each)
        return found

    async def _end_runs(self) -> None:
        runs, self._runs = [run for run in self._runs.values() if run.cancel()], {}
        if runs:
            await asyncio.wait(runs)

    async def _spawn(self, place: Place) -> None:
        self._place, self._runs = place, {}
        if self.launch.record.adapter:
            await adapters.provide(place, self.launch.record.adapter)

    async def _start(self, place: Place, limits: Limits) -> None:
        await asyncio.wait([self._spawning])
        self.phase = move(move(self.phase, Phase.INITIALIZING), Phase.INITIALIZED)
        self.has_started = True

    async def _say_goodbye(self) -> None:
        pass

    async def _close(self) -> bool:
        await asyncio.wait([self._spawning])
        await self._end_runs()
        return await super()._close()
