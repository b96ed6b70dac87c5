"""A stand-in for a container engine, run as a program.

`engine.py serve FOLDER` is the container's first process. `engine.py ENGINE FOLDER exec …` is the
client. As with a real engine, what it starts is not its child, and outlives it.
The client runs for every command in a container, so it imports only what is built into Python.
"""

import _socket
import marshal
import posix
import sys


def serve():
    import socket
    import subprocess
    import threading
    from contextlib import suppress

    def run(connection):
        with connection, suppress(BrokenPipeError):
            request, streams, _, _ = socket.recv_fds(connection, 2**16, 3)
            if not request:  # The client was killed.
                return
            stdio = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
            process = subprocess.Popen(
                marshal.loads(request), cwd="/", start_new_session=True, **stdio
            )
            for stream in streams:
                posix.close(stream)
            code = process.wait()
            connection.send(bytes([code if code >= 0 else 128 - code]))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("box.sock")
        listener.listen(64)
        print("ready", flush=True)
        while True:
            threading.Thread(target=run, args=[listener.accept()[0]]).start()


def client(engine, words):
    with open("calls", "a") as calls:
        print([engine, *words], file=calls)
    verb, interactive, *words = words
    assert (verb, interactive) == ("exec", "-i")
    name, *command = (word for word in words if not word.startswith("--"))
    connection = _socket.socket(_socket.AF_UNIX)
    if connection.connect_ex(f"{name}.sock"):
        sys.exit(f"Error response from daemon: container {name} is not running")
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
    rights = _socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams
    connection.sendmsg([marshal.dumps(command)], [rights])
    posix._exit((connection.recv(1) or [137])[0])


if __name__ == "__main__":
    posix.chdir(sys.argv[2])  # A socket's whole path could be too long.
    serve() if sys.argv[1] == "serve" else client(sys.argv[1], sys.argv[3:])
