"""Finding a workspace's pack files, and reading them again only when one has changed."""

from collections.abc import Iterable
from dataclasses import dataclass

from lspgate.api import Call, Failure
from lspgate.api.journal import PerJournal
from lspgate_rules.model import Pack
from lspgate_rules.pack_set import PackSet
from lspgate_rules.packs import FOLDER, MAX_BYTES, broken_pack, parse_pack
from lspgate_rules.versions import remember


@dataclass
class _Loaded:
    pack_set: PackSet
    cursor: int
    paths: set[str]
    """The pack files, and what those that are links lead to."""


class PackLoader:
    def __init__(self) -> None:
        self._loaded: PerJournal[_Loaded] = PerJournal()
        self._bare = PackSet([])

    async def pack_set(self, call: Call) -> PackSet:
        # A tree without packs is spared a journal, which a home folder could not afford.
        if call.place.on_host and not any(await call.place.kinds([call.locate(FOLDER)])):
            return self._bare
        journal = await call.journal()
        loaded, cursor = self._loaded.get(journal), journal.cursor
        if loaded is not None and loaded.cursor == cursor:
            return loaded.pack_set
        changes = journal.since(loaded.cursor) if loaded else None
        if (
            loaded is None
            or changes is None
            or not loaded.paths.isdisjoint(changes)
            or _pack_files(call, changes)
        ):
            files = _pack_files(call, journal.files)
            paths = set(files)
            packs = [await _load(call, file, paths) for file in files]
            remember(call, packs)
            loaded = _Loaded(PackSet(packs) if packs else self._bare, cursor, paths)
            self._loaded.put(journal, loaded)
        loaded.cursor = cursor
        return loaded.pack_set


def _pack_files(call: Call, paths: Iterable[str]) -> list[str]:
    folder = call.locate(FOLDER) + call.place.rules.separator
    return sorted(path for path in paths if path.startswith(folder) and path.endswith(".toml"))


async def _load(call: Call, path: str, paths: set[str]) -> Pack:
    try:
        real = await call.place.admit(path)
        paths.add(real)
        return parse_pack(call.show(path), await call.place.read(real, MAX_BYTES))
    except Failure as failure:
        if failure.reason == "unavailable":
            raise
        return broken_pack(call.show(path), failure.message.partition(". ")[0])
