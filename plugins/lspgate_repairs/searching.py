"""Finding the files that hold a word."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress

from lspgate.api import Call, Failure, SourceFile
from lspgate_repairs.staging import read

_FILES_PER_SEARCH = 500


async def files_with(
    call: Call, words: Collection[str], paths: Sequence[str]
) -> AsyncIterator[tuple[str, SourceFile]]:
    """Each text file among these that holds one of the words, after its path as given."""
    for path in await _candidates(call, words, paths) if words and paths else ():
        with suppress(Failure):
            file = await read(call, path)
            if any(word in file.text for word in words):
                yield path, file


async def _candidates(call: Call, words: Collection[str], paths: Sequence[str]) -> Sequence[str]:
    """grep runs where the files are, which spares reading them all from a distant place."""
    if not await call.place.which(["grep"]):
        return paths
    found, patterns = [], [part for word in words for part in ("-e", word)]
    for start in range(0, len(paths), _FILES_PER_SEARCH):
        argv = ["grep", "-lF", *patterns, *paths[start : start + _FILES_PER_SEARCH]]
        done = await call.place.run(argv, call.place.root)
        found += done.stdout.decode(errors="surrogateescape").splitlines()
    return found
