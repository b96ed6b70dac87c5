"""Running a test's project in each kind of place.

    @pytest.mark.parametrize("kind", PLACES)
    async def test_something(project, kind):
        async with placed(project, kind):
            await project.call("LspDiagnostics", file_path="a.py")

Every place shows `project.root`, so `project.write` changes its files, and it finds the programs
of the groups that `project.use` named before `placed`.
"""

from contextlib import asynccontextmanager

from support.container import Container
from support.sshd import Sshd

PLACES = ["host", "sandbox", "computer"]
EVERY_PLACE = [*PLACES, "container"]


@asynccontextmanager
async def placed(project, kind):
    """Set `project.on` to a place of this kind. Yields its `Sshd` or `Container`, if it has one."""
    if kind in ("host", "sandbox"):
        project.on = kind
        yield None
        return
    folder, path = project.root.with_name(kind), project.env["PATH"]
    if kind == "computer":
        machine = await Sshd(folder, path).start()
        on, adding = "computer:box", machine.pair(project)
    else:
        machine = Container(folder, project.root, path).start()
        on, adding = "sandbox:box", machine.attach(project)
    try:
        added = await adding
        assert added.status == "ok", added.text
        project.on = on
        yield machine
    finally:
        await project.close()
        machine.stop()


async def enter(project, **fields):
    """The `Place` that a call with these `Caller` fields would get."""
    return (await project.kernel.enter(project.caller(**fields))).place
