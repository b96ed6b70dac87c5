"""Settlement, cancellation and eviction, each forced to happen at the worst moment."""

import asyncio
import gc
import weakref

import pytest

from lspgate.api import hookimpl
from lspgate.place.host import HostPlace
from support.project import until
from support.scripted import PULL, check, lines, scripted


@pytest.fixture(autouse=True)
def three_projects(project):
    project.write({"a.my": "BAD\n"})
    for name in ("one", "two"):
        project.write({f"{name}/my.toml": "", f"{name}/a.my": "BAD\n"})


class Pause:
    """Holds a method of the host place until `go` is set. A deaf one outlasts a cancellation."""

    def __init__(self, monkeypatch, method, deaf=False):
        self.reached, self.go = asyncio.Event(), asyncio.Event()
        real = getattr(HostPlace, method)

        async def paused(*arguments):
            self.reached.set()
            try:
                await self.go.wait()
            except asyncio.CancelledError:
                if not deaf:
                    raise
                await self.go.wait()
            return await real(*arguments)

        monkeypatch.setattr(HostPlace, method, paused)


def end(project, id):
    return project.call("conversation.end", id=id)


@pytest.mark.parametrize("deaf", [False, True])
async def test_a_call_in_its_path_guard_builds_nothing_once_settled(project, monkeypatch, deaf):
    server, guard = scripted(project), Pause(monkeypatch, "admit", deaf)
    late = asyncio.create_task(check(project, conversation="c"))
    await guard.reached.wait()
    ending = asyncio.create_task(end(project, "c"))
    await until(lambda: not project.kernel.conversations.all())
    guard.go.set()
    assert (await ending).data["ended"] and (await late).reason == "unavailable"
    assert not project.servers() and not server.launches
    assert lines(await check(project, conversation="c")) == [1]


async def test_fences_do_not_pile_up(project):
    scripted(project)
    await check(project, conversation="first")
    ended = []
    for n in range(20):
        await check(project, conversation=f"c{n}")
        ended.append(weakref.ref(project.kernel.conversations.all()[-1]))
        await end(project, f"c{n}")
    gc.collect()
    assert not any(reference() for reference in ended)
    listed = await project.call("conversation.list")
    assert [row["id"] for row in listed.data["conversations"]] == ["first"]


async def test_a_shared_server_stays_warm_when_its_conversations_end(project):
    server = scripted(project)
    await check(project, conversation="c")
    await end(project, "c")
    assert [row["slots"] for row in project.servers()] == [0]
    assert lines(await check(project, conversation="d")) == [1] and len(server.launches) == 1


@pytest.mark.parametrize("how", ["cancel", "end", "timeout"])
async def test_giving_up_on_a_check_reaches_the_server(project, how):
    server = scripted(project)
    await check(project, "a.my")
    server.set(hold=[PULL])
    project.write({"a.my": "\nBAD\n"})
    timeout = 0.3 if how == "timeout" else None
    asking = asyncio.create_task(check(project, conversation="c", timeout=timeout))
    request = await server.until(PULL, 2)
    queued = asyncio.create_task(check(project, conversation="other"))
    if how == "cancel":
        asking.cancel()
    elif how == "end":
        await end(project, "c")
    assert (await server.until("$/cancelRequest"))["params"] == {"id": request["id"]}
    server.set(hold=[])
    assert lines(await queued) == [2] and len(server.launches) == 1
    assert asking.cancelled() if how == "cancel" else (await asking).status == "unknown"


async def test_the_caller_who_started_a_server_may_leave(project):
    server = scripted(project, hold=["initialize"])
    starter = asyncio.create_task(check(project, conversation="c"))
    await server.until("initialize")
    other = asyncio.create_task(check(project, conversation="d"))
    await end(project, "c")
    server.set(hold=[])
    assert (await starter).reason == "unavailable"
    assert lines(await other) == [1] and len(server.launches) == 1


