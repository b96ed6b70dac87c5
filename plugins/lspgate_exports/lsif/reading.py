"""What a file's language server says about each name in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from lspgate.api import Call, Failure, LanguageServers, SourceFile
from lspgate_exports.lsif.elements import Raw, Span

MAX_WORDS = 200_000
_WORD = re.compile(r"(?<![\w$])(?!\d)[\w$]+")
_CLASS, _METHOD, _CONSTRUCTOR, _INTERFACE, _FUNCTION, _VARIABLE = 5, 6, 9, 11, 12, 13
_HAVE_LOCALS = (_METHOD, _CONSTRUCTOR, _FUNCTION, _VARIABLE, 14)
_HAVE_IMPLEMENTATIONS = (_CLASS, _METHOD, _INTERFACE)


class Target(NamedTuple):
    path: str
    """Or the URI, where it names no file."""
    span: Span


@dataclass(slots=True)
class Word:
    text: str
    span: Span
    column: int
    """In code points, where `span` counts UTF-16 units."""
    targets: tuple[Target, ...] = ()
    tag: Raw | None = None
    """Its definition tag, where it defines something."""
    exported_as: str | None = None

    @property
    def has_implementations(self) -> bool:
        return self.tag is not None and self.tag["kind"] in _HAVE_IMPLEMENTATIONS


@dataclass
class Reading:
    """One file's questions. A feature that its server lacks gives empty answers."""

    servers: LanguageServers
    call: Call
    file: SourceFile
    offered: set[str] = field(default_factory=set)
    rejected: list[Failure] = field(default_factory=list)
    lacking: list[Failure] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._from_uri = lru_cache(maxsize=None)(self.call.place.rules.from_uri)

    async def names(self) -> tuple[list[Word], list[Raw]]:
        """The words that stand for something, in order, and the file's outline.

        No lexer tells names from keywords and prose: the server does, by having no definition.
        """
        words = self._words()
        outline = _as_tree(await self.about_file("documentSymbol"))
        before = len(self.rejected)
        for word, reply in zip(words, await self.about("definition", words), strict=True):
            word.targets = self.targets(reply)
            if word.targets and (self.file.path, word.span) in word.targets:
                word.tag = _tag(word, _VARIABLE, word.span.to_json())
        # Some servers reject a question about a keyword, but none rejects all in earnest.
        if outline and len(self.rejected) - before == len(words) > 0:
            raise self.rejected[-1]
        self._mark(words, [word.span for word in words], outline, "")
        return [word for word in words if word.targets], outline

    async def about(self, feature: str, words: Sequence[Word]) -> list[Any]:
        positions = [{"line": word.span.line, "character": word.span.character} for word in words]
        replies = await self._ask(feature, [{"position": position} for position in positions])
        self.rejected += [reply for reply in replies if isinstance(reply, Failure)]
        return [None if isinstance(reply, Failure) else reply for reply in replies]

    async def about_file(self, feature: str) -> list[Raw]:
        [reply] = await self._ask(feature, [{}])
        if isinstance(reply, Failure):
            raise reply
        return [without_nulls(item) for item in reply or ()]

    def targets(self, reply: Any) -> tuple[Target, ...]:
        """From any of the shapes that a location, or a list of them, may have."""
        found = []
        for item in [reply] if isinstance(reply, dict) else reply or ():
            uri = item.get("targetUri") or item["uri"]
            span = Span.of(item.get("targetSelectionRange") or item["range"])
            found.append(Target(self._from_uri(uri) or uri, span))
        return tuple(dict.fromkeys(found))

    async def _ask(self, feature: str, batch: list[Raw]) -> list[Any]:
        if not batch:
            return []
        try:
            method = f"textDocument/{feature}"
            replies = await self.servers.requests(self.call, self.file, method, batch)
        except Failure as failure:
            # A server that is not installed is named in place of one that lacks the feature.
            if failure.reason not in ("unsupported-language", "no-server-installed"):
                raise
            self.lacking.append(failure)
            return [None] * len(batch)
        self.offered.add(feature)
        return replies

    def _words(self) -> list[Word]:
        words = []
        for number, line in enumerate(self.file.lines):
            column = units = 0
            for found in _WORD.finditer(line):
                start = units + _units(line[column : found.start()])
                column, units = found.end(), start + _units(found[0])
                words.append(Word(found[0], Span(number, start, number, units), found.start()))
                if len(words) > MAX_WORDS:
                    raise Failure("unreadable", f"It has more than {MAX_WORDS:,} words.")
        return words

    def _mark(
        self, words: list[Word], spans: list[Span], symbols: list[Raw], owner: str | None
    ) -> None:
        """Tag the names of an outline. `owner` is their qualifier, or None inside a function."""
        for symbol in symbols:
            name = None if owner is None else owner + symbol["name"]
            if word := next(_naming(symbol, words, spans), None):
                word.tag, word.exported_as = _tag(word, symbol["kind"], symbol["range"]), name
                word.targets = word.targets or (Target(self.file.path, word.span),)
            inner = None if name is None or symbol["kind"] in _HAVE_LOCALS else f"{name}."
            self._mark(words, spans, symbol.get("children", []), inner)


def without_nulls(raw: Raw) -> Raw:
    """Servers send null for what is absent, which LSIF's readers take amiss."""
    return {key: value for key, value in raw.items() if value is not None and key != "data"}


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _tag(word: Word, kind: int, full_range: Raw) -> Raw:
    return {"type": "definition", "text": word.text, "kind": kind, "fullRange": full_range}


def _naming(symbol: Raw, words: list[Word], spans: list[Span]) -> Iterator[Word]:
    """Some servers select the whole declaration, so the name is sought within the selection."""
    selection = Span.of(symbol["selectionRange"])
    for index in range(bisect_left(spans, selection[:2]), len(words)):
        if spans[index][2:] > selection[2:]:
            return
        if spans[index] == selection or words[index].text == symbol["name"]:
            yield words[index]


def _as_tree(symbols: list[Raw]) -> list[Raw]:
    """LSIF takes only `DocumentSymbol`, so a flat list is nested by its ranges."""
    if not symbols or "location" not in symbols[0]:
        return [
            without_nulls(symbol) | {"children": _as_tree(symbol.get("children") or [])}
            for symbol in symbols
        ]
    top: list[Raw] = []
    around: list[tuple[Span, list[Raw]]] = []
    placed = [(Span.of(symbol["location"]["range"]), symbol) for symbol in symbols]
    for span, symbol in sorted(placed, key=lambda p: (p[0][:2], -p[0][2], -p[0][3])):
        while around and (around[-1][0][2:] < span[2:] or around[-1][0] == span):
            around.pop()
        children: list[Raw] = []
        ranges = {"range": span.to_json(), "selectionRange": span.to_json()}
        node = {"name": symbol["name"], "kind": symbol["kind"], **ranges, "children": children}
        (around[-1][1] if around else top).append(node)
        around.append((span, children))
    return top
