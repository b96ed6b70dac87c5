"""What differs between operating systems when a place is reached through a shell."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from lspgate.remote.helper import Argument
from lspgate_paths import PathRules


@dataclass(frozen=True)
class Lease:
    """What ties one process over there to this daemon."""

    mark: str
    """Unique to the process. It announces itself with a line of this mark and its id."""
    watchdog: tuple[str, int] | None
    """The mark and id of the helper that will end it. Nothing starts unless that one is there."""


class Dialect(ABC):
    """Every channel runs one fixed command, which reads an opening and does what it says.

    So no file name or argument is ever part of a command line that a login shell reads.
    """

    rules: PathRules
    command: str
    """The fixed command, for whichever shell the account has."""

    @abstractmethod
    def helper(self, lease: Lease) -> bytes:
        """The opening that makes the channel a helper."""

    @abstractmethod
    def program(
        self,
        lease: Lease,
        argv: Sequence[str],
        cwd: str,
        env: Mapping[str, str],
        path: Sequence[str],
    ) -> bytes:
        """The opening that hands the channel to a program. `path` is its whole PATH."""

    @abstractmethod
    def request(self, words: Sequence[Argument]) -> bytes:
        """The line for one request to the helper."""
