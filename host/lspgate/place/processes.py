"""Programs on the host, each with all that it starts."""

import asyncio
import itertools
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lspgate.api import Failure, Process
from lspgate.system import processes, programs


class _Streams(asyncio.subprocess.SubprocessStreamProtocol):
    """asyncio's own `wait` also waits for the pipes, which a stray child can hold open."""

    def __init__(self) -> None:
        super().__init__(limit=2**20, loop=asyncio.get_running_loop())
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.drained.set()


class Launcher:
    def __init__(self) -> None:
        self._mark = secrets.token_hex(8)
        self._numbers = itertools.count()
        self._keeper = processes.Keeper(self._mark)

    async def spawn(self, argv: Sequence[str], cwd: str, env: Mapping[str, str]) -> Process:
        mark = f"{self._mark}.{next(self._numbers)}."
        try:
            started, env = programs.as_started(argv, cwd, {**env, processes.MARK: mark})
            transport, streams = await asyncio.get_running_loop().subprocess_exec(
                _Streams, *started, cwd=cwd, env=env, **self._keeper.prepare()
            )
            self._keeper.adopt(transport.get_pid(), mark)
        except OSError as error:
            raise Failure(
                "server-error",
                f"{error.filename or argv[0]} could not be started: {error.strerror}. "
                "Check that it exists and is executable.",
            ) from error
        return _HostProcess(self._keeper, transport, streams, mark)

    def close(self) -> None:
        self._keeper.close()


class _HostProcess(Process):
    def __init__(
        self,
        keeper: processes.Keeper,
        transport: asyncio.SubprocessTransport,
        streams: _Streams,
        mark: str,
    ) -> None:
        assert streams.stdin and streams.stdout and streams.stderr
        self._stdin, self.stdout, self.stderr = streams.stdin, streams.stdout, streams.stderr
        self.pid = transport.get_pid()
        self._keeper = keeper
        self._transport = transport
        self._streams = streams
        self._tree = transport.get_pid(), mark
        self._gone = False

    def write(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    def end_input(self) -> None:
        self._stdin.close()

    async def wait(self) -> int:
        await self._streams.exited.wait()
        code = self._transport.get_returncode()
        assert code is not None
        return code

    async def close(self) -> bool:
        if self._gone:
            return True
        self.end_input()
        if not await asyncio.to_thread(self._keeper.end, *self._tree):
            return False
        # A reader that gave up leaves its pipe paused, and then its end would never be seen.
        for descriptor, stream in ((1, self.stdout), (2, self.stderr)):
            pipe = self._transport.get_pipe_transport(descriptor)
            if isinstance(pipe, asyncio.ReadTransport) and not stream.at_eof():
                pipe.resume_reading()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._streams.drained.wait(), 1)
        if self._streams.drained.is_set():
            self._finish()
        return self._gone

    async def release(self) -> None:
        if self._streams.exited.is_set() and self._keeper.is_empty(*self._tree):
            self._finish()
        else:
            await self.close()

    def _finish(self) -> None:
        self._gone = True
        self._transport.close()
        self._keeper.forget(*self._tree)
