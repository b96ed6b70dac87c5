"""The ways of knowing what changed, and the journal that they write."""

import asyncio
import os
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lspgate.api import Change, Journal
from lspgate.place import cookies
from lspgate.place.scanner import Scanner
from lspgate.place.trees import Trees
from lspgate.place.watcher import Watcher
from lspgate.tree.guest import Watched
from lspgate.tree.listing import Difference
from support.events import unreliable

names = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
VERBS = ["write", "write", "save", "remove", "rename"]
moves = st.tuples(st.sampled_from(VERBS), names, names)


def apply(root, number, verb, name, other):
    path = root / name
    with suppress(OSError):
        if verb == "remove":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        elif verb == "rename":
            path.rename(root / other)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".tmp") if verb == "save" else path
            draft.write_text(f"{number:4}")
            draft.replace(path)


def contents(root):
    return {str(path): path.read_text() for path in root.rglob("*") if path.is_file()}


class Far:
    """The watcher of a container or computer, without the way there."""

    def __init__(self, root):
        self.journal, self._watched = Journal(root), Watched(root)
        self.close = self._watched.close

    async def refresh(self):
        self.journal.record_difference(Difference(**self._watched.scan()["difference"]))
        return True


def portable(root):
    return Scanner(root, listens=True)


@pytest.fixture(autouse=True, scope="module")
def faulty_events():
    with unreliable(1, pause=0.002), patch.object(cookies, "_COOKIE_SECONDS", 0.05):
        yield


@pytest.mark.parametrize(
    "tracker_of",
    [Watcher, Scanner, *(pytest.param(t, marks=pytest.mark.extended) for t in (Far, portable))],
)
@settings(max_examples=60)
@given(rounds=st.lists(st.lists(moves, max_size=6), min_size=1, max_size=5))
def test_no_change_is_ever_missed(tracker_of, rounds):
    async def play(root):
        tracker, numbers = tracker_of(str(root)), iter(range(100))
        try:
            await tracker.refresh()
            for batch in rounds:
                before, cursor = contents(root), tracker.journal.cursor
                for move in batch:
                    apply(root, next(numbers), *move)
                assert await tracker.refresh()
                after, changes = contents(root), tracker.journal.since(cursor)
                assert tracker.journal.files == after.keys()
                for path in {*before, *after}:
                    if path not in before or path not in after:
                        assert changes[path] == (
                            Change.DELETED if path in before else Change.CREATED
                        )
                    elif before[path] != after[path]:
                        assert changes[path] == Change.CHANGED
        finally:
            tracker.close()

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(Path(folder).resolve()))


PARTS = ["a", "b", "lib", "node_modules", "@types", "pyvenv.cfg", "CACHEDIR.TAG", ".git"]


def disturb(root, dice, steps):
    def anywhere():
        if (there := sorted(root.rglob("*"))) and dice.random() < 0.5:
            return dice.choice(there)
        return root.joinpath(*dice.choices(PARTS, [4, 4, 2, 2, 1, 1, 1, 1], k=dice.randint(1, 3)))

    for verb in dice.choices(["link", *VERBS], k=steps):
        if verb == "link":
            with suppress(OSError):
                anywhere().symlink_to(anywhere())
        else:
            apply(root, dice.randrange(1000), verb, anywhere(), anywhere())
    # No event tells of a hard link that is gone again before the next look.
    if dice.random() < 0.2 and "node_modules" not in (other := anywhere()).parts:
        with suppress(OSError):
            (root / "twin").hardlink_to(other)


@pytest.mark.parametrize("tracker_of", [Far, portable])
@pytest.mark.parametrize("seeds", [4, pytest.param(200, marks=pytest.mark.extended)])
async def test_events_lead_where_a_scan_does(tmp_path, tracker_of, seeds):
    """Also among links, packages, virtualenvs and caches."""
    for seed in range(seeds):
        dice, root = random.Random(seed), tmp_path / str(seed)
        root.mkdir()
        tracker, scanner = tracker_of(str(root)), Scanner(str(root))
        ours, right = tracker.journal, scanner.journal
        for _ in range(15):
            our_cursor, cursor = ours.cursor, right.cursor
            await tracker.refresh()
            await scanner.refresh()
            assert (ours.files, ours.links) == (right.files, right.links), seed
            assert ours.since(our_cursor).keys() >= right.since(cursor).keys(), seed
            assert ours.packages_cursor > our_cursor or right.packages_cursor <= cursor, seed
            disturb(root, dice, dice.randrange(6))
        tracker.close()


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.booleans()), max_size=20))
def test_since_gives_the_net_change_from_any_cursor(events):
    journal = Journal("/", "ab")
    states = {0: set("ab")}
    for path, exists in events:
        journal.record(path, exists=exists)
        states[journal.cursor] = set(journal.files)
    for cursor, then in states.items():
        changes = journal.since(cursor)
        assert {p for p in changes if changes[p] == Change.CREATED} == journal.files - then
        assert {p for p in changes if changes[p] == Change.DELETED} == then - journal.files
        assert journal.since(cursor, fleeting=True).keys() >= changes.keys()
    cursor = journal.cursor
    journal.record("new")
    journal.record("new", exists=False)
    assert journal.since(cursor, fleeting=True) == {"new": Change.DELETED}
    journal.forget("a")
    assert [journal.since(cursor) for cursor in states] == [None] * len(states)
    assert journal.since(journal.cursor) == {}


async def test_an_overflow_or_a_replaced_root_starts_a_new_journal(tmp_path):
    root, trees = tmp_path / "root", Trees()
    root.mkdir()
    first = await trees.journal(str(root))
    events = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for name in "ab":
        (root / name).touch()
    for number in range(events + 1):
        os.utime(root / "ab"[number % 2])
    (root / "late").touch()
    second = await trees.journal(str(root))
    assert (second is not first, f"{root}/late" in second.files) == (True, True)
    root.rename(tmp_path / "old")
    root.mkdir()
    assert (await trees.journal(str(root))).files == set()
    trees.sweep(0)


@pytest.mark.parametrize("tracker_of", [Watcher, Scanner])
async def test_a_package_folder_as_the_root_tracks_only_packages(tmp_path, tracker_of):
    root = tmp_path / "dist-packages"
    (root / "old").mkdir(parents=True)
    (root / "old/a.py").touch()
    tracker = tracker_of(str(root))
    await tracker.refresh()
    (root / "new").mkdir()
    await tracker.refresh()
    tracker.close()
    assert (tracker.journal.files, tracker.journal.packages_cursor) == (set(), 1)


COUNT_WATCHES = """
import asyncio, pathlib, resource, sys
from lspgate.place.trees import Trees

async def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    trees = Trees()
    journal = await trees.journal(sys.argv[1])
    notes = [path for path in pathlib.Path("/proc/self/fdinfo").iterdir() if path.exists()]
    print(len(journal.files), sum(path.read_text().count("inotify wd:") for path in notes))

asyncio.run(main())
"""


def test_watches_do_not_grow_with_node_modules(tmp_path):
    (tmp_path / "a.ts").touch()
    for number in range(20_000):
        os.makedirs(f"{tmp_path}/node_modules/p{number % 2000}/{number}")
    printed = subprocess.check_output([sys.executable, "-c", COUNT_WATCHES, tmp_path], text=True)
    assert printed.split() == ["1", "2"]
