"""Deleting a folder of lspgate's own on a place."""

import asyncio
import shutil

from lspgate.api import Place
from lspgate_paths import WINDOWS


async def remove(place: Place, folder: str) -> bool:
    """Without following its links. True once it is gone."""
    if (await place.kinds([folder]))[0] is None:
        return True
    if place.on_host:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
    else:
        cmd = ["cmd", "/d", "/c", "rmdir", "/s", "/q"] if place.rules is WINDOWS else ["rm", "-rf"]
        await place.run([*cmd, folder], place.rules.parent(folder))
    return (await place.kinds([folder]))[0] is None
