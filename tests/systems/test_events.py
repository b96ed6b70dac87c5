"""The portable watcher on each system's own events."""

import pytest

from support.machines import Wine

FOLLOW = """
import asyncio, json, os
from lspgate.place.cookies import Stream
from lspgate.place.scanner import Scanner

async def main():
    root = os.path.realpath(".")
    Stream(root).close()  # It raises unless a cookie comes back.
    scanner, seen = Scanner(root, listens=True), []
    await scanner.refresh()
    listens = scanner.stream is not None
    for name in ("src/deep/a.py", "b.py", "src/deep/a.py"):
        cursor = scanner.journal.cursor
        with open(name, "a") as file:
            file.write("#")
        await scanner.refresh()
        seen.append([os.path.basename(path) for path in scanner.journal.since(cursor)])
    scanner.close()
    print(json.dumps([listens, seen]))

asyncio.run(main())
"""


@pytest.mark.extended
def test_events_are_trusted_except_under_wine_and_no_change_is_missed(shop):
    shop.write({"src/deep/a.py": ""})
    listens, seen = shop.python(FOLLOW)
    assert (listens, seen) == (not isinstance(shop.machine, Wine), [["a.py"], ["b.py"], ["a.py"]])
