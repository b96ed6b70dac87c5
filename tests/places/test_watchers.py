"""The portable watcher and the one on the far side: when they trust events, and when they scan."""

import asyncio
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from lspgate.api import Change
from lspgate.place import cookies, trees
from lspgate.place.scanner import Scanner
from lspgate.tree import guest, listing
from lspgate.tree.listing import Listing
from support.events import intercepted, is_probe
from support.places import enter
from support.project import until
from support.sshd import Network
from support.toolchain import CHECKOUT


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(cookies, "_COOKIE_SECONDS", 60)  # A busy machine is not under test.
    for name in ("src/a.py", "src/b.py", "other/c.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1")
    return tmp_path


@pytest.fixture
async def scanner(root):
    made = Scanner(str(root), listens=True)
    yield made
    made.close()


@pytest.fixture
def looked(monkeypatch):
    """The names of the entries that any listing of this process examines."""
    names, read = [], Listing._read

    def noting(self, path, name, zone):
        names.append(name)
        return read(self, path, name, zone)

    monkeypatch.setattr(Listing, "_read", noting)
    return names


async def news(scanner):
    cursor = scanner.journal.cursor
    await scanner.refresh()
    return {Path(path).name for path in scanner.journal.since(cursor)}


@pytest.mark.parametrize("has_git", [False, True])
async def test_only_what_events_name_is_looked_at(root, scanner, looked, has_git):
    if has_git:
        (root / ".git").mkdir()
    await scanner.refresh()
    looked.clear()
    (root / "src/a.py").write_text("2")
    assert (await news(scanner), looked) == ({"a.py"}, ["a.py"])
    assert not list(root.rglob(".lspgate*"))


async def test_a_system_that_is_deaf_to_subfolders_is_found_out(root, scanner):
    def as_wine(top, path, deliver):
        return os.path.dirname(path) == top and deliver(path)

    with intercepted(as_wine):
        await scanner.refresh()
        (root / "src/a.py").write_text("2")
        assert (await news(scanner), scanner.stream) == ({"a.py"}, None)


async def test_a_cookie_that_stays_away_means_a_scan_and_three_a_rest(root, scanner, monkeypatch):
    deaf = threading.Event()
    with intercepted(lambda _, path, deliver: deaf.is_set() or deliver(path)):
        await scanner.refresh()
        deaf.set()
        monkeypatch.setattr(cookies, "_COOKIE_SECONDS", 0.001)
        for number in range(3):
            assert scanner.stream
            (root / "src/a.py").write_text(f"{number} more")
            assert await news(scanner) == {"a.py"}
        assert scanner.stream is None


def withholding(name, held):
    def handle(top, path, deliver):
        if not is_probe(top) and path and path.endswith(name):
            held.append(lambda: deliver(path))
        else:
            deliver(path)

    return intercepted(handle)


async def test_after_a_burst_no_cookie_is_believed(root, scanner):
    with withholding("c.py", []):
        await scanner.refresh()
        for number in range(201):
            (root / f"src/{number}.txt").touch()
        (root / "other/c.py").write_text("2")
        assert "c.py" in await news(scanner)
        assert scanner.stream


async def test_an_event_behind_its_cookie_ends_the_trust(root, scanner):
    held = []
    with withholding(("a.py", "c.py"), held):
        await scanner.refresh()
        (root / "src/a.py").write_text("22")
        (root / "other/c.py").write_text("22")
        while scanner.stream.proved_at <= (root / "src/a.py").stat().st_ctime_ns:
            await scanner.refresh()
        held[0]()
        assert (await news(scanner), scanner.stream) == ({"a.py", "c.py"}, None)


@pytest.mark.parametrize("is_lost", [False, True])
async def test_a_pause_brings_an_audit_which_finds_silent_losses(root, monkeypatch, is_lost):
    monkeypatch.setattr(trees, "_AUDIT_SECONDS", 0)
    monkeypatch.setattr(trees, "_PAUSE_SECONDS", 0)
    all_trees = trees.Trees(lambda: "portable")
    with withholding("new.py" if is_lost else "nothing", []):
        journal = await all_trees.journal(str(root))
        (root / "src/new.py").touch()
        all_trees.sweep(600)
        tree = all_trees._trees[str(root)]
        await tree.auditing
        assert (f"{root}/src/new.py" in journal.files, not tree.tracker.stream) == (True, is_lost)
        all_trees.close()


async def test_a_replaced_root_gets_a_new_stream(root):
    scanner = Scanner(str(root / "src"), listens=True)
    await scanner.refresh()
    (root / "src").rename(root / "old")
    (root / "other").rename(root / "src")
    assert await news(scanner) == {"a.py", "b.py", "c.py"}
    (root / "src/c.py").write_text("2")
    assert (await news(scanner), bool(scanner.stream)) == ({"c.py"}, True)
    scanner.close()


FSEVENTS = """
import sys, threading, types
import watchdog.observers.api

class Stream:  # Stands in for watchdog's C module, with a file's event and then each flag of loss.
    def __init__(self, paths, latency): pass
    def run(self, callback, started):
        flags = [0x11100, 1, 2, 4, 8, 0x20, 0x40, 0x80]
        callback(["/top/a.py"] * 8, [1] * 8, flags, range(8))
        started()

sys.modules["_watchdog_fsevents"] = types.SimpleNamespace(Stream=Stream)
from lspgate.system.tree_events import TreeEvents
sys.platform = "darwin"
TreeEvents("/top", print, threading.Event())
"""


