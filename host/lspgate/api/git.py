"""Reading from git: it takes no lock, fetches nothing, and starts no program that settings name."""

import os
from dataclasses import dataclass

from lspgate.api.calls import Call
from lspgate.api.results import Failure

_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}


@dataclass(frozen=True)
class Answer:
    code: int
    output: bytes = b""
    """Empty where git objects, or is missing."""
    complaint: str = ""

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).rstrip("\r\n")

    @property
    def fields(self) -> list[str]:
        """The entries of a listing made with `-z`."""
        return os.fsdecode(self.output).split("\0")[:-1]


async def git(call: Call, *arguments: str, folder: str = "", stdin: bytes = b"") -> Answer:
    """Run it in `folder`, by default the place's root."""
    place = call.place
    try:
        done = await place.run([*_GIT, *arguments], folder or place.root, _READ_ONLY, stdin=stdin)
    except Failure as failure:
        if failure.reason != "server-error":
            raise
        return Answer(127, complaint="git is missing")
    complaint = " ".join(done.stderr.decode(errors="replace").split())[:400]
    return Answer(done.code, b"" if done.code else done.stdout, complaint)
