"""Started by `lspgate.client.launch` with a listening socket and the lock that it must hold."""

import gc
import sys

from lspgate.system.daemons import detach


def main() -> None:
    listener, lock, socket, log, state = sys.argv[1:]
    detach(int(listener), int(lock))  # Before the slow imports, since the caller waits for it.
    gc.disable()  # Imports make no garbage, only objects to search.
    from lspgate.daemon.server import serve

    serve(int(listener), socket, log, state or None)


main()
