"""grep runs where the files are, which spares reading them all from a distant place."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress

from lspgate.api.calls import Call
from lspgate.api.results import Failure

_FEW = 8
"""Reading this many files is quicker than starting grep."""
_RAN = (0, 1, 123)


async def grep(
    call: Call, words: Collection[str], paths: Sequence[str], flags: str = ""
) -> set[str] | None:
    """Those of these files that hold one of the words.

    None where the caller has to read them: they are few, or grep is missing or fails.
    """
    if len(paths) > _FEW:
        argv = ["xargs", "-0", "grep", f"-lsF{flags}", *(a for word in words for a in ("-e", word))]
        names = b"\0".join(map(os.fsencode, paths))
        with suppress(Failure):
            done = await call.place.run(argv, call.place.root, {"LC_ALL": "C"}, stdin=names)
            if done.code in _RAN and not done.stderr:
                return set(os.fsdecode(done.stdout).split("\n")).intersection(paths)
    return None
