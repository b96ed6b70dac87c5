"""What is remembered of a computer."""

import re
from typing import Literal

from pydantic import Field

from lspgate.api import Failure, HostPath
from lspgate.remote.targets import Named, Record

_ADDRESS = re.compile(
    r"(?:(?P<user>\w[\w.@\\ -]*)@)?"
    r"(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[\w:.%]+)\])(?::(?P<port>\d{1,5}))?"
)


class Pair(Named):
    address: str = Field(description="[USER@]HOST[:PORT]. HOST may be a name from ~/.ssh/config.")
    dir: str = Field(
        min_length=1, description="The project's folder there: absolute, or from the home folder."
    )
    identity: HostPath | None = Field(None, description="A private key. Default: as for ssh.")
    known_hosts: HostPath | None = Field(
        None, description="A file that must list the host's key. Default: ssh's, or first use."
    )


class Pairing(Record):
    address: str
    identity: str | None = None
    agent: str | None = None
    """The agent's socket at pairing, for callers that bring none."""
    host_key: str = ""
    system: Literal["posix", "windows"] = "posix"


def split_address(address: str) -> tuple[str | None, str, int | None]:
    """The user, the host and the port."""
    found = _ADDRESS.fullmatch(address)
    if found is None or not 0 < int(found["port"] or 22) < 2**16:
        raise Failure("bad-request", f"`{address}` is no address. Write it as [USER@]HOST[:PORT].")
    port = int(found["port"]) if found["port"] else None
    return found["user"], found["host"] or found["ipv6"], port
