"""A journal for a tree over there, and the helper's scans that feed it where no watcher runs.

The helper remembers its last listing and sends the difference, so a quiet tree costs a few bytes.
"""

import asyncio
import hashlib
import itertools
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable
from contextlib import suppress

from lspgate.api import Failure, Journal
from lspgate.api.journal import too_many_files
from lspgate.remote.helper import Helper, as_text
from lspgate.tree.zones import CACHE_MARK, MAX_FILES, PACKAGE_FOLDERS, UNTRACKED_FOLDERS, is_package
from lspgate_paths import PathRules

_CLOSING_MARKS = ("/pyvenv.cfg", "/conda-meta/history", f"/{CACHE_MARK}")
_END = re.compile(rb"^end([ \d]*)\n", re.MULTILINE)
_IN_PACKAGES = re.compile(f"/({'|'.join(PACKAGE_FOLDERS)})/")


class Tree(ABC):
    def __init__(self, helper: Helper, root: str, number: str) -> None:
        self.journal = Journal(root)
        self.helper = helper
        self.number = number
        self.lock = asyncio.Lock()
        self.broken = False
        self._scans = 0

    def is_plain_file(self, path: str) -> bool:
        """Whether the last scan met this file, with no link on the way from the root."""
        return path in self.journal.files and path not in self.journal.links

    @abstractmethod
    def content(self, path: str) -> bytes | None:
        """The file as the last scan saw it, if that scan brought it along."""

    @abstractmethod
    async def _update(self) -> None: ...

    async def refresh(self) -> None:
        seen = self._scans
        async with self.lock:
            if self.broken:
                raise Failure("unavailable", f"{self.journal.root} was not listed. Ask again.")
            # Calls that waited together share a scan, since it began after they all did.
            if self._scans == seen:
                self._scans += 1
                try:
                    await self._update()
                except Exception:
                    self.broken = True
                    raise


class ScannedTree(Tree):
    """Names are as `find` prints them, `./src/a.py`, on every system."""

    def __init__(self, helper: Helper, root: str, number: str, rules: PathRules) -> None:
        super().__init__(helper, root, number)
        self._rules = rules
        self._signatures: dict[str, str] = {}
        self._hashes: dict[str, str] = {}
        self._contents: dict[str, bytes] = {}
        self._links: set[str] = set()
        self._closed: set[str] = set()
        """Virtualenvs and caches, whose files are no sources."""

    def content(self, path: str) -> bytes | None:
        name = "./" + self._rules.relative(path, self.journal.root)
        return self._contents.get(self._hashes.get(name, "").lstrip("\\"))

    async def _update(self) -> None:
        for _ in range(3):
            if not await self._scan():
                break

    def _linked_folders(self) -> set[str]:
        """The helper follows those that are libraries. Other links could loop."""
        own = (link for link in self._links if not _IN_PACKAGES.search(link))
        return {link for link in own if _is(stat.S_IFDIR, self._signatures.get(link))}

    async def _scan(self) -> bool:
        """True if it showed that there is more to look into."""
        root, linked, was_closed = self.journal.root, self._linked_folders(), self._closed
        lists = map("\n".join, (UNTRACKED_FOLDERS, PACKAGE_FOLDERS, self._closed, linked))
        reply = await self.helper.ask("scan", self.number, root, str(MAX_FILES + 1), *lists)
        end = _END.search(reply)
        if end is None:
            raise Failure("unavailable", f"{root} could not be listed. Check it, and ask again.")
        before = self._apply(as_text(reply[: end.start()]).split("\n")[:-1])
        cuts = itertools.accumulate(map(int, end[1].split()), initial=end.end())
        contents = [reply[start:stop] for start, stop in itertools.pairwise(cuts)]
        self._contents = {hashlib.sha256(data).hexdigest(): data for data in contents}
        if len(self._signatures) + len(self._links) > MAX_FILES:
            raise too_many_files(root)
        if any(name.endswith(_CLOSING_MARKS) for name in before):
            closed = set(_closed_folders(self._signatures))
            flipped = tuple(f"{folder}/" for folder in closed ^ self._closed)
            self._closed = closed
            before = {n: s for n, s in self._signatures.items() if n.startswith(flipped)} | before
        self._record(before)
        self._record_links(before)
        return not (was_closed <= self._closed and linked >= self._linked_folders())

    def _apply(self, lines: list[str]) -> dict[str, str | None]:
        """Take in a difference. Returns the names that changed, with their old signatures."""
        before: dict[str, str | None] = {}
        hashes = {}
        for line in lines:
            word, _, name = line.partition(" ")
            if line.startswith("?"):  # Recent, and too large to hash.
                before.setdefault(line[1:], self._signatures.get(line[1:]))
            elif word in ("+link", "-link"):
                (self._links.add if word == "+link" else self._links.discard)(name)
            elif line.startswith(("+", "-")):
                before.setdefault(name, self._signatures.get(name))
                if word[0] == "+":
                    self._signatures[name] = word[1:]
                elif self._signatures.get(name) == word[1:]:
                    del self._signatures[name]
            else:
                name = _unescaped(name[1:]) if word.startswith("\\") else name[1:]
                hashes[name] = word
                if self._hashes.get(name, word) != word:
                    before.setdefault(name, self._signatures.get(name))
        self._hashes = hashes
        return before

    def _record_links(self, changed: Container[str]) -> None:
        closed = tuple(f"{folder}/" for folder in self._closed)
        own = (n for n in self._links if not (_IN_PACKAGES.search(n) or n.startswith(closed)))
        links = {self._rules.join(self.journal.root, name): name for name in own}
        replaced = {link for link, name in links.items() if name in changed}
        for link in replaced | (links.keys() ^ self.journal.links):
            self.journal.record_link(link, exists=link in links)

    def _record(self, before: dict[str, str | None]) -> None:
        packages = False
        closed = tuple(f"{folder}/" for folder in self._closed)
        for name, old in before.items():
            new = self._signatures.get(name)
            if _is(stat.S_IFDIR, old) and _is(stat.S_IFDIR, new):
                # A folder's times move with every cache that is written into it.
                packages |= str(old).split(":")[1] != str(new).split(":")[1]
            elif _IN_PACKAGES.search(name):
                packages |= is_package(name.rpartition("/")[2], _is(stat.S_IFDIR, old or new))
            else:
                packages |= _is(stat.S_IFDIR, old or new)  # A link to a folder came or went.
                is_source = _is(stat.S_IFREG, new) and not name.startswith(closed)
                self.journal.record(self._rules.join(self.journal.root, name), exists=is_source)
        if packages:
            self.journal.packages = {
                self._rules.join(self.journal.root, name): name in self._links
                for name in filter(_IN_PACKAGES.search, self._signatures)
            }
            self.journal.record_packages()


def _is(kind: int, signature: str | None) -> bool:
    """A signature is the mode in hex, an inode, a size and two times, with colons between."""
    with suppress(ValueError):
        return signature is not None and stat.S_IFMT(int(signature.partition(":")[0], 16)) == kind
    return False


def _closed_folders(names: Iterable[str]) -> Iterable[str]:
    for name in names:
        for mark in _CLOSING_MARKS if name.endswith(_CLOSING_MARKS) else ():
            if name.endswith(mark) and name not in ("./pyvenv.cfg", f"./{CACHE_MARK}"):
                yield name.removesuffix(mark)


def _unescaped(name: str) -> str:
    """GNU's sha256sum escapes a name that has a backslash or a carriage return."""
    return re.sub(r"\\(.)", lambda found: found[1].replace("r", "\r"), name)
