"""Started by `lspgate.client.launch` with a listening socket and the lock that it must hold."""

import gc
import os
import sys

from lspgate.system.daemons import detach


def main() -> None:
    listener, lock, log, state = sys.argv[1:]
    detach(int(lock))  # Before the slow imports, since the caller waits for it.
    os.set_inheritable(int(listener), False)
    os.set_inheritable(int(lock), False)
    gc.set_threshold(20_000)  # By default, imports and large replies are searched over and over.
    from lspgate.daemon.server import serve

    serve(int(listener), log, state or None)


main()
