"""Finding the files that hold a word."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress

from lspgate.api import Call, Failure, SourceFile
from lspgate.api.grep import grep
from lspgate_repairs.staging import read


async def files_with(
    call: Call, words: Collection[str], paths: Sequence[str]
) -> AsyncIterator[tuple[str, SourceFile]]:
    """Each text file among these that holds one of the words, after its path as given."""
    found = await grep(call, words, paths) if words else set()
    for path in (path for path in paths if found is None or path in found):
        with suppress(Failure):
            file = await read(call, path)
            if any(word in file.text for word in words):
                yield path, file
