"""Started by `lspgate.client.launch` with a listening socket and the lock that it must hold."""

import os
import sys


def main() -> None:
    listener, lock, log, state = sys.argv[1:]
    # Detach before the slow imports: the caller only waits for this parent.
    if child := os.fork():
        os.write(int(lock), str(child).encode())
        os._exit(0)
    os.set_inheritable(int(listener), False)
    os.set_inheritable(int(lock), False)
    from lspgate.daemon.server import serve

    serve(int(listener), log, state or None)


main()
