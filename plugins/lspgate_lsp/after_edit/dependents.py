"""The files that a change may have broken, likeliest first."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from lspgate.api import Call, FileChange, Journal, SourceFile
from lspgate_lsp.after_edit import imports
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.repository import Listings
from lspgate_lsp.tools.locations import WORD
from lspgate_lsp.tools.reach import read_all
from lspgate_paths import folders_up

_MAX_INDEXED = 30_000
_MAX_CANDIDATES = 3000


@dataclass(frozen=True)
class Dependents:
    paths: Sequence[str] = ()
    cut_short: bool = False


class _Index:
    """One tree's code files by the words of their imports."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.cursor = 0
        self.listing: Sequence[str] = ()
        self.unread: set[str] = set()
        self.words: dict[str, tuple[str, ...]] = {}
        self.importers: dict[str, set[str]] = {}
        self.folders: dict[str, set[str]] = {}

    def put(self, path: str, folder: str, words: frozenset[str] | None) -> None:
        for word in self.words.pop(path, ()):
            self.importers[word].discard(path)
        self.folders.setdefault(folder, set()).discard(path)
        if words is not None:
            self.words[path] = tuple(map(sys.intern, words))
            self.folders[folder].add(path)
            for word in self.words[path]:
                self.importers.setdefault(word, set()).add(path)


class Finder:
    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self._indexes: WeakKeyDictionary[Journal, _Index] = WeakKeyDictionary()

    async def find(
        self, call: Call, changes: Sequence[FileChange], limit: int, *, thorough: bool = False
    ) -> Dependents:
        """Direct importers, and indirect ones that use a touched name, or all when `thorough`."""
        code = [change for change in changes if _language(call, change.path)]
        now = await read_all(call, [change.path for change in code if not change.deleted])
        names: set[str] = set()
        for change in code:
            new = now[change.path].lines if change.path in now else []
            names |= imports.touched_names(SourceFile("", change.before or b"").lines, new)
        depths: dict[str, int] = {}
        cut_short = False
        for tree in {call.place.boundary(change.path) for change in code}:
            if tree is not None:
                index = await self.index(call, tree)
                inside = [c.path for c in code if call.place.boundary(c.path) == tree]
                depths |= _closure(call, index, inside)
                cut_short |= len(index.words) >= _MAX_INDEXED
        candidates = sorted((path for path in depths if depths[path]), key=lambda p: (depths[p], p))
        uses = {
            path: len(names.intersection(WORD.findall(file.text)))
            for path, file in (await read_all(call, candidates[:_MAX_CANDIDATES])).items()
        }
        chosen = [path for path in uses if thorough or uses[path] or depths[path] == 1]
        chosen.sort(key=lambda path: (-uses[path], depths[path]))
        cut_short |= len(chosen) > limit or len(candidates) > _MAX_CANDIDATES
        return Dependents(chosen[:limit], cut_short)

    async def index(self, call: Call, tree: str) -> _Index:
        """Up to date. Only the first call reads the whole tree, and it can be resumed."""
        journal, rules = await call.journal(tree), call.place.rules
        index = self._indexes.setdefault(journal, _Index())
        async with index.lock:
            cursor, changes = journal.cursor, journal.since(index.cursor)
            listing = await self._listings.files(call, tree)
            index.unread |= index.words.keys() if changes is None else index.words.keys() & changes
            if listing is not index.listing:
                code = [p for p in listing if p in index.words or _language(call, p)]
                index.unread |= index.words.keys() ^ set(code[:_MAX_INDEXED])
            index.cursor, index.listing = cursor, listing
            unread = sorted(index.unread)
            for start in range(0, len(unread), 64):
                some = unread[start : start + 64]
                files = await read_all(call, some)
                for path in some:
                    file = files.get(path)
                    words = (
                        imports.imported_words(_folders(call, path), file.text) if file else None
                    )
                    index.put(path, rules.parent(path), words)
                index.unread.difference_update(some)
                await asyncio.sleep(0)
        return index


def _closure(call: Call, index: _Index, changed: Sequence[str]) -> Mapping[str, int]:
    """How many imports lie between each file and a changed one."""
    depths, frontier = dict.fromkeys(changed, 0), list(changed)
    for path in frontier:
        if len(depths) > _MAX_CANDIDATES + len(changed):
            break
        (folder, name), language = call.place.rules.split(path), _language(call, path)
        found = set(index.folders.get(folder, ())) if imports.shares_folder(language) else set()
        for words in imports.module_names(_folders(call, path), name, language):
            found |= set.intersection(*(index.importers.get(word, set()) for word in words))
        for importer in found - depths.keys():
            if _language(call, importer) == language:
                depths[importer] = depths[path] + 1
                frontier.append(importer)
    return depths


def _language(call: Call, path: str) -> str:
    """Empty for what is not code. Files of one server, such as C and its headers, share one."""
    catalog, name = catalog_of(call.config), call.place.rules.name(path)
    if not catalog.is_code(name):
        return ""
    record = catalog.claimants(name)[0]
    return record.language or record.id


def _folders(call: Call, path: str) -> list[str]:
    return [call.place.rules.name(folder) for folder in folders_up(call.place.rules, path)[:3]]
