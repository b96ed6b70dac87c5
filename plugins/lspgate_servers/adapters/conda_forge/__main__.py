"""Takes the request as JSON on its input. Prints its progress, and the cause of a failure."""

import asyncio
import json
import os
import sys
from pathlib import Path

from . import condarc, wheel, wrappers


def main() -> None:
    request = json.load(sys.stdin.buffer)
    cache, prefix = Path(request["cache"]), Path(request["prefix"])
    channel = condarc.apply()
    wheel.provide(cache, prefix.parent)
    from . import activation, packages

    asyncio.run(packages.install(channel, request["specs"], request["without"], prefix, cache))
    wrappers.quote(prefix)
    Path(request["answer"]).write_text(json.dumps(activation.of(prefix)))


code = 1
try:
    main()
    code = 0
except Exception as error:
    print(str(error) or repr(error), file=sys.stderr, flush=True)
os._exit(code)  # py-rattler's threads can crash an interpreter that is shutting down.
