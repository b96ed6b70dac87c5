"""One connection: a command line, or a call from Python."""

import asyncio
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lspgate.api import Caller, Failure, Result, StreamCommand
from lspgate.api.actions import STANDARD_INPUT
from lspgate.client import wire
from lspgate.core import guard
from lspgate.core.commands import Usage
from lspgate.core.kernel import Kernel
from lspgate.daemon.colour import paint, printable
from lspgate.daemon.handover import handed_over
from lspgate.daemon.pre_commit import as_the_person_had_it
from lspgate.system.paths import HOST, real_path


class Session:
    """Also the `Terminal` that a stream command gets."""

    def __init__(
        self, kernel: Kernel, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._kernel = kernel
        self.stdin = reader
        self._writer = writer

    async def run(self) -> None:
        line = await self.stdin.readline()
        if not line:
            return
        hello = json.loads(line)
        self._send(wire.ACCEPTED)
        if "call" in hello:
            result = await self._call(_caller(hello, hello), hello["call"], hello["params"])
            await self.out(json.dumps(result.to_json()).encode())
        else:
            self._send(wire.EXIT, str(await self._command(hello)).encode())
            await self._writer.drain()

    def write(self, data: bytes) -> None:
        self._send(wire.OUT, data)

    async def out(self, data: bytes) -> None:
        self.write(data)
        await self._writer.drain()

    async def err(self, data: bytes) -> None:
        self._send(wire.ERR, data)
        await self._writer.drain()

    def _send(self, channel: bytes, payload: bytes = b"") -> None:
        if not self._writer.is_closing():
            self._writer.write(wire.frame(channel, payload))

    async def _command(self, hello: dict[str, Any]) -> int:
        as_json, (out_is_tty, err_is_tty) = "--json" in hello["argv"], hello["tty"]
        try:
            flags, rest = self._kernel.command_line.split(hello["argv"])
            parsed = self._kernel.command_line.parse(rest, flags.help)
            caller = _caller(hello, vars(flags))
            if err_is_tty:
                caller = replace(caller, progress=self._progress)
            if isinstance(parsed.entry, StreamCommand):
                return await self._open(parsed.entry, caller, parsed.params)
            result = await self._call(caller, parsed.entry.name, await self._filled(parsed.params))
            if (offer := result.data.get("offer")) and out_is_tty and not as_json:
                await self._show(result, hello["env"], out_is_tty)
                self._send(wire.QUESTION, offer["question"].encode())
                if await self.stdin.read(1) != b"y":
                    return result.exit_code
                again = {**parsed.params, **offer["params"]}
                result = await self._call(caller, parsed.entry.name, again)
        except Usage as usage:
            as_json = as_json and usage.mistake
            mistake = Result("unknown", usage.text, "bad-request")
            result = mistake if usage.mistake else Result(text=usage.text)
        except Failure as failure:
            await self.err(_line(failure.to_result().text))
            return failure.to_result().exit_code
        if as_json:
            await self.out(_line(json.dumps(result.to_json())))
        elif result.reason == "bad-request":
            await self.err(_line(result.text))
        elif result.text:
            await self._show(result, hello["env"], out_is_tty)
        return result.exit_code

    async def _filled(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        """With the text of standard input, where they ask for it."""
        if not any(value is STANDARD_INPUT for value in params.values()):
            return params
        self._send(wire.INPUT)
        header = await self.stdin.readexactly(wire.HEADER_BYTES)
        if header[:1] == wire.ERR:
            raise Usage("Standard input is closed or too long. Pipe the text in.", mistake=True)
        try:
            text = (await self.stdin.readexactly(wire.payload_length(header))).decode()
        except UnicodeDecodeError:
            raise Usage("Standard input is not UTF-8. Convert it.", mistake=True) from None
        return {key: text if value is STANDARD_INPUT else value for key, value in params.items()}

    async def _show(self, result: Result, env: Mapping[str, str], is_tty: bool) -> None:
        text = printable(result.text) if is_tty else result.text
        coloured = (is_tty and env.get("TERM") != "dumb") or env.get("FORCE_COLOR")
        if "media_type" in result.data:  # A document, which colour or a notice would damage.
            for warning in result.data.get("warnings", ()):
                await self.err(_line(printable(warning)))
        elif coloured and not env.get("NO_COLOR"):
            text = paint(text)
        await self.out(_line(text))

    async def _open(
        self, entry: StreamCommand[Any], caller: Caller, given: Mapping[str, Any]
    ) -> int:
        params = guard.parse(entry.command.words, entry.params, given)
        if entry.relay == "direct":
            async with handed_over(self, self._writer) as terminal:
                return await entry.handler(caller, params, terminal)
        if entry.relay != "none":
            self._send(wire.RELAY, entry.relay.encode())
        return await entry.handler(caller, params, self)

    async def _call(self, caller: Caller, name: str, params: Mapping[str, Any]) -> Result:
        """The client sends nothing more, so the end of its stream means that it gave up."""
        work = asyncio.create_task(self._kernel.call(caller, name, params))
        gone = asyncio.create_task(self.stdin.read(1))
        gone.add_done_callback(lambda _: (gone.cancelled() or gone.exception(), work.cancel()))
        try:
            return await work
        finally:
            gone.cancel()
            await asyncio.wait([gone])  # The stream takes one reader at a time.

    def _progress(self, message: str) -> None:
        self._send(wire.PROGRESS, _line(printable(" ".join(message.split())))[:-1])


def _caller(hello: Mapping[str, Any], flags: Mapping[str, Any]) -> Caller:
    env, directory, workspace = hello["env"], hello["directory"], flags["workspace"]
    if workspace is not None and "\0" not in workspace:
        workspace = real_path(os.path.join(directory, os.path.expanduser(workspace)))
        # Whoever names a workspace from outside it means paths in that workspace.
        if "call" in hello and not HOST.contains(workspace, directory):
            directory = workspace
    token = flags["token"]
    return Caller(
        token=token if token is not None else env.get("LSPGATE_TOKEN") or None,
        directory=directory,
        workspace=workspace,
        on=flags["on"] or env.get("LSPGATE_ON") or "host",
        conversation=flags["conversation"] or env.get("LSPGATE_CONVERSATION"),
        timeout=flags["timeout"],
        env=as_the_person_had_it(env),
    )


def _line(text: str) -> bytes:
    return text.encode(errors="replace") + b"\n"
