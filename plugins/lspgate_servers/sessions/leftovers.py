"""For a server that adds to a file's findings those that it met there while checking others.

They stay through later changes, until the file is checked or parsed again. So findings count only
from a file that was parsed since the last change. Sending one again makes the server drop all that
it has inferred, so that is done only where needed, and then for all likely files at once.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from lspgate.api import SourceFile
from lspgate_servers.sessions.documents import Documents
from lspgate_servers.sessions.notifications import Raw

_HINT = 4


async def without_leftovers(
    documents: Documents, files: Sequence[SourceFile], exchange: Callable[[], Awaitable[list[Raw]]]
) -> list[Raw]:
    """The findings of the first of these files. The others are to follow."""

    def parse_anew(some: Iterable[SourceFile]) -> None:
        for file in some:
            if documents.holds(file) and not documents.is_parsed_anew(file.path):
                documents.send(file, even_unchanged=True)

    if not documents.is_checked:  # It has nothing to drop yet.
        parse_anew(files)
    is_sure, documents.is_checked = documents.is_parsed_anew(files[0].path), True
    found = await exchange()
    if all(raw.get("severity") == _HINT for raw in found):
        return found
    documents.with_findings[files[0].path] = files[0]
    if is_sure:
        return found
    parse_anew([*documents.with_findings.values(), *files])
    return await exchange()
