"""What lspgate has to say, worked out from who did what and from the checker's errors."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from benchmarks.differential.checkers import Error
from benchmarks.differential.trees import Tree, difference

Key = tuple[str, str]
"""An error's identity: the tag on its line, and its code."""
Manner = Literal["plain", "blurred", "restore", "discard"]
"""Blurred: a hook was lost or another command ran too. A discard, such as `git reset --hard`, can
be taken for git's doing or for a restore."""

_TAG = re.compile(r" ([a-z][\d.]+)$", re.MULTILINE)


def key(error: Error) -> Key:
    tag = _TAG.search(error.text)
    return tag[1] if tag else error.text, error.code


@dataclass(frozen=True)
class Due:
    """The errors that must be named, and those that may be.

    The two differ only where nobody could tell without the tags, or no rule is promised.
    """

    must: frozenset[Key] = frozenset()
    may: frozenset[Key] = frozenset()

    def __or__(self, other: "Due") -> "Due":
        return Due(self.must | other.must, self.may | other.may)

    def __and__(self, other: "Due") -> "Due":
        return Due(self.must & other.must, self.may & other.may)


def subtract(now: Sequence[Error], then: Sequence[Error], files: Collection[str]) -> Due:
    """The errors that are new. `files` are the paths that exist now."""
    old = {key(error): error for error in then}
    new = {key(error) for error in now} - old.keys()
    # A line that was copied has its error twice, and either can pass for the old one.
    counts = Counter(map(key, now))
    unsure = {one for one in counts - Counter(map(key, then)) if one in old}
    for error in now:
        was = old.get(key(error), error)
        is_rewritten = was.text.replace(" ", "") != error.text.replace(" ", "")
        left_its_file = was.path != error.path and was.path in files
        is_reworded = was.message != error.message and (was.text != error.text or not was.code)
        if is_reworded or (is_rewritten and left_its_file):
            unsure.add(key(error))
    # An error that leaves its line, and one that arrives in the same words, look like one error.
    in_place = {(error.path, error.text, error.code) for error in now}
    for was in then:
        if (was.path, was.text, was.code) not in in_place:
            for error in now:
                is_alike = (error.code, error.message) == (was.code, was.message)
                is_near = error.path == was.path or was.path not in files
                if key(error) in new and is_alike and is_near:
                    unsure |= {key(error), key(was)} & counts.keys()
    return Due(frozenset(new - unsure), frozenset(new | unsure))


@dataclass(frozen=True)
class Entry:
    author: str | None
    """None for a person and for git."""
    before: Tree
    after: Tree
    due: Due
    is_blurred: bool
    """lspgate cannot know the author."""
    is_restore: bool


@dataclass
class History:
    """One workspace's changes, in order."""

    errors: Callable[[Tree], Sequence[Error]]
    now: Tree
    halts: bool = False
    """A tree with errors may hide others, so none is sure to be new against it."""
    starts: dict[str, Tree] = field(default_factory=dict)
    _entries: list[Entry] = field(default_factory=list)
    _written: dict[tuple[str, str | None], set[str]] = field(default_factory=dict)
    """For a path and content, the authors who wrote it when HEAD did not have it."""

    def new(self, after: Tree, before: Tree) -> Due:
        due = subtract(self.errors(after), self.errors(before), after.keys())
        return Due(may=due.may) if self.halts and self.errors(before) else due

    def since(self, start: Tree) -> Due:
        """What a gate counts."""
        due = self.new(self.now, start)
        return Due(due.must, due.may | self._copied())

    def present(self) -> list[Error]:
        """A command may tell of a conflict's markers alone, while other files keep their errors."""
        has_markers = any("\n<<<<<<< " in text for text in self.now.values())
        hidden = self.errors(self._entries[-1].before) if has_markers else ()
        return [*self.errors(self.now), *hidden]

    def record(self, author: str | None, after: Tree, head: Tree, how: Manner = "plain") -> Due:
        """Add a step. Returns what its author has to be told."""
        before, self.now = self.now, after
        if before == after:
            return Due()
        due = self._due(author, before, after, head, how) if author else Due()
        is_blurred = how in ("blurred", "discard")
        self._entries.append(Entry(author, before, after, due, is_blurred, how == "restore"))
        return due

    def own(self, author: str, helpers: Collection[str] = ()) -> tuple[Due, frozenset[Key]]:
        """What its stop is refused for, and which of that lspgate cannot be sure of.

        `helpers` are its subagents that have ended.
        """
        family = {author, *helpers}
        # No rule says whether a helper's step, a blurred one or a restore ends a run.
        joined = self._brought(family, lambda entry: entry.author in family)
        apart = self._brought(family, lambda e: (e.author, e.is_blurred, e.is_restore))
        brought = Due(joined.must & apart.must, joined.may | apart.may)
        blurred = [e.due.may for e in self._entries if e.author in family and e.is_blurred]
        own = self.new(self.now, self.starts[author]) & brought
        return Due(own.must - self._copied(), own.may), frozenset().union(*blurred)

    def _copied(self) -> set[Key]:
        """A file that was moved, and then restored at its old place, looks like a copy of that."""
        tags = Counter(tag for text in self.now.values() for tag in set(_TAG.findall(text)))
        return {key(error) for error in self.errors(self.now) if tags[key(error)[0]] > 1}

    def _brought(self, family: set[str], run_of: Callable[[Entry], object]) -> Due:
        total = Due()
        for _, group in itertools.groupby(self._entries, run_of):
            run = list(group)
            told = Due()
            for entry in run:
                told |= entry.due
            if run[0].author in family:
                brought = self.new(run[-1].after, run[0].before) & told
                # Its line may since have been given another error of the same kind.
                total |= Due(brought.must - self.new(self.now, run[-1].after).may, brought.may)
            else:  # The very same error was gone, and another has brought it back.
                total = Due(total.must - told.may, total.may)
        return total

    def _due(self, author: str, before: Tree, after: Tree, head: Tree, how: Manner) -> Due:
        due, changes = self.new(after, before), difference(before, after).items()
        if how == "discard":
            return Due(may=due.may)
        returns = [change for change in changes if head.get(change[0]) == change[1]]
        for change in changes - returns:
            self._written.setdefault(change, set()).add(author)
        if not due.may or all(author in self._written.get(change, ()) for change in returns):
            return due
        # A restore is excused for the errors that HEAD has. Another way back to HEAD may be.
        beyond = self.new(after, head)
        is_plain = how == "restore" and not any(c in self._written for c in returns)
        return Due(due.must & beyond.must, due.may & beyond.may if is_plain else due.may)
