"""Writes each file as soon as it is read, and keeps what joining the files will need."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from lspgate.api import Diagnostic, SourceFile
from lspgate_exports.lsif.elements import Elements, Raw, Span
from lspgate_exports.lsif.reading import Reading, Target, Word

_PLACES = ("declaration", "typeDefinition")
_AS_A_KEY = re.compile(r"\s*(=(?!=)|:)")


@dataclass(eq=False)
class Document:
    """Its words' ranges have consecutive ids, so two arrays stand for all of them."""

    id: int
    uri: str
    language: str
    has_bom: bool
    first_range: int = 0
    starts: "array[int]" = field(default_factory=lambda: array("Q"))
    ends: "array[int]" = field(default_factory=lambda: array("L"))

    def word_around(self, line: int, character: int) -> tuple[int, Span] | None:
        """The id and span of the range that holds the character at this position."""
        index = bisect_right(self.starts, line << 32 | character) - 1
        if index < 0 or self.starts[index] >> 32 != line or self.ends[index] <= character:
            return None
        start = self.starts[index] & 0xFFFFFFFF
        return self.first_range + index, Span(line, start, line, self.ends[index])


@dataclass(eq=False, slots=True)
class Meaning:
    """All the words that are spelled alike and have the same definitions: one result set."""

    id: int
    text: str
    places: dict[str, tuple[Target, ...]]
    """By feature: `definition`, `declaration` and `typeDefinition`."""
    uses: "array[int]" = field(default_factory=lambda: array("Q"))
    stands_alone: bool = False
    """It is used as a module's own name is: neither as a member nor as a key."""


@dataclass(frozen=True, slots=True)
class Definition:
    text: str
    exported_as: str | None
    implementations: tuple[Target, ...]


class Index:
    def __init__(self, elements: Elements) -> None:
        self.elements = elements
        self.documents: dict[str, Document] = {}
        """By path, in the order of their ids."""
        self.meanings: dict[tuple[str, tuple[Target, ...]], Meaning] = {}
        self.definitions: dict[int, Definition] = {}
        """By the id of the range."""
        self.offered: set[str] = set()

    async def add(
        self, reading: Reading, language: str, diagnostics: Sequence[Diagnostic] | None
    ) -> None:
        """All is asked before anything is written, so a file that fails leaves no trace."""
        words, outline = await reading.names()
        if not reading.offered and diagnostics is None:
            raise reading.lacking[0]
        # A meaning is asked about once, if possible where it is defined.
        fresh: dict[tuple[str, tuple[Target, ...]], Word] = {}
        for word in sorted(words, key=lambda word: word.tag is None):
            if (word.text, word.targets) not in self.meanings:
                fresh.setdefault((word.text, word.targets), word)
        asked = list(fresh.values())
        hovers = [_hover(reply) for reply in await reading.about("hover", asked)]
        places = {
            feature: list(map(reading.targets, await reading.about(feature, asked)))
            for feature in _PLACES
        }
        abstract = [word for word in words if word.has_implementations]
        replies = await reading.about("implementation", abstract)
        implemented = {w.span: reading.targets(r) for w, r in zip(abstract, replies, strict=True)}
        whole = {
            "documentSymbol": outline,
            "foldingRange": await reading.about_file("foldingRange"),
            "documentLink": await reading.about_file("documentLink"),
            "diagnostic": [reading.file.lsp_diagnostic(found) for found in diagnostics or ()],
        }

        elements = self.elements
        self.offered |= reading.offered | ({"diagnostic"} if diagnostics is not None else set())
        document = self._begin(reading, language, words)
        for number, (key, word) in enumerate(fresh.items()):
            own = {"definition": word.targets} | {name: places[name][number] for name in _PLACES}
            meaning = self.meanings[key] = Meaning(elements.vertex("resultSet"), word.text, own)
            if hovers[number]:
                elements.result("hover", meaning.id, result=hovers[number])
        for number, word in enumerate(words):
            id, meaning = document.first_range + number, self.meanings[word.text, word.targets]
            elements.edge("next", id, meaning.id)
            meaning.uses.append(id)
            before = words[number - 1] if number else None
            meaning.stands_alone = meaning.stands_alone or _stands_alone(reading.file, word, before)
            if word.tag:
                below = implemented.get(word.span, ())
                self.definitions[id] = Definition(word.text, word.exported_as, below)
        for feature, result in whole.items():
            if result:
                elements.result(feature, document.id, result=result)

    def _begin(self, reading: Reading, language: str, words: Sequence[Word]) -> Document:
        elements, file = self.elements, reading.file
        uri = reading.call.place.rules.to_uri(file.path)
        id = elements.vertex("document", uri=uri, languageId=language)
        elements.event("begin", "document", id)
        document = Document(id, uri, language, file.has_bom, elements.last_id + 1)
        self.documents[file.path] = document
        for word in words:
            tag = word.tag or {"type": "reference", "text": word.text}
            elements.vertex("range", **word.span.to_json(), tag=tag)
            document.starts.append(word.span.line << 32 | word.span.character)
            document.ends.append(word.span.end_character)
        if words:
            elements.edge("contains", id, list(range(document.first_range, elements.last_id + 1)))
        return document


def _hover(reply: Raw | None) -> Raw | None:
    """Without its range, since it serves every use."""
    return {"contents": reply["contents"]} if reply and reply["contents"] else None


def _stands_alone(file: SourceFile, word: Word, before: Word | None) -> bool:
    line = file.lines[word.span.line]
    if line[word.column - 1 : word.column] == ".":
        # A definition at the very start of a file is that of the module itself.
        return before is not None and before.targets[0].span[:2] == (0, 0)
    return not _AS_A_KEY.match(line, word.column + len(word.text))
