"""Which source files hold a word. grep reads them where they are, once for each word."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from lspgate.api import Call, Failure, Journal
from lspgate.api.grammars import family_of
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.reading import read_all
from lspgate_lsp.repository import Listings

_MAX_WORDS = 256
_FEW = 8
"""Reading this many files is quicker than starting grep."""
_GREP_RAN = (0, 1, 123)

_Key = tuple[object, ...]


class TextSearch:
    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._known: WeakKeyDictionary[Journal, dict[_Key, tuple[int, set[str]]]]
        self._known = WeakKeyDictionary()

    async def holding(
        self, call: Call, word: str, family: str | None = None, *, whole: bool = True
    ) -> list[str]:
        """The source files, of one family of languages or all, that git does not ignore.

        Unless `whole`, the word may be part of another, in any case.
        """
        journal, root = await call.journal(), call.place.root
        known, key = self._known.setdefault(journal, {}), (call.config, word, family, whole)
        cursor, (since, found) = journal.cursor, known.pop(key, (None, set()))
        changes = None if since is None else journal.since(since)
        if changes is None or any(path.endswith(".gitignore") for path in changes):
            found, paths = set(), await self._listings.files(call, root)
        else:
            listed = await self._listings.files(call, root) if changes else []
            found, paths = found - changes.keys(), [path for path in listed if path in changes]
        sources = [p for p in paths if p not in journal.links and _is_of(call, p, family)]
        found |= await matching(call, sources, word, whole=whole)
        known[key] = cursor, found
        if len(known) > _MAX_WORDS:
            del known[next(iter(known))]
        return sorted(found)


async def matching(call: Call, paths: Sequence[str], word: str, *, whole: bool = True) -> set[str]:
    if len(paths) > _FEW:
        grep = ["xargs", "-0", "grep", "-lsFw" if whole else "-lsFi", "-e", word]
        names = b"\0".join(map(os.fsencode, paths))
        with suppress(Failure):  # Where there is no grep.
            done = await call.place.run(grep, call.place.root, {"LC_ALL": "C"}, stdin=names)
            if done.code in _GREP_RAN and not done.stderr:
                return set(os.fsdecode(done.stdout).split("\n")).intersection(paths)
    edge = r"(?<!\w){}(?!\w)" if whole else "(?i){}"
    pattern, found = re.compile(edge.format(re.escape(word))), set()
    for start in range(0, len(paths), 256):
        files = await read_all(call, paths[start : start + 256])
        found |= {path for path, file in files.items() if pattern.search(file.text)}
    return found


def family_of_file(call: Call, path: str) -> str | None:
    """None for what is not code."""
    language = catalog_of(call.config).language_of_code(call.place.rules.name(path))
    return language and family_of(language)


def _is_of(call: Call, path: str, family: str | None) -> bool:
    own = family_of_file(call, path)
    return own is not None and family in (None, own)
