"""sshd's shell on a computer that is Wine. As on Windows, cmd.exe runs the client's command."""

import os
import pty
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress


def discard(descriptor):
    with suppress(OSError):
        while os.read(descriptor, 4096):
            pass


def main():
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    # Wine's services start with its first program, and would keep this channel's streams open.
    if subprocess.run(["wineserver", "--persistent"], **quiet).returncode == 0:
        subprocess.run(["wine", "cmd", "/c", "exit"], **quiet)
    # PowerShell needs a console, and Wine makes one only when a stream is a terminal.
    screen, terminal = pty.openpty()
    threading.Thread(target=discard, args=[screen], daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        errors = f"Z:{folder}/errors".replace("/", "\\")
        with open(f"{folder}/run.cmd", "w") as batch:
            batch.write(f"@{os.environ['SSH_ORIGINAL_COMMAND']} 2>{errors}\r\n")
        run = f"Z:{folder}/run.cmd".replace("/", "\\")
        code = subprocess.run(["wine", "cmd", "/c", run], stderr=terminal).returncode
        with open(f"{folder}/errors", "rb") as said:
            sys.stderr.buffer.write(said.read())
    sys.exit(code)


if __name__ == "__main__":
    main()
