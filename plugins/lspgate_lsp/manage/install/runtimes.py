"""Which of a server's runtimes a place lacks."""

import asyncio
import re

from packaging.specifiers import SpecifierSet

from lspgate.api import Failure, Place
from lspgate_paths import folders_up
from lspgate_servers.catalog.recipes import Install, Runtime

_SECONDS = 30


async def lacking(place: Place, install: Install) -> list[str]:
    return [name for name, runtime in install.runs_on.items() if not await _fits(place, runtime)]


async def _fits(place: Place, runtime: Runtime) -> bool:
    home = (await place.variables()).get(runtime.home or "")
    found = await place.which(runtime.programs, [place.rules.join(home, "bin")] if home else [])
    if len(found) < len(runtime.programs):
        return False
    # An install serves every project, so no project's choice of version may answer.
    top = folders_up(place.rules, place.data_folder)[-1]
    try:
        async with asyncio.timeout(_SECONDS):
            done = await place.run([found[runtime.programs[0]], *runtime.ask], top)
    except TimeoutError:
        return False
    except Failure as failure:
        if failure.reason != "server-error":
            raise
        return False
    version = re.search(r"\d+(\.\d+)*", (done.stdout or done.stderr).decode(errors="replace"))
    return not done.code and version is not None and version[0] in SpecifierSet(runtime.versions)
