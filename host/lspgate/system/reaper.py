"""A program that ends the processes of a daemon which died without a word.

The daemon writes `+PID` and `-PID` lines to its input. When that input ends, for whatever reason,
it ends every tree that is still listed or carries the daemon's mark. Most reapers never get that
far, so it starts without `site` and loads nothing until then.
"""

import sys

assert sys.platform != "win32"


def main() -> None:
    sessions: set[int] = set()
    for line in sys.stdin:
        (sessions.add if line[0] == "+" else sessions.discard)(int(line[1:]))
    import site

    site.main()
    from lspgate.system.processes import end_trees

    end_trees(sessions, sys.argv[1])


if __name__ == "__main__":
    main()
