"""Joins the files of a dump: definitions, references and monikers.

References are the definitions read backwards, which costs the servers nothing more.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lspgate_exports.lsif.elements import Span
from lspgate_exports.lsif.index import Document, Index, Meaning
from lspgate_exports.lsif.packages import Module, Package, Packages
from lspgate_exports.lsif.reading import Target

SCHEME = "lspgate"
_POINTERS = re.compile(
    "abstract|as|async|await|break|case|class|const|constructor|continue|declare|default|enum"
    "|export|extends|from|func|function|implements|import|interface|let|new|override|private"
    "|protected|public|readonly|return|static|super|switch|this|type|var|yield"
)
"""Keywords from which some servers jump to a declaration. They are no references to it."""

_Anchor = int | tuple[str, Target]
"""What references are references to: a range of the dump, or a name defined outside it."""


class Linker:
    def __init__(self, index: Index, packages: Packages) -> None:
        self._index, self._elements, self._packages = index, index.elements, packages
        self._paths = list(index.documents)
        self._ids = [document.id for document in index.documents.values()]
        self._extra: defaultdict[Document, dict[Span, int]] = defaultdict(dict)
        self._extra_homes: dict[int, int] = {}
        self._references: dict[frozenset[_Anchor], int] = {}
        self._package = cache(self._write_package)
        self._moniker = cache(self._write_moniker)

    def link(self) -> Iterator[str]:
        """The rest of the dump's content, a meaning at a time."""
        anchors = {}
        sharing: defaultdict[_Anchor, list[Meaning]] = defaultdict(list)
        for meaning in self._index.meanings.values():
            anchors[meaning] = self._anchors(meaning, self._write_places(meaning))
            for anchor in anchors[meaning]:
                sharing[anchor].append(meaning)
            yield from self._elements.take()
        for meaning, own in anchors.items():
            defined = sorted(anchor for anchor in own if isinstance(anchor, int))
            self._write_references(meaning, own, defined, sharing)
            self._write_implementations(meaning, defined)
            if moniker := self._moniker_of(meaning, defined):
                self._elements.edge("moniker", meaning.id, moniker)
            yield from self._elements.take()

    def _write_places(self, meaning: Meaning) -> list[int]:
        """Returns the ranges of its definitions."""
        found = {feature: self._ranges(targets) for feature, targets in meaning.places.items()}
        for feature, ranges in found.items():
            if ranges:
                self._write_items(self._elements.result(feature, meaning.id), ranges)
        return found["definition"]

    def _anchors(self, meaning: Meaning, ranges: list[int]) -> frozenset[_Anchor]:
        """A call of `Cart` also leads to `__init__`, but it is a reference to `Cart` alone."""
        known = self._index.definitions
        if named := [id for id in ranges if id in known and known[id].text == meaning.text]:
            return frozenset(named)
        if ranges:  # An alias, or a module.
            return frozenset(() if _POINTERS.fullmatch(meaning.text) else ranges)
        return frozenset([(meaning.text, meaning.places["definition"][0])])

    def _write_references(
        self,
        meaning: Meaning,
        anchors: frozenset[_Anchor],
        defined: list[int],
        sharing: dict[_Anchor, list[Meaning]],
    ) -> None:
        if anchors in self._references:
            self._elements.edge("textDocument/references", meaning.id, self._references[anchors])
        elif anchors:
            result = self._references[anchors] = self._elements.result("references", meaning.id)
            kin = {other for anchor in anchors for other in sharing[anchor]}
            uses = {id for other in kin for id in other.uses}.difference(defined)
            self._write_items(result, defined, property="definitions")
            self._write_items(result, sorted(uses), property="references")

    def _write_implementations(self, meaning: Meaning, defined: list[int]) -> None:
        known = self._index.definitions
        targets = (target for id in defined if id in known for target in known[id].implementations)
        if ranges := self._ranges(targets):
            self._write_items(self._elements.result("implementation", meaning.id), ranges)

    def _write_items(self, result: int, ranges: Iterable[int], **fields: str) -> None:
        shards: defaultdict[int, list[int]] = defaultdict(list)
        for id in ranges:
            shards[self._extra_homes.get(id) or self._ids[self._home(id)]].append(id)
        for shard, members in shards.items():
            self._elements.edge("item", result, members, shard=shard, **fields)

    def _home(self, word: int) -> int:
        """The position among the documents of the one that holds a word's range."""
        return bisect_right(self._ids, word) - 1

    def _ranges(self, targets: Iterable[Target]) -> list[int]:
        """Targets outside the dump are left to monikers."""
        documents = self._index.documents
        found = (self._range(documents[path], span) for path, span in targets if path in documents)
        return list(dict.fromkeys(found))

    def _range(self, document: Document, span: Span) -> int:
        """A word's range where the span is that word; else a new one that crosses no other."""
        first = document.word_around(span.line, span.character)
        if (
            document.has_bom
            and span.line == 0
            and span.character
            and not (first and first[1] == span)
        ):
            # Some servers count a BOM as a character in files that they read themselves.
            first = document.word_around(0, span.character - 1) or first
        if first and (first[1] == span or first[1].character < span.character):
            return first[0]
        extra, last = self._extra[document], document.word_around(*span[2:])
        if last and last[1].character < span.end_character:
            if last == first:
                return last[0]
            span = span._replace(end_character=last[1].end_character)
        if span not in extra and any(_cross(span, other) for other in extra):
            span = Span(*span[:2], *span[:2])
        if span not in extra:
            extra[span] = self._elements.vertex("range", **span.to_json())
            self._extra_homes[extra[span]] = document.id
            self._elements.edge("contains", document.id, [extra[span]])
        return extra[span]

    def _moniker_of(self, meaning: Meaning, defined: list[int]) -> int | None:
        known = self._index.definitions
        for id in defined:
            if id in known and (name := known[id].exported_as):
                module = self._packages.own(self._paths[self._home(id)])
                return self._moniker("export", module, name)
        path, span = meaning.places["definition"][0]
        if path in self._index.documents or not meaning.stands_alone:
            return None
        foreign = self._packages.foreign(path)
        is_module = span[:2] == (0, 0) and span != (0, 0, 0, len(meaning.text))
        return foreign and self._moniker("import", foreign, "" if is_module else meaning.text)

    def _write_moniker(self, kind: str, module: Module, name: str) -> int:
        moniker = self._elements.vertex(
            "moniker",
            scheme=SCHEME,
            identifier=f"{module.name}:{name}",
            unique="project" if module.package is None else "scheme",
            kind=kind,
        )
        if module.package:
            self._elements.edge("packageInformation", moniker, self._package(module.package))
        return moniker

    def _write_package(self, package: Package) -> int:
        fields = {key: value for key, value in package._asdict().items() if value}
        return self._elements.vertex("packageInformation", **fields)


def _cross(one: Span, other: Span) -> bool:
    first, second = sorted((one, other))
    return first[:2] < second[:2] < first[2:] < second[2:]
