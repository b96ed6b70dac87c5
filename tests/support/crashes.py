"""A plan for three files, and a host that kills itself while it applies it."""

import asyncio
import signal
import sys

from support.repairs import edit, staged

OLD = {f"{name}.txt": "old\r\n" for name in "abc"}
EDITS = {name: [edit(0, 0, 3, "new")] for name in OLD}

DYING_HOST = """
import asyncio, os, signal, sys
from lspgate.api import Caller
from lspgate.core.folders import find_folders
from lspgate.core.kernel import Kernel
from lspgate_law.law import Law

state, root, on, plan_id, moment = sys.argv[1:]

async def main():
    kernel, caller = Kernel(find_folders(state)), Caller(None, root, root, on, env=dict(os.environ))
    place = type((await kernel.enter(caller)).place)
    write, move, record = place.write, place.move, Law.record

    async def write_and_die(self, path, data):
        await write(self, path, data)
        if path.endswith(moment):
            os.kill(os.getpid(), signal.SIGKILL)

    async def move_and_die(self, old, new):
        await move(self, old, new)
        if new.endswith(moment):
            os.kill(os.getpid(), signal.SIGKILL)

    async def record_and_die(*arguments, **options):
        await record(*arguments, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    place.write, place.move, Law.record = write_and_die, move_and_die, record_and_die
    print((await kernel.call(caller, "repair.apply", {"plan_id": plan_id})).text)

asyncio.run(main())
"""


def contents(project):
    return "".join((project.root / name).read_bytes().decode() for name in OLD).split("\r\n")[:-1]


async def crash(project, moment, plan_id=None):
    """Apply a plan in a host that dies after it wrote that file, or else after the receipt."""
    if plan_id is None:
        project.write(OLD)
        plan_id = await staged(project, EDITS)
    await project.close()
    arguments = (project.state, project.root, project.on, plan_id, moment)
    host = await asyncio.create_subprocess_exec(
        sys.executable, "-c", DYING_HOST, *arguments, env=project.env
    )
    assert await host.wait() == -signal.SIGKILL
    return plan_id


async def outcomes(project):
    await project.call("rules.list")
    entries = await (await project.kernel.enter(project.caller())).receipts.entries()
    return [each.outcome for each in entries if each.action.startswith("repair.")]
