"""The paired computers: pairing, and making sure of the other end on each connection."""

import asyncio
import importlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from lspgate.api import Failure, PlaceRequest
from lspgate.remote.helper import as_text
from lspgate.remote.link import Link
from lspgate.remote.targets import Targets
from lspgate_local_target.pairing import Pair, Pairing, split_address
from lspgate_local_target.place import ComputerPlace
from lspgate_local_target.profile import adopt_profile

if TYPE_CHECKING:
    from lspgate_local_target.ssh import Ssh

_UNPAIR_SECONDS = 3


class Computers(Targets[Pairing]):
    kind = "computer"
    adding = "computer pair"
    record_type = Pairing
    place_type = ComputerPlace

    async def pair(self, given: Pair, env: Mapping[str, str]) -> tuple[Pairing, str]:
        """The new record, and the fingerprint of the key that it pins."""
        split_address(given.address)
        agent = env.get("SSH_AUTH_SOCK")
        draft = Pairing(address=given.address, dir=given.dir, identity=given.identity, agent=agent)
        ssh = await _transport(given.name, draft, env)
        try:
            fingerprint = await ssh.first_connect(given.known_hosts)
        except BaseException:
            ssh.abort()
            raise
        link = await self.start_link(given.name, ssh)
        try:
            folder = await link.folder(re.sub(r"^~(?=[/\\]|$)", ".", given.dir))
            pairing = ssh.pairing.model_copy(update={"dir": folder})
            if not link.data_folder:
                cause = b"it is not writable"
            else:
                cause = await link.watchdog.ask("store", _token(link, pairing), b"")
            if cause:
                raise Failure(
                    "unavailable",
                    f"The pairing cannot be noted in {link.home}: {as_text(cause).strip()}. "
                    "Fix that on the computer, and pair again.",
                )
            with suppress(Failure):
                await link.watchdog.ask("remove", _token(link, self.record(given.name)))
        finally:
            await link.close()
        await self.put(given.name, pairing)
        return pairing, fingerprint

    async def unpair(self, name: str) -> None:
        """Works without the computer. If that answers in time, it forgets the pairing too."""
        if link := self.linked(name):
            # Closing the link drops what it has not answered yet.
            with suppress(Failure, TimeoutError):
                async with asyncio.timeout(_UNPAIR_SECONDS):
                    await link.watchdog.ask("remove", _token(link, self.record(name)))
        await self.remove(name)

    async def connect(self, name: str, record: Pairing, request: PlaceRequest) -> Link:
        link = await self.start_link(name, await _transport(name, record, request.caller.env))
        try:
            # Clones of one image share a host key, and ~/.ssh/config may now name another user.
            if await link.watchdog.ask("kinds", _token(link, record)) != b"f":
                raise Failure(
                    "not-authorized",
                    f"{record.address} has the right host key, but is not the computer or user "
                    f"that was paired as {name}. Nothing was read or launched there. "
                    "If it is the one you mean, run `lspgate computer pair` again.",
                )
            await link.serve_files(record.dir)
            if record.system == "posix":
                await adopt_profile(link)
        except BaseException:
            await link.close()
            raise
        return link


def _token(link: Link, pairing: Pairing) -> str:
    """An empty file on the computer, by which it shows that it is this pairing's."""
    return link.dialect.rules.join(link.data_folder or link.home, "pairings", pairing.id)


async def _transport(name: str, pairing: Pairing, env: Mapping[str, str]) -> "Ssh":
    await asyncio.to_thread(importlib.import_module, "asyncssh")  # Half a second.
    from lspgate_local_target.ssh import Ssh

    return Ssh(f"computer:{name}", pairing, env.get("SSH_AUTH_SOCK"))
