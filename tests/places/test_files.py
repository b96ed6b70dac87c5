"""Reading and writing, which every place does alike."""

import os
import random
import stat

import pytest

from lspgate.api import Failure
from lspgate.remote.files import PAGE_BYTES

LIMIT = 2**20
AWKWARD = [
    *("it's.py", 'say "hi".py', "$(touch owned).py", "`touch owned`.py", "two  spaces.py"),
    *(
        "-rf.py",
        "back\\slash.py",
        "*.py",
        "a;touch owned",
        "%s%n.py",
        "naïve 日本.py",
        "line\nbreak",
    ),
    os.fsdecode(b"latin-\xe9.py"),
]


async def failure(work):
    with pytest.raises(Failure) as caught:
        await work
    return caught.value


async def test_every_byte_survives_a_read_and_a_write(anywhere, place):
    for size in (0, 1, 20_000):
        data = random.Random(size).randbytes(size)
        await place.write(f"{place.root}/new/deep/blob", data)
        assert (anywhere.root / "new/deep/blob").read_bytes() == data
    for size in (0, 1, PAGE_BYTES, PAGE_BYTES + 1, 512 * 1024, 512 * 1024 + 3):
        data = random.Random(size).randbytes(size)
        anywhere.write({"blob": data})
        assert await place.read(f"{place.root}/blob", LIMIT) == data


async def test_awkward_names_stay_text(anywhere, place):
    for name in AWKWARD:
        path = f"{place.root}/{name}/{name}"
        await place.write(path, os.fsencode(name))
        assert (anywhere.root / name / name).read_bytes() == os.fsencode(name)
        assert await place.admit(path) == path
        assert await place.read(path, LIMIT) == os.fsencode(name)
        assert await place.kinds([path]) == ["file"]
        done = await place.run(["cat", "--", name], f"{place.root}/{name}")
        assert done.stdout == os.fsencode(name)
        if "\n" not in name:
            assert await place.which([name], [f"{place.root}/{name}"]) == {name: path}
            assert path in (await place.journal(place.root)).files
            assert path in (await place.journal(f"{place.root}/{name}")).files
        await place.move(path, moved := f"{place.root}/{name}/{name}.d/{name}")
        assert not await place.remove_folder(f"{path}.d")
        assert "it exists" in (await failure(place.move(moved, f"{path}.d"))).message
        await place.write(moved, None)
        assert await place.remove_folder(f"{path}.d")
    assert sorted(path.name for path in anywhere.root.rglob("*")) == sorted(AWKWARD)
    assert not (anywhere.home / "owned").exists()


async def test_a_file_that_cannot_be_read_names_the_cause(anywhere, place):
    anywhere.write({"folder/big": b"x" * 101})
    os.mkfifo(anywhere.root / "pipe")
    (anywhere.root / "dangling").symlink_to("nowhere")
    for name, cause in {
        "missing": "does not exist",
        "dangling": "does not exist",
        "folder/big/below": "does not exist",
        "folder": "is a folder",
        "pipe": "not a regular file",
        "folder/big": "101 bytes, over the limit of 100",
    }.items():
        error = await failure(place.read(f"{place.root}/{name}", 100))
        assert (error.reason, cause in error.message) == ("unreadable", True), error.message


async def test_every_place_reads_up_to_the_limit_that_it_is_given(anywhere, place):
    data = random.Random(1).randbytes(LIMIT)
    anywhere.write({"big": data})
    assert await place.read(f"{place.root}/big", 2**40) == data
    refusal = (await failure(place.read(f"{place.root}/big", LIMIT - 1))).message
    assert "limit of 1,048,575. Raise `max_file_bytes`" in refusal


async def test_a_write_keeps_the_mode_and_respects_a_read_only_file(anywhere, place):
    anywhere.write({"run.sh": "old", "locked": "old", "folder/a": ""})
    (anywhere.root / "run.sh").chmod(0o751)
    (anywhere.root / "locked").chmod(0o444)
    await place.write(f"{place.root}/run.sh", b"new")
    assert stat.S_IMODE((anywhere.root / "run.sh").stat().st_mode) == 0o751
    for name, data in (("locked", b"new"), ("locked", None), ("folder", b"x"), ("run.sh/x", b"")):
        assert (await failure(place.write(f"{place.root}/{name}", data))).reason == "unwritable"
    assert (anywhere.root / "locked").read_text() == "old"
    await place.write(f"{place.root}/never-there", None)
    names = sorted(path.name for path in anywhere.root.rglob("*"))
    assert names == ["a", "folder", "locked", "run.sh"]


async def test_kinds_follow_links(anywhere, place):
    anywhere.write({"folder/a": ""})
    os.mkfifo(anywhere.root / "pipe")
    (anywhere.root / "link").symlink_to("folder")
    names = ["folder/a", "link", "pipe", "missing"]
    kinds = await place.kinds([f"{place.root}/{name}" for name in names])
    assert kinds == ["file", "folder", "other", None]
    assert await place.kinds([]) == []


async def test_a_file_has_one_true_path(anywhere, place):
    anywhere.write({"real/a.py": ""})
    (anywhere.root / "link").symlink_to("real")
    (anywhere.root / "b.py").symlink_to("real/a.py")
    await place.journal(place.root)
    for given, real in {"link/a.py": "a.py", "b.py": "a.py", "link/no/c.py": "no/c.py"}.items():
        assert await place.admit(f"{place.root}/{given}") == f"{place.root}/real/{real}"
    assert place.boundary(f"{place.root}/real/a.py") == place.root
    assert place.boundary(f"{place.root}-other/a.py") is None


async def test_a_path_or_link_that_leaves_the_workspace_is_refused(anywhere, place):
    (anywhere.root / "out.py").symlink_to("/etc/passwd")
    await place.journal(place.root)
    for path in ("/etc/passwd", f"{place.root}/out.py"):
        if place.name.startswith("computer:"):  # There the SSH user's own rights decide.
            assert await place.admit(path) == "/etc/passwd"
        else:
            assert (await failure(place.admit(path))).reason == "not-authorized"
