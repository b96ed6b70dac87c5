"""SSH connections, made with the user's own config, agent and jump hosts."""

import asyncio
import getpass
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import asyncssh
from asyncssh.config import SSHClientConfig

from lspgate.api import Failure, Process
from lspgate.remote.dialect import Dialect
from lspgate.remote.posix import Posix
from lspgate_local_target.channel import Channel
from lspgate_local_target.pairing import Pairing, split_address
from lspgate_local_target.windows.dialect import Windows

_CONNECT_SECONDS = 15
_KNOWN_HOSTS = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")
_DIALECTS: dict[str, Dialect] = {"posix": Posix(), "windows": Windows()}

logging.getLogger("asyncssh").setLevel(logging.WARNING)


class Ssh:
    """A server allows ten channels on a connection by default, so more are made as needed."""

    def __init__(self, name: str, pairing: Pairing, agent: str | None) -> None:
        self.pairing = pairing
        self._name = name
        self._agent = agent or pairing.agent
        self._connections: list[asyncssh.SSHClientConnection] = []
        self._dialing = asyncio.Lock()
        self._aborted = False
        self.dialect = _DIALECTS[pairing.system]

    async def first_connect(self, known_hosts: str | None) -> str:
        """Connect for the first time, and note the host's key and system. Gives the fingerprint."""
        connection = await self._dial(_HostKeyCheck(None, known_hosts))
        key = connection.get_server_host_key()
        assert key is not None
        try:
            # cmd.exe expands the first word, PowerShell the second, and a POSIX shell neither.
            said = await connection.run(
                "echo %OS% $env:OS", input=b"", encoding=None, request_pty=False, timeout=30
            )
        except (asyncssh.Error, OSError) as error:
            raise self._unreachable(error) from error
        system = "windows" if "Windows_NT" in repr(said.stdout) else "posix"
        pinned = " ".join(key.export_public_key().decode().split()[:2])
        self.pairing = self.pairing.model_copy(update={"host_key": pinned, "system": system})
        self.dialect = _DIALECTS[system]
        return key.get_fingerprint()

    async def open(self) -> Process:
        tried = 0
        while True:
            async with self._dialing:
                if fresh := tried == len(self._connections):
                    await self._dial(_HostKeyCheck(self.pairing.host_key, None))
            try:
                _, session = await self._connections[tried].create_session(
                    Channel,
                    self.dialect.command,
                    encoding=None,
                    request_pty=False,
                    x11_forwarding=False,
                )
            except (asyncssh.Error, OSError) as error:
                if fresh or self._aborted:
                    raise self._unreachable(error) from error
                tried += 1
            else:
                assert isinstance(session, Channel)
                return session

    def abort(self) -> None:
        self._aborted = True
        for connection in self._connections:
            connection.abort()

    async def _dial(self, key_check: "_HostKeyCheck") -> asyncssh.SSHClientConnection:
        try:
            options = await asyncio.to_thread(self._options, key_check)
            async with asyncio.timeout(_CONNECT_SECONDS):
                connection = await asyncssh.connect(**options)
        except asyncssh.PermissionDenied as error:
            raise Failure(
                "not-authorized",
                f"{self.pairing.address} refused the login: {error.reason}. lspgate asks for no "
                "password: add your key to ssh-agent, or pair with --identity KEY.",
            ) from error
        except asyncssh.HostKeyNotVerifiable as error:
            raise Failure("not-authorized", self._distrust(key_check, error)) from error
        except (asyncssh.Error, OSError, ValueError) as error:
            if isinstance(error, asyncssh.KeyExchangeFailed) and "host key" in error.reason:
                raise Failure("not-authorized", self._distrust(key_check, error)) from error
            raise self._unreachable(error) from error
        self._connections.append(connection)
        if self._aborted:
            connection.abort()
        return connection

    def _options(self, key_check: "_HostKeyCheck") -> dict[str, Any]:
        user, host, port = split_address(self.pairing.address)
        options: dict[str, Any] = {"host": host, "port": port or (), "username": user or ()}
        configured = asyncssh.SSHClientConnectionOptions(config=(), client_keys=None, **options)
        if named := cast(list[str], configured.config.get("IdentityFile")):
            # As ssh does, pass over a key file that is missing.
            keys = [file for file in named if Path(file).expanduser().exists()]
            options.update(client_keys=keys, ignore_encrypted=True)
        if not configured.config.get("IdentityAgent"):
            options["agent_path"] = self._agent
        if not configured.config.get("Ciphers"):
            # asyncssh prefers ChaCha20, which costs it three times as much for each packet.
            options["encryption_algs"] = "^aes256-gcm@openssh.com"
        if self.pairing.identity is not None:
            try:
                asyncssh.read_private_key(self.pairing.identity)
                options.update(client_keys=[self.pairing.identity], agent_path=None)
            except asyncssh.KeyImportError as error:
                # A key with a passphrase can only come from the agent.
                if "passphrase" not in str(error).lower():
                    raise ValueError(f"{self.pairing.identity} is no private key") from error
        is_strict = not self.pairing.host_key and _is_strict(user, host, port)
        key_check.load(configured.known_hosts, is_strict)
        return options | {
            "known_hosts": key_check.trusted,
            "client_factory": lambda: key_check,
            "agent_forwarding": False,
            "keepalive_interval": 15,
        }

    def _distrust(self, key_check: "_HostKeyCheck", error: asyncssh.Error) -> str:
        if not key_check.reached:
            return f"A jump host's key is unknown or changed: {error.reason}. Check it with ssh."
        if self.pairing.host_key:
            return (
                f"The host key of {self.pairing.address} has changed since {self._name} was "
                "paired, so nothing was sent. If you know why, run `lspgate computer pair` again."
            )
        if key_check.is_unlisted:
            return (
                f"{self.pairing.address} is not in known_hosts, and your ssh config has "
                "StrictHostKeyChecking. Add its key there, and pair again."
            )
        return (
            f"The host key of {self.pairing.address} is not the one in known_hosts. "
            "Check it with ssh, and pair again."
        )

    def _unreachable(self, error: Exception) -> Failure:
        cause = str(error).rstrip(".") or f"no answer for {_CONNECT_SECONDS} s"
        return Failure(
            "unavailable",
            f"{self._name} ({self.pairing.address}) cannot be reached: {cause}. "
            "Check that ssh gets there.",
        )


