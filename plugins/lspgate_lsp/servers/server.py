"""One server process, from its launch to its confirmed end."""

import asyncio
import importlib
import os
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lspgate.api import VERSION, Failure, Limits, Place, Process
from lspgate.api.frames import FrameError
from lspgate_lsp.catalog.launch import Launch
from lspgate_lsp.protocol.capabilities import CLIENT, provider_key
from lspgate_lsp.protocol.errors import Rejection
from lspgate_lsp.servers.inbox import Inbox, Raw
from lspgate_lsp.servers.phases import Phase, move

if TYPE_CHECKING:
    from lspgate_lsp.protocol.connection import Connection

_GOODBYE_SECONDS = 1
_MAX_REPEATS = 50


class Server:
    def __init__(self, launch: Launch, place: Place, limits: Limits, patience: float) -> None:
        """Starts at once. A handshake that outlasts `patience` ends the process."""
        self.id = launch.record.id
        self.launch = launch
        self.rules = place.rules
        self.phase = Phase.UNINITIALIZED
        self.inbox = Inbox(launch, place.rules)
        self.capabilities: Raw = {}
        self.crashed_at: float | None = None
        """When it ended without being told to."""
        self._stderr: deque[str] = deque(maxlen=8)
        self._process: Process | None = None
        self._connection: Connection | None = None
        self._readers: list[asyncio.Task[None]] = []
        self._closing: asyncio.Task[bool] | None = None
        self._starting = asyncio.create_task(self._start(place, limits, patience))

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def failure(self) -> Failure | None:
        """Why it can no longer be used."""
        return self.inbox.failure

    async def ready(self) -> None:
        await asyncio.wait([self._starting])
        await self.inbox.until(lambda: not self.failure)

    def offers(self, method: str) -> bool:
        offer = self.capabilities.get(provider_key(method))
        return offer == {} or bool(offer) or method in self.inbox.registrations.values()

    def notify(self, method: str, params: Any) -> None:
        assert self._connection is not None
        self._connection.notify(method, params)

    async def ask(self, method: str, params: Any) -> Any:
        """The reply, asked for again while the server says that it was overtaken."""
        assert self._connection is not None
        for attempt in range(_MAX_REPEATS):
            try:
                return await self._connection.ask(method, params)
            except Rejection as rejection:
                if not rejection.worth_repeating or attempt == _MAX_REPEATS - 1:
                    reason = "unsupported-language" if rejection.unknown_method else "server-error"
                    raise self.fault(str(rejection), reason) from rejection
            await asyncio.sleep(0.005 * attempt)
        raise AssertionError("unreachable")

    def fault(self, what: str, reason: str = "server-error") -> Failure:
        return Failure(
            reason, f"{self.id} {what.rstrip('. ')}. See `lspgate server logs {self.id}`."
        )

    def close(self) -> "asyncio.Task[bool]":
        """Begin to end the process tree. True once that is confirmed; ask again after False."""
        self._end(Failure("unavailable", f"{self.id} was stopped during this call. Ask again."))
        if self._closing is None or (self._closing.done() and self.phase is not Phase.EXITED):
            self._closing = asyncio.create_task(self._close())
        return self._closing

    async def _start(self, place: Place, limits: Limits, patience: float) -> None:
        launch, record = self.launch, self.launch.record
        try:
            async with asyncio.timeout(patience):
                env = launch.fill(record.env)
                self._process = await place.spawn(launch.argv, launch.root, env, launch.path)
                self._readers.append(asyncio.create_task(self._drain_stderr(self._process)))
                # pygls is slow to import, so it loads while the server does.
                name = "lspgate_lsp.protocol.connection"
                module = await asyncio.to_thread(importlib.import_module, name)
                connection = module.Connection(self._process, self.inbox.answer, self.inbox.hear)
                self._connection = connection
                self._readers.append(asyncio.create_task(self._listen(connection, limits)))
                await self._shake_hands(os.getpid() if place.on_host else None)
        except TimeoutError:
            self._crash(self._with_stderr(f"did not start within {patience:g} s", "no-response"))
        except Failure as failure:
            self._crash(failure)

    async def _shake_hands(self, own_pid: int | None) -> None:
        self.phase = move(self.phase, Phase.INITIALIZING)
        reply = await self.ask(
            "initialize",
            {
                "processId": own_pid,
                "clientInfo": {"name": "lspgate", "version": VERSION},
                "rootPath": self.launch.root,
                "rootUri": self.inbox.folders[0]["uri"],
                "workspaceFolders": self.inbox.folders,
                "capabilities": CLIENT,
                "initializationOptions": self.launch.fill(
                    self.launch.record.initialization_options
                ),
            },
        )
        if not isinstance(reply, dict) or not isinstance(reply.get("capabilities"), dict):
            raise self.fault("answered `initialize` without capabilities")
        self.capabilities = reply["capabilities"]
        self.notify("initialized", {})
        # Some servers never ask for settings, and pyright does not begin without this.
        self.notify("workspace/didChangeConfiguration", {"settings": self.inbox.settings})
        self.phase = move(self.phase, Phase.INITIALIZED)

    async def _listen(self, connection: "Connection", limits: Limits) -> None:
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
            self._crash(self._with_stderr(what))
        except FrameError as error:
            self._crash(self.fault(f"sent {error}"))
        except Failure as failure:
            self._crash(failure)
        finally:
            for task in (reading, exiting):
                if not task.cancel():
                    task.exception()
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
            self.inbox.note(text)

    def _with_stderr(self, what: str, reason: str = "server-error") -> Failure:
        said = "\n  ".join(self._stderr)
        return self.fault(f"{what}, saying:\n  {said}" if said else what, reason)

    def _crash(self, failure: Failure) -> None:
        if not self.failure:
            self.crashed_at = time.monotonic()
            self._end(failure)
            self.close()

    def _end(self, failure: Failure) -> None:
        if not self.failure:
            self.inbox.close(failure)
            if self._connection:
                self._connection.end(failure)

    async def _close(self) -> bool:
        self._starting.cancel()
        await asyncio.wait([self._starting])
        if self.phase is not Phase.SHUT_DOWN:
            polite = self.phase is Phase.INITIALIZED and self.crashed_at is None
            self.phase = move(self.phase, Phase.SHUT_DOWN)
            if polite:
                await self._say_goodbye()
        with suppress(Failure):
            if self._process is None or await self._process.close():
                self.phase = move(self.phase, Phase.EXITED)
                for reader in self._readers:
                    reader.cancel()
        return self.phase is Phase.EXITED

    async def _say_goodbye(self) -> None:
        assert self._connection is not None and self._process is not None
        with suppress(Exception):
            async with asyncio.timeout(_GOODBYE_SECONDS):
                await self._connection.send_request_async("shutdown", msg_id=0)
                self.notify("exit", None)
                self._process.end_input()
                await self._process.wait()
