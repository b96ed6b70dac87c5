"""What changed, which every place reports alike."""

import os
import shutil
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lspgate.api import Change, Journal
from support.places import placed

CREATED, CHANGED, DELETED = Change.CREATED, Change.CHANGED, Change.DELETED

WAYS = [
    *("host auto", "host portable", "sandbox auto", "computer auto", "container scan"),
    *(
        pytest.param(way, marks=pytest.mark.extended)
        for way in ("host scan", "computer scan", "container auto")
    ),
]


@pytest.fixture(params=WAYS)
async def anywhere(request, project, monkeypatch):
    monkeypatch.setattr("lspgate.place.cookies._COOKIE_SECONDS", 2)
    kind, watch = request.param.split()
    project.configure(f'[places]\nwatch = "{watch}"')
    async with placed(project, kind):
        yield project


class Follower:
    def __init__(self, place):
        self.place, self.journal, self.cursor = place, None, 0

    async def look(self):
        """The changes since the last look, and whether packages were among them."""
        journal = await self.place.journal(self.place.root)
        assert self.journal in (None, journal)
        self.journal, cursor, self.cursor = journal, self.cursor, journal.cursor
        changes = {self.short(path): change for path, change in journal.since(cursor).items()}
        return changes, journal.packages_cursor > cursor

    def files(self):
        return set(map(self.short, self.journal.files))

    def short(self, path):
        return self.place.rules.relative(path, self.place.root)


async def following(place):
    follower = Follower(place)
    await follower.look()
    return follower


async def test_files_and_folders_come_change_and_go(anywhere, place):
    follower = await following(place)
    anywhere.write({"a.py": "1", "pkg/deep/b.py": "1"})
    assert await follower.look() == ({"a.py": CREATED, "pkg/deep/b.py": CREATED}, False)
    assert await follower.look() == ({}, False)
    (anywhere.root / "pkg").rename(anywhere.root / "lib")
    anywhere.write({"a.py": "22"})
    moved = {"a.py": CHANGED, "pkg/deep/b.py": DELETED, "lib/deep/b.py": CREATED}
    assert await follower.look() == (moved, False)
    shutil.rmtree(anywhere.root / "lib")
    assert await follower.look() == ({"lib/deep/b.py": DELETED}, False)
    assert follower.files() == {"a.py"}


async def test_quick_rewrites_of_one_size_and_time_are_all_seen(anywhere, place):
    names = ["a.py", "back\\slash it's.py"]
    anywhere.write(dict.fromkeys(names, "x"))
    follower = await following(place)
    for number in range(6):
        for name in names:
            anywhere.write({name: str(number)})
            os.utime(anywhere.root / name, (1, 1))
        assert await follower.look() == (dict.fromkeys(names, CHANGED), False)


async def test_a_link_changes_with_its_file(anywhere, place):
    anywhere.write({"real.py": "1"})
    (anywhere.root / "link.py").symlink_to("real.py")
    (anywhere.root / "loop").symlink_to(".")
    follower = await following(place)
    anywhere.write({"real.py": "2"})
    changes, _ = await follower.look()
    assert changes["link.py"] == changes["real.py"] == CHANGED


async def test_caches_and_libraries_are_left_out(anywhere, place):
    follower = await following(place)
    noise = [".git/HEAD", "src/__pycache__/a.pyc", "target/CACHEDIR.TAG", "target/debug/x"]
    noise += ["node_modules/a/index.js", "env/pyvenv.cfg", "env/bin/tool", "env/lib/p/q.py"]
    anywhere.write({"src/a.py": "", **dict.fromkeys(noise, "")})
    await follower.look()
    assert follower.files() == {"src/a.py"}
    anywhere.write(dict.fromkeys([*noise, "node_modules/.cache/x"], "again"))
    assert await follower.look() == ({}, False)
    anywhere.write({"target/CACHEDIR.TAG": None})
    assert (await follower.look())[0] == {"target/debug/x": CREATED}


async def test_installing_or_removing_a_package_is_noticed(anywhere, place):
    site = ".venv/lib/python3.11/site-packages"
    anywhere.write({".venv/pyvenv.cfg": "", ".venv/CACHEDIR.TAG": "", f"{site}/old.py": ""})
    anywhere.write({"node_modules/@types/old/index.d.ts": ""})
    follower = await following(place)
    for package in (f"{site}/new", "node_modules/new", "node_modules/@types/new"):
        anywhere.write({f"{package}/file": ""})
        assert await follower.look() == ({}, True)
        shutil.rmtree(anywhere.root / package)
        assert await follower.look() == ({}, True)
        assert await follower.look() == ({}, False)


async def test_packages_behind_a_linked_library_are_noticed(anywhere, place):
    anywhere.write({".cache/node_modules/old/a": "", ".cache/env/pyvenv.cfg": ""})
    anywhere.write({".cache/env/lib/python3/site-packages/old.py": ""})
    (anywhere.root / "node_modules").symlink_to(".cache/node_modules")
    (anywhere.root / ".venv").symlink_to(".cache/env")
    follower = await following(place)
    for package in ("node_modules/new", "env/lib/python3/site-packages/new"):
        assert await follower.look() == ({}, False)
        anywhere.write({f".cache/{package}/a": ""})
        assert await follower.look() == ({}, True)


async def test_a_project_that_is_its_own_virtualenv_is_still_followed(anywhere, place):
    follower = await following(place)
    anywhere.write({"pyvenv.cfg": "", "CACHEDIR.TAG": "", "src/a.py": "1"})
    await follower.look()
    anywhere.write({"src/a.py": "22", "lib/python3/site-packages/new.py": ""})
    assert await follower.look() == ({"src/a.py": CHANGED}, True)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans()), max_size=12))
def test_each_cursor_gets_the_net_change_or_none(steps):
    with mock.patch("lspgate.api.journal._HISTORY", 5):
        journal, versions = Journal("/", "a"), {"a": -1}
        earlier = {0: dict(versions)}
        for number, (path, exists) in enumerate(steps):
            journal.record(path, exists=exists)
            versions.pop(path, None)
            versions |= {path: number} if exists else {}
            earlier[journal.cursor] = dict(versions)
    kinds = {(0, 1): Change.CREATED, (1, 1): Change.CHANGED, (1, 0): Change.DELETED}
    for cursor, then in earlier.items():
        changed = (path for path in "abc" if then.get(path) != versions.get(path))
        net = {path: kinds[path in then, path in versions] for path in changed}
        assert journal.since(cursor) in ([net] if journal.cursor - cursor <= 5 else [net, None])


def test_saving_one_file_again_and_again_pushes_nothing_out():
    journal = Journal("/", "ab")
    for path in "a" + "b" * 60_000:
        journal.record(path)
    assert journal.since(0) == {"a": Change.CHANGED, "b": Change.CHANGED}
