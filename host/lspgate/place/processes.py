"""Programs on the host, each in its own session and known to the reaper."""

import asyncio
import itertools
import secrets
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from lspgate.api import Failure, Process
from lspgate.system import processes, reaper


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
        self._reaper: subprocess.Popen[bytes] | None = None
        self._sessions: set[int] = set()

    async def spawn(self, argv: Sequence[str], cwd: str, env: Mapping[str, str]) -> Process:
        self._tell("")  # The reaper must be there first, in case we die right after the launch.
        mark = f"{self._mark}.{next(self._numbers)}."
        try:
            transport, streams = await asyncio.get_running_loop().subprocess_exec(
                _Streams, *argv, cwd=cwd, env={**env, processes.MARK: mark}, **processes.OWN_SESSION
            )
        except OSError as error:
            raise Failure(
                "server-error",
                f"{error.filename or argv[0]} could not be started: {error.strerror}. "
                "Check that it exists and is executable.",
            ) from error
        self._sessions.add(transport.get_pid())
        self._tell(f"+{transport.get_pid()}\n")
        return _HostProcess(self, transport, streams, mark)

    def forget(self, session: int) -> None:
        self._sessions.discard(session)
        self._tell(f"-{session}\n")

    def close(self) -> None:
        """End whatever is left. The reaper gets a try only if that fails."""
        if self._reaper is not None:
            if processes.end_trees(set(self._sessions), self._mark):
                self._reaper.kill()
            self._reaper.communicate()
            self._reaper = None

    def _tell(self, line: str) -> None:
        if self._reaper is None or self._reaper.poll() is not None:
            self._reaper = subprocess.Popen(
                [sys.executable, "-P", "-S", reaper.__file__, self._mark],
                stdin=subprocess.PIPE,
                bufsize=0,
                **processes.OWN_SESSION,
            )
            line = "".join(f"+{session}\n" for session in self._sessions)
        assert self._reaper.stdin is not None
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(line.encode())


class _HostProcess(Process):
    def __init__(
        self,
        launcher: Launcher,
        transport: asyncio.SubprocessTransport,
        streams: _Streams,
        mark: str,
    ) -> None:
        assert streams.stdin and streams.stdout and streams.stderr
        self._stdin, self.stdout, self.stderr = streams.stdin, streams.stdout, streams.stderr
        self.pid = self._session = transport.get_pid()
        self._launcher = launcher
        self._transport = transport
        self._streams = streams
        self._mark = mark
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
        if not await asyncio.to_thread(processes.end_trees, {self._session}, self._mark):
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
        if self._streams.exited.is_set() and processes.is_empty(self._session):
            self._finish()
        else:
            await self.close()

    def _finish(self) -> None:
        self._gone = True
        self._transport.close()
        self._launcher.forget(self._session)