async def test_a_server_that_is_stopped_during_its_launch_is_not_left_behind(project, monkeypatch):
    server, launch = scripted(project, stubborn=True), Pause(monkeypatch, "spawn")
    asking = asyncio.create_task(check(project))
    await launch.reached.wait()
    stopping = asyncio.create_task(project.kernel.notify("lspgate_place_ended", name="host"))
    assert (await asking).reason == "unavailable"
    assert len(project.servers()) == 1
    launch.go.set()
    await stopping
    assert not project.servers() and not server.alive


@pytest.mark.limit("max_servers")
async def test_a_busy_server_is_never_evicted(project):
    server = scripted(project, limits={"max_servers": 1, "idle_seconds": 0.01}, hold=[PULL])
    busy = asyncio.create_task(check(project, "one/a.my"))
    await server.until(PULL)
    refused = await check(project, "two/a.my", timeout=0.4)
    assert refused.reason == "unavailable" and "max_servers" in refused.text
    waiting = asyncio.create_task(check(project, "two/a.my"))
    assert server.alive == server.launches and len(server.launches) == 1
    server.set(hold=[])
    assert lines(await busy) == lines(await waiting) == [1]
    assert len(server.launches) == 2 and len(server.alive) <= 1


async def test_the_server_that_was_used_longest_ago_makes_room(project):
    scripted(project, limits={"max_servers": 2})
    for name in ("one/a.my", "two/a.my", "one/a.my", "a.my"):
        await check(project, name)
    assert {row["root"] for row in project.servers()} == {
        str(project.root),
        str(project.root / "one"),
    }


async def test_many_callers_get_through_one_seat(project):
    server = scripted(project, limits={"max_servers": 1})
    names = ["a.my", "one/a.my", "two/a.my"] * 3
    results = await asyncio.gather(*(check(project, name) for name in names))
    assert [lines(result) for result in results] == [[1]] * 9 and len(server.alive) == 1


async def test_an_idle_server_ends(project):
    server = scripted(project, limits={"idle_seconds": 0.1})
    await check(project)
    await until(lambda: not project.servers())
    assert not server.alive and lines(await check(project)) == [1]


async def test_a_change_that_needs_a_restart_waits_for_the_check_under_way(project):
    server = scripted(project, {"restart_on": ["my.toml"]}, hold=[PULL])
    first = asyncio.create_task(check(project))
    await server.until(PULL)
    project.write({"my.toml": "changed = true"})
    second = asyncio.create_task(check(project))
    server.set(hold=[])
    assert lines(await first) == lines(await second) == [1] and len(server.launches) == 2


async def test_endless_changes_restart_a_server_once_per_call(project, monkeypatch):
    server, spawn = scripted(project, {"restart_on": ["my.toml"]}), HostPlace.spawn

    async def spawn_and_change(*arguments):
        project.write({"my.toml": ""})
        return await spawn(*arguments)

    monkeypatch.setattr(HostPlace, "spawn", spawn_and_change)
    for calls in (1, 2, 3):
        assert lines(await check(project)) == [1] and len(server.launches) == calls


async def test_a_settlement_is_finished_for_a_caller_who_left(project):
    reached, go, released = asyncio.Event(), asyncio.Event(), asyncio.Event()

    class Slow:
        @hookimpl
        async def lspgate_conversation_ended(self):
            reached.set()
            await go.wait()
            released.set()

    project.plugins.append(Slow())
    await project.kernel.enter(project.caller(conversation="c"))
    ending = asyncio.create_task(end(project, "c"))
    await reached.wait()
    ending.cancel()
    await asyncio.wait([ending])
    go.set()
    await asyncio.wait_for(released.wait(), 10)


async def test_nothing_starts_after_the_host_has_closed(project, monkeypatch):
    server, guard = scripted(project), Pause(monkeypatch, "admit", deaf=True)
    late = asyncio.create_task(check(project))
    await guard.reached.wait()
    await project.kernel.close()
    guard.go.set()
    assert (await late).reason == "unavailable" and not server.launches
