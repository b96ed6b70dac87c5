"""The plugin's long-lived parts, which all of its actions share."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lspgate.api import Call, Failure
from lspgate.api.journal import PerJournal
from lspgate_paths import PathRules
from lspgate_projects.model import Projects
from lspgate_projects.repository import Listings
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.records import Catalog, catalog_of
from lspgate_servers.catalog.selector import Selector
from lspgate_servers.sessions.confirmation import Confirmations
from lspgate_servers.sessions.pool import Pool
from lspgate_servers.text_search import TextSearch

_MAIN_SHARE = 0.05
_MAX_SAMPLES = 400


class _Sample(NamedTuple):
    """Stands for one language's files in one folder."""

    path: str
    language: str
    size: int


@dataclass(frozen=True)
class LspServices:
    selector: Selector = field(default_factory=Selector)
    pool: Pool = field(default_factory=Pool)
    listings: Listings = field(default_factory=Listings)
    _samples: PerJournal[tuple[tuple[Catalog, list[str]], list[_Sample]]] = field(
        default_factory=PerJournal
    )

    @cached_property
    def texts(self) -> TextSearch:
        return TextSearch(self.listings)

    @cached_property
    def confirmations(self) -> Confirmations:
        return Confirmations(self.pool)

    async def projects(self, call: Call) -> Projects:
        """The workspace's."""
        return self.selector.projects.of(call.place, await call.journal())

    async def main_selections(self, call: Call) -> list[tuple[str, Selection]]:
        """For each project in the workspace's main languages, a file of it and its servers.

        The project with the most files comes first.
        """
        basis = catalog_of(call.config), await self.listings.files(call, call.place.root)
        known = self._samples.get(journal := await call.journal())
        if known is None or known[0] != basis:
            known = self._samples.put(journal, (basis, _main_samples(*basis, call.place.rules)))
        found: dict[str, tuple[str, Selection]] = {}
        weights: Counter[str] = Counter()
        for path, language, size in known[1]:
            with suppress(Failure):  # A language that is turned off.
                selection = await self.selector.select(call, path)
                key = selection.launches[0].key if selection.launches else language
                found.setdefault(key, (path, selection))
                weights[key] += size
        return [found[key] for key, _ in weights.most_common()]


def _main_samples(catalog: Catalog, files: list[str], rules: PathRules) -> list[_Sample]:
    kinds: Counter[str] = Counter()
    sizes: Counter[tuple[str, str]] = Counter()
    firsts: dict[tuple[str, str], str] = {}
    for path in files:
        folder, name = rules.split(path)
        if catalog.is_code(name):
            language = catalog.claimants(name)[0].language
            kinds[language] += 1
            sizes[folder, language] += 1
            firsts.setdefault((folder, language), path)
    return [
        _Sample(firsts[folder, language], language, size)
        for (folder, language), size in sizes.most_common(_MAX_SAMPLES)
        if kinds[language] >= _MAIN_SHARE * kinds.total()
    ]
