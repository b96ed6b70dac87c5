"""Where a declaration begins and ends, with all that belongs to it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import TYPE_CHECKING

from lspgate.api import SourceFile
from lspgate.api.declarations import Point
from lspgate_lsp.declarations.languages import Language

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_ABOUT_THE_FILE = re.compile(r"#!|//!|/\*!|#.*coding[:=]|/// *<reference|// *@ts-(no)?check")
_SEPARATOR = re.compile(r"[ \t]*[,;]?[ \t]*")
_LEADS = re.compile(r"\s*(//|/\*|\*[ /]|\*$|--|#[ \[]|#$|@\w)")


def whole_lines(file: SourceFile, start: Point, end: Point) -> tuple[Point, Point]:
    """For a server's range where there is no tree: with the comment and annotations above it."""
    (line, character), rest = start, file.line(end[0])[end[1] - 1 :]
    if not re.fullmatch(r"[\w\s*]*", file.line(line)[: character - 1]):
        return start, end
    while _LEADS.match(file.line(line - 1)):
        line -= 1
    return (line, 1), (end[0], end[1] + len(rest) * bool(_SEPARATOR.fullmatch(rest)))


class Spans:
    def __init__(self, text: str, language: Language, comments: Iterable["SgNode"]) -> None:
        """`text` ends each of its lines with a line feed."""
        self._text = text
        self._language = language
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._comments = dict(map(self._extent, comments))
        """The end of each, by its start."""
        self._above = {
            self.point(end)[0]: start
            for start, end in self._comments.items()
            if self._begins_line(start) and self._ends_line(end)
            if not _ABOUT_THE_FILE.match(text, start, end)
        }
        """The start of each comment that has its lines to itself, by its last line."""

    def point(self, index: int) -> Point:
        line = bisect_right(self._starts, index)
        return line, index - self._starts[line - 1] + 1

    def statement(self, node: "SgNode") -> "SgNode":
        """With its keywords, unless it is one of a group in parentheses."""
        while (parent := node.parent()) and parent.kind() in self._language.wrappers:
            if (second := parent.child(1)) and second.kind() == "(":
                break
            node = parent
        return node

    def around(self, node: "SgNode") -> tuple[Point, Point]:
        """Whole lines, unless other code shares them."""
        (start, end), language = self._extent(node), self._language
        earlier = node.prev()
        while earlier and (kind := earlier.kind()) in (*language.attributes, *language.comments):
            if kind in language.attributes or (kind == "line_comment" and earlier.field("outer")):
                start = earlier.range().start.index
            earlier = earlier.prev()
        if not self._begins_line(start):
            return self.point(start), self.point(end)
        line, indent = self.point(start)
        # A comment that is indented further ends the block before.
        while (above := self._above.get(line - 1)) is not None and self.point(above)[1] <= indent:
            line = self.point(above)[0]
        separator = _SEPARATOR.match(self._text, end)
        assert separator
        last = self._comments.get(separator.end(), separator.end())
        return (line, 1), self.point(self._text.index("\n", last) if self._ends_line(last) else end)

    def adjoin(self, end: Point, start: Point) -> bool:
        """Whether only blanks, separators and comments lie between two points."""
        index, stop = (self._starts[line - 1] + character - 1 for line, character in (end, start))
        while index < stop and (index in self._comments or self._text[index] in " \t\n;"):
            index = self._comments.get(index, index + 1)
        return index == stop

    def _extent(self, node: "SgNode") -> tuple[int, int]:
        span = node.range()
        start, end = span.start.index, span.end.index
        while end > start and self._text[end - 1].isspace():
            end -= 1
        return start, end

    def _begins_line(self, index: int) -> bool:
        character = self.point(index)[1]
        return character < 200 and not self._text[index - character + 1 : index].strip()

    def _ends_line(self, index: int) -> bool:
        return not self._text[index : min(self._text.index("\n", index), index + 200)].strip()
