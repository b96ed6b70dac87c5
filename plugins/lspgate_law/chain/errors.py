"""What can go wrong with the record, each with its way out."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lspgate.api import Failure
from lspgate_law.chain.verify import BadLink

RESEAL = "a person can run `lspgate receipt reseal` to archive the chain and start a new one"


class Damage(Failure):
    """The chain is absent or invalid, or its key is lost. Waiting will not mend it."""

    def __init__(self, message: str, sequence: int | None = None) -> None:
        super().__init__("bad-state", message)
        self.sequence = sequence


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn what the disk and SQLite raise into a message with the way out."""
    try:
        yield
    except (BadLink, sqlite3.Error, OSError) as error:
        raise explain_error(folder, error) from error


def explain_error(folder: Path, error: Exception) -> Failure:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        message = f"Another program has locked the law's database in {folder}."
        return Failure("bad-state", f"{message} Close it and ask again.")
    if isinstance(error, BadLink) or name.startswith(
        ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")
    ):
        message = f"The receipt chain in {folder} is damaged ({error})."
        return Damage(f"{message} Restore it, or {RESEAL}.", getattr(error, "sequence", None))
    return Failure(
        "bad-state",
        f"The law's record in {folder} cannot be kept ({error}). "
        "Free space on that disk or mend its permissions, then ask again.",
    )