def test_every_flag_of_loss_from_fsevents_is_passed_on():
    printed = subprocess.check_output([sys.executable, "-c", FSEVENTS], text=True)
    assert printed.split() == ["/top/a.py", *["None"] * 7]


def test_an_event_may_spell_a_name_in_another_way(root, monkeypatch):
    """As with a short name on Windows, or another letter case."""
    seen = Listing(str(root), lambda _: True)
    seen.update()
    (root / "src/b.py").unlink()
    assert seen.update([f"{root}/src/B~1.PY"]).files == {f"{root}/src/b.py": False}
    (root / "src/a.py").write_text("22")
    monkeypatch.setattr(os.path, "lexists", lambda path: path == f"{root}/SRC")
    assert seen.update([f"{root}/SRC/A.PY"]).files == {f"{root}/src/a.py": True}


def test_a_rewrite_that_no_signature_shows_is_seen(root, monkeypatch):
    """By its hash while the file is young, and later because an event names it."""
    monkeypatch.setattr(listing, "signature", lambda s: listing.Signature(1, 1, then, s.st_ino))
    then, path = (root / "src/a.py").stat().st_ctime_ns, f"{root}/src/a.py"
    monkeypatch.setattr(listing, "_COARSEST_CLOCK_NS", 10**12)
    seen = Listing(str(root), lambda _: True)
    seen.update()
    Path(path).write_text("2")
    monkeypatch.setattr(listing, "_COARSEST_CLOCK_NS", 0)
    assert seen.update(doubted=[str(root)]).files == {path: True}
    assert seen.update([path]).files == {path: True}


def test_a_write_through_a_hard_link_is_seen(root):
    watched = guest.Watched(str(root / "src"))
    watched.scan()
    os.link(root / "src/a.py", root / "src/twin.py")
    os.link(root / "other/c.py", root / "src/c.py")
    watched.scan()
    for name in ("src/twin.py", "other/c.py"):
        (root / name).write_text("2")
    assert far_news(watched) == {"a.py", "twin.py", "c.py"}
    watched.close()


def far_news(watched):
    return {Path(path).name for path in watched.scan()["difference"]["files"]}


@pytest.mark.parametrize("is_local", [True, False])
def test_the_far_side_trusts_only_its_own_disks(root, looked, monkeypatch, is_local):
    if not is_local:
        monkeypatch.setattr(guest, "_LOCAL_FILE_SYSTEMS", set())
    watched = guest.Watched(str(root))
    watched.scan()
    looked.clear()
    (root / "src/a.py").write_text("2")
    assert (far_news(watched), "c.py" in looked) == ({"a.py"}, not is_local)
    watched.close()


def test_the_far_side_scans_after_an_overflow_and_drops_old_watches(root):
    watched = guest.Watched(str(root))
    watched.scan()
    events = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(events + 1):
        os.utime(root / "src" / ("a.py", "b.py")[number % 2])
    (root / "late.py").touch()
    shutil.move(root / "other", root / ".git")
    assert far_news(watched) == {"a.py", "b.py", "c.py", "late.py"}
    assert Path(f"/proc/self/fdinfo/{watched._inotify}").read_text().count("inotify wd:") == 2
    watched.close()


def watchers(sshd):
    found = []
    for process in sshd.processes():
        try:
            found += [process] if "-ISB" in process.cmdline() else []
        except psutil.Error:
            continue
    return found


async def is_followed(project, name):
    place = await enter(project)
    journal = await place.journal(place.root)
    cursor = journal.cursor
    project.write({name: ""})
    assert await place.journal(place.root) is journal
    return journal.since(cursor) == {f"{place.root}/{name}": Change.CREATED}


async def test_the_watcher_is_back_after_a_cut_or_a_kill_and_at_last_scans_do(project, sshd):
    network = Network(sshd.port)
    await sshd.pair(project, port=network.port)
    assert await is_followed(project, "first")
    place = await enter(project)
    network.cut()
    await asyncio.wait([place._link.watchdog.lost])
    await until(lambda: not watchers(sshd))
    for number in range(3):
        assert await is_followed(project, f"{number}")
        [watcher] = watchers(sshd)
        watcher.kill()
    assert (await is_followed(project, "last"), watchers(sshd)) == (True, [])
    network.stop()


@pytest.mark.parametrize("python", [None, "echo 'too old' >&2; exit 1"])
async def test_a_container_without_a_usable_python_is_scanned(project, container, python):
    container.stop()
    container.path = str(container.tools)
    if python:
        (container.tools / "python3").write_text(f"#!/bin/sh\n{python}\n")
        (container.tools / "python3").chmod(0o755)
    container.start()
    assert await is_followed(project, "a.py")


@pytest.mark.extended
@pytest.mark.parametrize(
    "flags", ["--watch portable", "--watch portable --bad-events", "--on container"]
)
def test_the_differential_test_agrees(flags):
    argv = [sys.executable, "-m", "benchmarks.differential", "--steps=25", "--shrink=0"]
    done = subprocess.run([*argv, *flags.split()], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("looks proved" in done.stdout) == ("--bad-events" in flags)
