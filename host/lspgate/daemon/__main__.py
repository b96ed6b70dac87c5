"""Started by `lspgate.client.launch` with a listening socket and the lock that it must hold."""

import gc
import sys

from lspgate.system.daemons import detach


def main() -> None:
    # These stay as they are: a client that ran before an upgrade starts the new daemon too.
    listener, lock, log, state = sys.argv[1:]
    detach(int(listener), int(lock))  # Before the slow imports, since the caller waits for it.
    gc.disable()  # Imports make no garbage, only objects to search.
    from lspgate.daemon.server import serve

    serve(int(listener), f"{log.removesuffix('.log')}.sock", log, state or None)


main()
