"""Programs, which every place finds, runs and ends alike."""

import asyncio
import random

import pytest

from lspgate.api import Failure
from support.places import enter
from support.processes import running, unique_sleep
from support.project import until


def script(project, name, text):
    project.write({name: f"#!/bin/sh\n{text}\n"})
    (project.root / name).chmod(0o755)


async def test_stdio_keeps_every_byte(place):
    data = random.Random(1).randbytes(3 * 2**20) + b"\r\n\n~.\x04"
    done = await place.run(["sh", "-c", "cat; echo oops >&2; exit 7"], place.root, stdin=data)
    assert (done.code, done.stdout == data, done.stderr) == (7, True, b"oops\n")


async def test_arguments_and_variables_stay_text(anywhere, place):
    texts = ["", "-n", "a b", "it's", '"$(touch owned)"', "x\ny\n", "\\", "*", "é"]
    show = 'printf "%s\\0" "$@" "$VALUE" "$PWD"'
    done = await place.run(["sh", "-c", show, "sh", *texts], place.root, {"VALUE": "'$HOME\n"})
    assert done.stdout.decode().split("\0")[:-1] == [*texts, "'$HOME\n", place.root]
    assert not list(anywhere.root.iterdir())


async def test_the_callers_secrets_are_not_inherited(anywhere):
    anywhere.env["API_TOKEN"] = "hunter2"
    place = await enter(anywhere)
    printed = (await place.run(["env"], place.root)).stdout
    assert b"PATH=" in printed
    assert b"hunter2" not in printed


async def test_programs_are_sought_first_then_on_the_path_then_last(anywhere, place):
    for name in ("first/cat", "last/env", "last/only", "last/plain"):
        script(anywhere, name, f"echo {name}")
    anywhere.write({"first/plain": "not executable", "first/env/folder": ""})
    first, last = f"{place.root}/first", f"{place.root}/last"
    found = await place.which(["cat", "env", "nothing", "only", "plain", "ty"], [first], [last])
    assert found.pop("env").endswith("/bin/env")
    assert found.pop("ty").endswith("/ty")
    assert found == {"cat": f"{first}/cat", "only": f"{last}/only", "plain": f"{last}/plain"}
    assert (await place.run(["only"], place.root, path=[last])).stdout == b"last/only\n"


async def test_a_program_that_cannot_start_tells_why(anywhere, place):
    anywhere.write({"plain": ""})
    for program, folder, named in (
        (f"{place.root}/plain", place.root, "plain"),
        ("no-such-program", place.root, "no-such-program"),
        ("cat", f"{place.root}/gone", "gone"),
    ):
        try:
            done = await place.run([program], folder)
        except Failure as failure:
            assert (failure.reason, named in failure.message) == ("server-error", True)
        else:
            assert (done.code != 0, named in done.stderr.decode()) == (True, True)


async def test_closing_ends_a_stubborn_tree(place):
    nap = unique_sleep()
    stubborn = f"trap '' TERM HUP; setsid {nap} & env -i {nap} & ({nap} &); {nap}; :"
    process = await place.spawn(["sh", "-c", stubborn], place.root)
    await until(lambda: len(running(nap)) == 4)
    assert await process.close()
    assert not running(nap)
    assert await process.stdout.read() == b""
    assert await process.close()


async def test_an_exit_is_seen_while_a_child_holds_the_streams(place):
    nap = unique_sleep()
    process = await place.spawn(["sh", "-c", f"{nap} & echo bye >&2; exit 3"], place.root)
    assert await process.wait() == 3
    assert await process.close()
    assert (await process.stderr.read(), running(nap)) == (b"bye\n", [])


async def test_cancelling_a_command_ends_it(place):
    nap = unique_sleep()
    task = asyncio.create_task(place.run(nap.split(), place.root))
    await until(lambda: running(nap))
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: not running(nap))


async def test_more_programs_run_at_once_than_ssh_has_channels(place):
    processes = await asyncio.gather(*(place.spawn(["cat"], place.root) for _ in range(12)))
    for number, process in enumerate(processes):
        process.write(b"%d\n" % number)
        assert await process.stdout.readline() == b"%d\n" % number
    assert all(await asyncio.gather(*(process.close() for process in processes)))


async def test_stopping_the_host_ends_what_runs(anywhere, place):
    nap = unique_sleep()
    await place.spawn(nap.split(), place.root)
    await until(lambda: running(nap))
    await anywhere.close()
    assert not running(nap)
