"""A text as rules see it. It is parsed only when a rule asks for its tree."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from lspgate.api import syntax
from lspgate.api.grammars import BY_EXTENSION

if TYPE_CHECKING:
    from ast_grep_py import SgNode


_TEST_FOLDER = re.compile(
    r"(^|/)(__)?(tests?|specs?|e2e|fixtures?|test[-_]?data|mocks?)(__)?/", re.IGNORECASE
)
_TEST_NAME = re.compile(r"^test_|^(conftest|tests?)\.py$|[._](test|spec)\.\w+$|Tests?\.\w+$")
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)
_WINDOW = 400


class Document:
    """`name` is the path from the workspace. In `text`, every line ends with a line feed."""

    def __init__(self, name: str, text: str, grammar: str | None = None) -> None:
        self.name = name
        self.text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.basename = name.replace("\\", "/").rpartition("/")[2]
        self.extension = self.basename.rpartition(".")[2].lower() if "." in self.basename else ""
        self.grammar = grammar or BY_EXTENSION.get(self.extension)
        self._trees: dict[str, SgNode] = {}

    @property
    def is_test(self) -> bool:
        """A test, or one of the fixtures around tests."""
        return bool(_TEST_FOLDER.search(self.name) or _TEST_NAME.search(self.basename))

    def tree(self, grammar: str | None = None) -> "SgNode":
        """The root of the syntax tree, as an ast-grep node."""
        grammar = grammar or self.grammar
        if grammar is None:
            raise ValueError(f"{self.name} has no grammar")
        if grammar not in self._trees:
            self._trees[grammar] = syntax.parse(self.text, grammar)
        return self._trees[grammar]

    def nodes_at(self, offset: int) -> list["SgNode"]:
        """The nodes that hold a character, innermost first."""
        return syntax.nodes_at(self.tree(), offset)

    def context(self, offset: int) -> syntax.Context:
        """What a character is part of, in a file that has a grammar."""
        return syntax.context_at(self.tree(), offset)

    def is_fenced(self, offset: int) -> bool:
        """Whether a character is in a Markdown code block."""
        return bisect_right(self._fences, offset) % 2 == 1

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the code point in it, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def before(self, offset: int) -> str:
        """The part of a line up to an offset, cut short where the line is very long."""
        return self.text[max(0, offset - _WINDOW) : offset].rpartition("\n")[2]

    def after(self, offset: int) -> str:
        """The rest of a line, cut short likewise."""
        return self.text[offset : offset + _WINDOW].partition("\n")[0]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    @cached_property
    def _fences(self) -> list[int]:
        return [fence.start() for fence in _FENCE.finditer(self.text)]
