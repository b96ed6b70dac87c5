"""One server process, from its launch to its confirmed end."""

import asyncio
import logging
import os
import time
from collections import deque
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from lspgate.api import VERSION, Failure, Limits, Place, Process
from lspgate.api.editors import Editor
from lspgate.api.frames import FrameError
from lspgate_servers.catalog import adapters
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.protocol.capabilities import CLIENT, is_offered, provider_key
from lspgate_servers.protocol.connection import Connection
from lspgate_servers.protocol.errors import Rejection
from lspgate_servers.protocol.lockstep import LockstepConnection
from lspgate_servers.sessions.notifications import Notifications, Raw
from lspgate_servers.sessions.phases import Phase, move

log = logging.getLogger(__name__)

_GOODBYE_SECONDS = 1
_SPAWN_SECONDS = 2
_MAX_REPEATS = 50


class Server:
    def __init__(
        self, launch: Launch, place: Place, limits: Limits, editor: Editor | None = None
    ) -> None:
        """Starts at once. The handshake takes as long as anyone cares to wait for `ready`."""
        self.id = launch.record.id
        self.launch = launch
        self.rules = place.rules
        self.phase = Phase.UNINITIALIZED
        self.notifications = Notifications(launch, place.rules, editor)
        self.capabilities: Raw = {}
        self.has_editor = editor is not None
        self.has_started = False
        """Whether the handshake ever ended well."""
        self.crashed_at: float | None = None
        """When it ended without being told to."""
        self._declared = editor.declare(CLIENT) if editor else CLIENT
        self._stderr: deque[str] = deque(maxlen=8)
        self._process: Process | None = None
        self._connection: Connection | None = None
        self._readers: list[asyncio.Task[None]] = []
        self._closing: asyncio.Task[bool] | None = None
        # Never cancelled, because a launch that is cut short leaves a process that nobody holds.
        self._spawning = self._begin(self._spawn(place))
        self._starting = self._begin(self._start(place, limits))

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def failure(self) -> Failure | None:
        """Why it can no longer be used."""
        return self.notifications.failure

    @property
    def heard_at(self) -> float:
        """When it last sent any message."""
        return self._connection.heard_at if self._connection else 0

    async def ready(self) -> None:
        if not self.has_started:
            await asyncio.wait([self._starting])
        await self.notifications.until(lambda: self.has_started and not self.failure)

    def offers(self, method: str) -> bool:
        # A server may register this one a while after its start, so the record's word counts.
        pulls = method == "textDocument/diagnostic" and self.launch.record.barrier == "pull"
        return pulls or bool(self.offers_of(method))

    def offers_of(self, method: str) -> list[dict[str, Any]]:
        """The options of each offer of a method, at `initialize` or since."""
        registered = self.notifications.registrations.values()
        offers = [item.get("registerOptions") for item in registered if item["method"] == method]
        if is_offered(self.capabilities, method):
            offers.append(self.capabilities.get(provider_key(method)))
        return [offer if isinstance(offer, dict) else {} for offer in offers]

    def notify(self, method: str, params: Any) -> None:
        assert self._connection is not None
        self._connection.notify(method, params)

    async def ask(self, method: str, params: Any) -> Any:
        """The reply, asked for again while the server says that it was overtaken."""
        assert self._connection is not None
        attempt = 0
        while True:
            try:
                return await self._connection.ask(method, params)
            except Rejection as rejection:
                if not rejection.worth_repeating or attempt == _MAX_REPEATS:
                    reason = "unsupported-language" if rejection.unknown_method else "server-error"
                    raise self.fault(str(rejection), reason) from rejection
            await asyncio.sleep(0.005 * attempt)
            attempt += 1

    async def ask_tsserver(self, request: str, arguments: Raw) -> Any:
        """In TypeScript's own protocol, which its wrapper passes on."""
        command = {"command": "typescript.tsserverRequest", "arguments": [request, arguments]}
        return await self.ask("workspace/executeCommand", command)

    def fault(self, what: str, reason: str = "server-error") -> Failure:
        return Failure(
            reason, f"{self.id} {what.rstrip('. ')}. See `lspgate server logs {self.id}`."
        )

    def last_words(self, what: str, reason: str = "server-error") -> Failure:
        """A fault, with the end of its stderr."""
        said = "\n  ".join(self._stderr)
        return self.fault(f"{what}, saying:\n  {said}" if said else what, reason)

    def crash(self, failure: Failure) -> None:
        """End it for a fault of its own."""
        if not self.failure:
            self.crashed_at = time.monotonic()
            self._end(failure)
            self.close()

    def close(self) -> "asyncio.Task[bool]":
        """Begin to end the process tree. True once that is confirmed; ask again after False."""
        self._end(Failure("unavailable", f"{self.id} was stopped during this call. Ask again."))
        if self._closing is None or (self._closing.done() and self.phase is not Phase.EXITED):
            self._closing = asyncio.create_task(self._close())
        return self._closing

    def _begin(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Whatever goes wrong in `work` ends the server, so that nobody waits on it in vain."""

        def check(task: "asyncio.Task[None]") -> None:
            error = None if task.cancelled() else task.exception()
            if isinstance(error, Failure):
                self.crash(error)
            elif error is not None:
                log.error("%s could not be run", self.id, exc_info=error)
                self.crash(self.fault(f"could not be run: {error!r}"))

        task = asyncio.create_task(work)
        task.add_done_callback(check)
        return task

    async def _spawn(self, place: Place) -> None:
        launch = self.launch
        if launch.record.adapter:
            await adapters.provide(place, launch.record.adapter)
        if launch.record.prepare:
            with suppress(Failure):
                await place.run(launch.fill(launch.record.prepare), launch.root, {}, launch.path)
        self._process = await place.spawn(launch.argv, launch.root, launch.env, launch.path)
        self._readers.append(self._begin(self._drain_stderr(self._process)))

    async def _start(self, place: Place, limits: Limits) -> None:
        await asyncio.wait([self._spawning])
        if self._process is None:
            return
        kind = LockstepConnection if self.launch.record.reorders else Connection
        connection = kind(self._process, self.notifications.answer, self._hear)
        self._connection = connection
        self._readers.append(self._begin(self._listen(connection, limits)))
        await self._shake_hands(os.getpid() if place.on_host else None)

    def _hear(self, method: str, params: Any) -> None:
        if answer := self.launch.record.declines.get(method):
            self.notify(answer, [[request[0], None] for request in params])
            return
        self.notifications.hear(method, params)
        pattern = self.launch.record.crash_log
        if pattern and method == "window/logMessage" and pattern.search(self.notifications.log[-1]):
            self.crash(self.fault(f"lost its worker: {self.notifications.log[-1]}"))

    async def _shake_hands(self, own_pid: int | None) -> None:
        self.phase = move(self.phase, Phase.INITIALIZING)
        greeting = {
            "processId": own_pid,
            "clientInfo": {"name": "lspgate", "version": VERSION},
            "rootPath": self.launch.root,
            "rootUri": self.notifications.folders[0]["uri"],
            "workspaceFolders": self.notifications.folders,
            "capabilities": self._declared,
            "initializationOptions": self.launch.fill(self.launch.record.initialization_options),
        }
        try:
            reply = await self.ask("initialize", greeting)
        except Failure as failure:
            if failure.reason != "unsupported-language":
                raise
            raise Failure("server-error", failure.message) from failure
        if not isinstance(reply, dict) or not isinstance(reply.get("capabilities"), dict):
            raise self.fault("answered `initialize` without capabilities")
        self.capabilities = reply["capabilities"]
        self.notify("initialized", {})
        # Some servers never ask for settings, and pyright does not begin without this.
        self.notify("workspace/didChangeConfiguration", {"settings": self.notifications.settings})
        self.phase = move(self.phase, Phase.INITIALIZED)
        self.has_started = True

    async def _listen(self, connection: Connection, limits: Limits) -> None:
        assert self._process is not None
        reading = asyncio.create_task(connection.listen(limits.max_frame_bytes))
        # A child that inherited the pipe can keep it open after the server is dead.
        exiting = asyncio.create_task(self._process.wait())
        try:
            await asyncio.wait([reading, exiting], return_when=asyncio.FIRST_COMPLETED)
            if not (reading.done() and reading.exception()):
                await asyncio.wait([reading, exiting, self._readers[0]], timeout=0.5)
            if reading.done():
                reading.result()
            what = f"exited with code {exiting.result()}" if exiting.done() else "closed its output"
            self.crash(self.last_words(what))
        except FrameError as error:
            self.crash(self.fault(f"sent {error}"))
        finally:
            for task in (reading, exiting):
                if not task.cancel() and not task.cancelled():
                    task.exception()
        await asyncio.wait([reading])  # A stream has one reader at a time.
        with suppress(Failure):
            while await self._process.stdout.read(2**16):
                pass  # A close is confirmed only once the output has drained.

    async def _drain_stderr(self, process: Process) -> None:
        unfinished = b""
        with suppress(Failure):
            while chunk := await process.stderr.read(2**16):
                *lines, unfinished = (unfinished[-2000:] + chunk).split(b"\n")
                for line in lines[-50:]:
                    self._note_stderr(line)
        self._note_stderr(unfinished)

    def _note_stderr(self, line: bytes) -> None:
        if text := line.decode(errors="replace").rstrip():
            self._stderr.append(text[:300])
            self.notifications.note(text)

    def _end(self, failure: Failure) -> None:
        if not self.failure:
            self.notifications.close(failure)
            if self._connection:
                self._connection.end(failure)

    async def _close(self) -> bool:
        self._starting.cancel()
        await asyncio.wait([self._starting, self._spawning], timeout=_SPAWN_SECONDS)
        if self.phase is not Phase.SHUT_DOWN:
            polite = self.phase is Phase.INITIALIZED and self.crashed_at is None
            self.phase = move(self.phase, Phase.SHUT_DOWN)
            if polite:
                await self._say_goodbye()
        with suppress(Failure):
            if self._spawning.done() and (self._process is None or await self._process.close()):
                self.phase = move(self.phase, Phase.EXITED)
                for reader in self._readers:
                    reader.cancel()
        return self.phase is Phase.EXITED

    async def _say_goodbye(self) -> None:
        assert self._connection is not None and self._process is not None
        with suppress(Exception):
            async with asyncio.timeout(_GOODBYE_SECONDS):
                await self._connection.ask_anyway("shutdown")
                self.notify("exit", None)
                self._process.end_input()
                await self._process.wait()