class _StrictnessConfig(SSHClientConfig):
    """asyncssh passes over this option."""

    _handlers = {
        **SSHClientConfig._handlers,
        "stricthostkeychecking": ("StrictHostKeyChecking", SSHClientConfig._set_string),
    }


def _is_strict(user: str | None, host: str, port: int | None) -> bool:
    file = Path("~/.ssh/config").expanduser()
    target = getpass.getuser(), user or (), host, port or ()
    config = _StrictnessConfig.load(None, [file] * file.exists(), False, False, False, *target)
    return str(config.get("StrictHostKeyChecking")).lower() in ("yes", "true")


class _HostKeyCheck(asyncssh.SSHClient):
    """Trusts the pinned key alone. At pairing: what known_hosts says, or any key of a new host."""

    def __init__(self, pinned: str | None, file: str | None) -> None:
        self.reached = False
        self._pinned = pinned
        self._file = file
        self._known = asyncssh.import_known_hosts("")
        self._takes_new = self.is_unlisted = False

    def load(self, configured: object, is_strict: bool) -> None:
        self._takes_new = not is_strict
        if self._pinned is not None:
            return
        files = configured if isinstance(configured, list) and configured else _KNOWN_HOSTS
        usual = [path for file in files if (path := Path(file).expanduser()).exists()]
        for path in [Path(self._file)] if self._file else usual:
            for line in path.read_text("utf-8-sig").splitlines():
                with suppress(ValueError):  # ssh passes over a malformed line too.
                    self._known.load(line)

    def trusted(self, host: str, address: str, port: int | None) -> Sequence[Sequence[Any]]:
        self.reached = True
        if self._pinned is not None:
            return [asyncssh.import_public_key(self._pinned)], [], []
        keys, authorities, *rest = self._known.match(host, address, port)
        self.is_unlisted = self._file is None and not keys and not authorities
        return keys, authorities, *rest

    def validate_host_public_key(self, host: str, addr: str, port: int, key: object) -> bool:
        return self.is_unlisted and self._takes_new

    def validate_host_ca_key(self, host: str, addr: str, port: int, key: object) -> bool:
        return self.is_unlisted and self._takes_new
