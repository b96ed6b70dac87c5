"""What other files can see of a file, and which of its names differ between two versions."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lspgate_changes.diff import kept_lines

if TYPE_CHECKING:
    from ast_grep_py import SgNode

WORD = re.compile(r"[\w$]+")
_BEARS_ON_ALL = re.compile(r"\b(raise|assert|exit|throw|__getattr__)\b|\b(import\s*\*|export\s*=)")
"""A statement that can end the module, or declare names that it does not spell."""


class Declaration(NamedTuple):
    """One top-level statement, or one name of an import."""

    names: tuple[str, ...]
    """Empty for a statement that may bind or change anything."""
    text: str
    is_exported: bool = True


Interface = Sequence[Declaration]
Users = Mapping[str, Sequence[Declaration]]
"""By each word, the declarations that mention it."""


@dataclass(frozen=True)
class Difference:
    names: frozenset[str] | None
    """Those whose meaning may differ. None for all."""
    is_exported: bool = True
    """Whether it also shows to a file that imports the module as a whole."""


ALL = Difference(None)


class Visible:
    """A text in which some nodes are replaced."""

    def __init__(self, text: str, hidden: Iterable[tuple["SgNode", str]]) -> None:
        self._text = text
        self._spans = sorted((n.range().start.index, -n.range().end.index, by) for n, by in hidden)

    def of(self, node: "SgNode") -> str:
        """Without empty lines."""
        at, end, pieces = node.range().start.index, node.range().end.index, []
        first, last = (bisect_left(self._spans, (index, -len(self._text))) for index in (at, end))
        for start, negated_end, by in self._spans[first:last]:
            if start >= at:
                pieces += [self._text[at:start], by]
                at = -negated_end
        lines = "".join([*pieces, self._text[at:end]]).split("\n")
        return "\n".join(filter(None, map(str.rstrip, lines)))


def compare(old: Interface | None, new: Interface | None) -> Difference:
    """A name differs if its declaration does, or if that mentions a name that differs."""
    if old is None or new is None:
        return ALL
    kept = kept_lines(old, new)
    same = [old[i] for i, _ in kept]
    changed = [
        declaration
        for side, indexes in ((old, {i for i, _ in kept}), (new, {j for _, j in kept}))
        for index, declaration in enumerate(side)
        if index not in indexes
    ]
    if not all(declaration.names for declaration in changed):
        return ALL
    return _spread(changed, users_in(same if changed else ()))


def through(users: Users, names: Iterable[str]) -> Difference:
    """What differs in a file once these names, which it imports, mean something else."""
    return _spread([user for name in names for user in users.get(name, ())], users)


def users_in(declarations: Iterable[Declaration]) -> Users:
    users: dict[str, list[Declaration]] = {}
    for declaration in declarations:
        for word in {*WORD.findall(declaration.text), *declaration.names}:
            users.setdefault(word, []).append(declaration)
    return users


def _spread(changed: list[Declaration], users: Users) -> Difference:
    names: set[str] = set()
    reached = set(changed)
    for declaration in changed:
        own = set(declaration.names or WORD.findall(declaration.text))
        if not declaration.names and _BEARS_ON_ALL.search(declaration.text):
            return ALL
        for name in own - names:
            changed += [user for user in users.get(name, ()) if user not in reached]
            reached.update(users.get(name, ()))
        names |= own
    return Difference(frozenset(names), any(declaration.is_exported for declaration in changed))
