"""Signs that someone has built on a repair, so that undoing it would break their work."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

from lspgate.api import Call, Failure, servers_of
from lspgate.api.git import git
from lspgate_repairs.plans import Move
from lspgate_repairs.staging import Rewrite
from lspgate_repairs.writes import content, stamps

_WORD = re.compile(r"\w+")
_FILES_PER_COMMAND = 100


def new_words(rewrites: Sequence[Rewrite], moves: Sequence[Move]) -> list[str]:
    """The words that the repair adds to some file or path, such as a rename's new name."""
    pairs = [(each.before or b"", each.after or b"") for each in rewrites]
    pairs += [(os.fsencode(old), os.fsencode(new)) for old, new in moves]
    return sorted({word for before, after in pairs for word in _words(after) - _words(before)})


def adds_any(words: Collection[str], before: bytes, now: bytes) -> bool:
    return not (_words(now) - _words(before)).keys().isdisjoint(words)


async def later_user(
    call: Call, words: Collection[str], since: int, planned: Collection[str], moved: Collection[str]
) -> str | None:
    """A source file outside the plan that has one of the words and was saved after `since`."""
    servers = servers_of(call)
    languages = {servers.language_of(call, path) for path in (*planned, *moved)}
    paths = [
        path
        for path in await servers.files(call.renewed(), call.place.root)
        if path not in planned and servers.language_of(call, path) in languages
    ]
    for path, stamp in (await stamps(call, paths)).items():
        if stamp and stamp.modified >= since:
            with suppress(Failure):
                if adds_any(words, b"", await content(call, path) or b""):
                    return path
    return None


async def index_entries(call: Call, paths: Sequence[str]) -> dict[str, str]:
    """What git's index holds for these files and folders. Staging or committing changes it."""
    rules, root = call.place.rules, call.place.root
    names = [rules.relative(path, root) for path in paths if rules.contains(root, path)]
    entries = {}
    for start in range(0, len(names), _FILES_PER_COMMAND):
        some = names[start : start + _FILES_PER_COMMAND]
        listing = ("--literal-pathspecs", "ls-files", "-z", "--stage", "--recurse-submodules", "--")
        for line in (await git(call, *listing, *some)).fields:
            entry, _, name = line.partition("\t")
            entries[rules.join(root, name)] = entry
    return entries


def _words(data: bytes) -> Counter[str]:
    return Counter(_WORD.findall(data.decode(errors="replace")))
