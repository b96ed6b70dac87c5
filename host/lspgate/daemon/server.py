"""The daemon's life: listen, keep house, leave when idle, outdated or told to."""

import asyncio
import itertools
import logging
import os
import sys
import time
from contextlib import suppress
from typing import Any

import lspgate
from lspgate.api import Action, Call, Command, Failure, Limits, Params, Result, hookimpl
from lspgate.client.wire import MAX_GREETING_BYTES
from lspgate.core.folders import find_folders
from lspgate.core.kernel import Kernel
from lspgate.core.plugins import PluginError
from lspgate.daemon.garbage import Collector
from lspgate.daemon.installation import Installation, stamp
from lspgate.daemon.session import Session
from lspgate.system import daemons, sockets

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_TICKS_PER_TIDYING = 10


def serve(listener: int, socket: str, log_file: str, state: str | None) -> None:
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", level=logging.WARNING)
    try:
        daemon = Daemon(socket, log_file, state)
    except (PluginError, OSError) as error:
        sys.exit(str(error))
    os.chdir("/")
    asyncio.new_event_loop().run_until_complete(daemon.run(listener))
    os._exit(0)  # All is closed; a worker thread that is stuck must not keep the lock.


def _log_unless_failure(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Shielded work may end in a `Failure` after its caller has left, and that is no fault."""
    if not isinstance(context.get("exception"), Failure):
        loop.default_exception_handler(context)


class Daemon:
    def __init__(self, socket: str, log_file: str, state: str | None) -> None:
        self._socket = socket
        self._log_file = log_file
        self._socket_stamp = stamp(self._socket)
        self._installation = Installation()
        self._kernel = Kernel(find_folders(state), [self])
        self._sessions: set[asyncio.Task[Any]] = set()
        self._last_client = time.monotonic()
        self._leaving = asyncio.Event()
        self._collector = Collector()

    async def run(self, listener: int) -> None:
        asyncio.get_running_loop().set_exception_handler(_log_unless_failure)
        daemons.when_told_to_end(self._leaving.set)
        serving = sockets.serve(listener, self._socket, self._accept, MAX_GREETING_BYTES)
        server = asyncio.create_task(serving)
        server.add_done_callback(lambda _: self._leaving.set())
        housekeeping = asyncio.create_task(self._keep_house())
        await self._leaving.wait()
        if stamp(self._socket) == self._socket_stamp:
            with suppress(OSError):  # On Windows a caller may be reading it.
                os.unlink(self._socket)
        for task in (server, housekeeping, *self._sessions):
            task.cancel()
        await asyncio.wait([housekeeping, *self._sessions], timeout=2)
        try:
            await asyncio.wait_for(self._kernel.close(), 6)
        except Exception:
            log.exception("a plugin did not shut down")

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._sessions.add(task)
        try:
            if self._is_replaced():
                self._leaving.set()
            if not self._leaving.is_set():
                await Session(self._kernel, reader, writer).run()
        except (ConnectionError, asyncio.CancelledError):
            pass
        except Exception:
            log.exception("a connection failed")
        finally:
            self._sessions.discard(task)
            self._last_client = time.monotonic()
            writer.close()

    def _is_replaced(self) -> bool:
        """Its installation changed, or its socket or state folder was removed."""
        is_lost = stamp(self._socket) != self._socket_stamp
        return (
            is_lost or not self._kernel.folders.state.is_dir() or self._installation.has_changed()
        )

    async def _keep_house(self) -> None:
        idle_seconds = Limits().idle_seconds
        for tick in itertools.count(1):
            await asyncio.sleep(_TICK_SECONDS)
            if tick % _TICKS_PER_TIDYING == 0:
                self._collector.tidy()
            try:
                with suppress(Failure):
                    idle_seconds = self._kernel.user_config().limits.idle_seconds
                await self._kernel.conversations.end_forgotten()
                busy = any(await self._kernel.notify("lspgate_tick"))
            except Exception:
                log.exception("housekeeping failed")
                busy = False
            idle = not busy and time.monotonic() - self._last_client > idle_seconds
            if not self._sessions and (idle or self._is_replaced()):
                self._leaving.set()

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return [
            Action(
                "daemon.status",
                "Show the daemon and this account's running servers.",
                Params,
                self._status,
                command=Command("daemon status"),
                scoped=False,
            ),
            Action(
                "daemon.stop",
                "Stop the daemon and all of its servers.",
                Params,
                self._stop,
                "admin",
                "write",
                Command("daemon stop"),
                scoped=False,
                policy="recovery",
            ),
        ]

    async def _status(self, call: Call, _: Params) -> Result:
        data: dict[str, Any] = {
            "pid": os.getpid(),
            "version": lspgate.__version__,
            "config": str(self._kernel.folders.config / "config.toml"),
            "socket": self._socket,
            "log": self._log_file,
        }
        lines = [f"{key:<8} {value}" for key, value in data.items()]
        for part in self._kernel.collect("lspgate_status", account=call.account):
            data.update(part)
        lines += [
            "server   {id}, pid {pid}, {phase}, on {place} in {root}".format(**server)
            + (f", {size / 2**20:.0f} MB" if (size := server["memory_bytes"]) else "")
            + f", {server['purpose']}"
            for server in data.get("servers", ())
        ]
        return Result(text="\n".join(lines), data=data)

    async def _stop(self, call: Call, _: Params) -> Result:
        asyncio.get_running_loop().call_later(0.05, self._leaving.set)
        return Result(text="The daemon is stopping.")
