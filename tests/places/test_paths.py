"""Path rules, for each system's spelling."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lspgate_paths import POSIX, WINDOWS, deepest_root, folders_up, nearest_root

name = st.text("abAB .%#?+@&'é日😀İ", min_size=1, max_size=4).filter(lambda text: text.strip(". "))
names = st.lists(name, max_size=4)
systems = st.sampled_from([(POSIX, "/"), (WINDOWS, "C:\\"), (WINDOWS, "\\\\server\\a share\\")])


@given(systems, names)
def test_a_uri_leads_back_to_its_path(system, parts):
    rules, top = system
    path = rules.join(top, *parts)
    uri = rules.to_uri(path)
    assert uri.isascii()
    assert not set(uri) & set(" #?\\")
    assert rules.from_uri(uri) == path == rules.join(path)
    assert rules.is_absolute(path)


@given(systems, names, names)
def test_containment_goes_by_whole_names(system, one, other):
    rules, top = system
    folder, path = rules.join(top, *one), rules.join(top, *other)
    expected = list(map(rules.fold, other[: len(one)])) == list(map(rules.fold, one))
    assert rules.contains(folder, path) == expected


@given(systems, names, names)
def test_a_relative_path_leads_back(system, above, below):
    rules, top = system
    folder = rules.join(top, *above)
    path = rules.join(folder, *below)
    assert rules.relative(path, folder) == ("/".join(below) or ".")
    assert rules.join(folder, rules.relative(path, folder)) == path
    assert rules.join(path, *[".."] * 9) == top


@given(systems, names, names, st.sets(st.integers(0, 8)))
def test_the_root_is_the_nearest_marker_inside_the_boundary(system, above, below, depths):
    rules, top = system
    parts = [*above, *below]
    folders = [rules.join(top, *parts[:depth]) for depth in range(len(parts) + 1)]
    file, boundary = rules.join(folders[-1], "file"), folders[len(above)]
    marked = [folder for depth, folder in enumerate(folders) if depth in depths]
    expected = folders[max([len(above), *(depth for depth in depths if depth <= len(parts))])]
    assert nearest_root(rules, file, boundary, marked.__contains__) == expected
    assert nearest_root(rules, file, None, marked.__contains__) == folders[-1]
    assert folders_up(rules, file) == folders[::-1]
    assert deepest_root(rules, file, marked) == (marked[-1] if marked else None)


@pytest.mark.parametrize(
    ("rules", "uri", "path"),
    [
        (POSIX, "file:///a/%40types/b+c", "/a/@types/b+c"),
        (POSIX, "file://localhost/a", "/a"),
        (POSIX, "file:/a/../b", "/b"),
        (POSIX, "file:///caf%E9", "/caf\udce9"),
        (POSIX, "file://other/a", None),
        (POSIX, "untitled:1", None),
        (WINDOWS, "file:///c%3A/Work/a.py", "C:\\Work\\a.py"),
        (WINDOWS, "file://c:/a", "C:\\a"),
        (WINDOWS, "file://server/share/a", "\\\\server\\share\\a"),
        (WINDOWS, "file:////server/share/a", "\\\\server\\share\\a"),
        (WINDOWS, "file://///server/share/a", "\\\\server\\share\\a"),
        (WINDOWS, "file:///no/drive", None),
        (WINDOWS, "file://", None),
        (WINDOWS, "file:/:", None),
        (POSIX, "file:///a%00b", None),
        (POSIX, "file:///a\ud800", None),
    ],
)
def test_uris_as_servers_spell_them(rules, uri, path):
    assert rules.from_uri(uri) == path


def test_windows_spellings_become_one():
    assert WINDOWS.join("C:\\a", "d:/b/./c") == "D:\\b\\c"
    assert WINDOWS.join("\\\\?\\c:\\a") == "C:\\a"
    assert WINDOWS.join("\\\\?\\UNC\\server\\share\\a") == "\\\\server\\share\\a"
    assert not WINDOWS.is_absolute("C:a")
    assert not WINDOWS.is_absolute("\\a")
