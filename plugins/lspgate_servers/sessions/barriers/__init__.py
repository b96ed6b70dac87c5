"""The exchanges that prove a verdict complete, and true to the content just sent.

A record's `barrier` names a module here, with `_` for `-`, which defines `BARRIER`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from lspgate.api import SourceFile
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync


@dataclass(frozen=True)
class Barrier:
    exchange: Callable[[Server, DocumentSync, SourceFile], Awaitable[list[Raw]]]
    """Takes a server whose sync has caught up, sends the file, and returns raw diagnostics."""
    by_request: bool = False
    """The server checks when it is asked, so all files can be opened first."""
    one_at_a_time: bool = False
    """A second file's check would disturb the first."""


@cache
def barrier_named(name: str) -> Barrier:
    found: Barrier = import_module(f"{__name__}.{name.replace('-', '_')}").BARRIER
    return found
