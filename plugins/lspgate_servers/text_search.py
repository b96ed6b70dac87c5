"""Which source files hold a word. grep reads them where they are, once for each word."""

import re
from collections.abc import Sequence

from lspgate.api import Call
from lspgate.api.grammars import family_of
from lspgate.api.grep import grep
from lspgate.api.journal import PerJournal
from lspgate.api.notebooks import code_of, is_notebook
from lspgate.api.recent import Recent
from lspgate_projects.reading import read_all
from lspgate_projects.repository import Listings
from lspgate_servers.catalog.kinds import language_of
from lspgate_servers.catalog.records import catalog_of

_MAX_WORDS = 256

_Key = tuple[object, ...]


class TextSearch:
    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._known: PerJournal[Recent[_Key, tuple[int, set[str]]]] = PerJournal()

    async def holding(
        self, call: Call, word: str, family: str | None = None, *, whole: bool = True
    ) -> list[str]:
        """The source files, of one family of languages or all, that git does not ignore.

        Unless `whole`, the word may be part of another, in any case.
        """
        journal, root = await call.journal(), call.place.root
        known = self._known.setdefault(journal, Recent(_MAX_WORDS))
        key = call.config, word, family, whole
        cursor, (since, found) = journal.cursor, known.get(key) or (None, set())
        changes = None if since is None else journal.since(since)
        if changes is None or any(path.endswith(".gitignore") for path in changes):
            found, paths = set(), await self._listings.files(call, root)
        else:
            listed = await self._listings.files(call, root) if changes else []
            found, paths = found - changes.keys(), [path for path in listed if path in changes]
        sources = [p for p in paths if p not in journal.links and _may_be_of(call, p, family)]
        for path in await matching(call, sources, word, whole=whole):
            if await _is_code_with(call, path, word, family):
                found.add(path)
        known.put(key, (cursor, found))
        return sorted(found)


async def matching(call: Call, paths: Sequence[str], word: str, *, whole: bool = True) -> set[str]:
    if (found := await grep(call, [word], paths, "w" if whole else "i")) is not None:
        return found
    edge = r"(?<!\w){}(?!\w)" if whole else "(?i){}"
    pattern, found = re.compile(edge.format(re.escape(word))), set()
    for start in range(0, len(paths), 256):
        files = await read_all(call, paths[start : start + 256])
        found |= {path for path, file in files.items() if pattern.search(file.text)}
    return found


async def family_of_file(call: Call, path: str) -> str | None:
    """None for what is not code."""
    language = await language_of(call, path)
    return language and family_of(language)


def _may_be_of(call: Call, path: str, family: str | None) -> bool:
    """By its name alone, so that only the scripts that hold the word are read."""
    catalog = catalog_of(call.config)
    name = catalog.counts_as(call.place.rules.name(path), b"")
    own = catalog.language_of_code(name)
    return family in (None, family_of(own)) if own else catalog.may_be_script(name)


async def _is_code_with(call: Call, path: str, word: str, family: str | None) -> bool:
    if is_notebook(path):  # Its outputs and its prose are no code.
        files = (await read_all(call, [path])).values()
        return not files or any(word.lower() in code_of(file).lower() for file in files)
    own = await family_of_file(call, path)
    return own is not None and family in (None, own)
