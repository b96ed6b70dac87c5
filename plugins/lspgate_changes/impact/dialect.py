"""What must be known of a language to prove that a change leaves a file alone.

Files are joined by keys: one needs a key that another answers to. A key is the name as imported,
resolved or not, so a module that comes or goes reaches exactly the files that name it. Every
reading errs towards too many keys, which costs a check and never a verdict.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lspgate_changes.impact.interfaces import Interface

ANY = "*"
"""Every change answers to this key."""
SOME_OF = "some of "
"""Begins the key of a module from which a file takes only names. It then also needs `KEY.NAME`."""
IN_BODIES = "in bodies "
"""Begins a key that a file needs only where no other file can see it. A change stops there."""


@dataclass(frozen=True)
class Imports:
    needs: Collection[str] = ()
    provides: Collection[str] = ()
    """Keys that its content gives it, as a manifest gives names to other files."""
    is_global: bool = False
    """Every file of its language sees it, with no import."""
    libraries: Collection[str] = ()
    """Those of `needs` whose first use can declare something for all files."""
    configures: bool = False
    """A change to it can change every verdict."""


UNKNOWN = Imports([ANY], is_global=True)


@dataclass(frozen=True)
class Arrival:
    """A file that only one of two snapshots has."""

    path: str
    new_folders: Collection[str]
    """The folders above it that may have come or gone with it."""


class Dialect:
    """By default nothing is proved, and a change to one source affects all."""

    imports_by_name = False
    """A name that a file imports matters only to those of its declarations that mention it."""

    def reads(self, path: str) -> bool:
        """Whether a file that is no source of the language has a place in its graph."""
        return False

    def imports(self, path: str, text: str) -> Imports:
        return UNKNOWN

    def keys(self, path: str) -> Iterable[str]:
        """Those that a file in the graph answers to."""
        return ()

    def data_keys(self, path: str) -> Iterable[str]:
        """Those that any other file answers to."""
        return ()

    def arrival_keys(self, arrival: Arrival) -> Iterable[str] | None:
        """Those that any file's coming or going answers to as well. None affects all."""
        return ()

    def arrival_word(self, path: str) -> tuple[str, str] | None:
        """A file and a word. The arrival reaches that file and its users, if they have the word."""
        return None

    def interface(self, path: str, text: str) -> Interface | None:
        """All that other files can see of it. None where that is not known."""
        return None
