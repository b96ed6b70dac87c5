"""Knowing that all earlier events have arrived: make a folder, and wait for its own event."""

import os
import secrets
import tempfile
import threading

from lspgate.tree.listing import identity

COOKIE = ".lspgate-cookie-"
"""How a cookie's name begins. It is an empty folder, which git would never add."""
_COOKIE_SECONDS = 0.25
_BURST_PATHS = 200
"""Under load FSEvents lets a cookie overtake earlier events. Either of these shows load."""
_FIRST_COOKIES = 8


class Stream:
    """One tree's events. Starting it blocks, and raises `OSError` if no cookie comes back."""

    def __init__(self, root: str) -> None:
        from lspgate.system.tree_events import TreeEvents

        self.identity = identity(root)
        self.proved_at = 0
        """When the last cookie that came back was written, by the file system's clock."""
        self.silences = 0
        """How many cookies have not come back since."""
        self._root = root
        self._arrival, self._awaited = threading.Condition(), threading.Event()
        self._cookie: str | None = None
        self._paths: set[str] = set()
        self._is_lost = False
        self._events = TreeEvents(root, self._hear, self._awaited)
        for _ in range(_FIRST_COOKIES):
            self.take()
            if not self.silences:
                return
        self.close()
        raise OSError(f"no events come from {root}")

    def take(self) -> tuple[set[str], bool]:
        """The paths named since the last time, and whether they are proved to be all. Blocks."""
        # In .git, as Watchman has it, a cookie is out of sight of other watchers.
        folder = os.path.join(self._root, ".git")
        if not os.path.isdir(folder) or os.path.realpath(folder) != folder:
            folder = self._root
        with self._arrival:
            self._cookie = f"{COOKIE}{secrets.token_hex(6)}"
            self._awaited.set()
            try:
                os.mkdir(cookie := os.path.join(folder, self._cookie))
                written = os.stat(cookie).st_ctime_ns
                os.rmdir(cookie)
                is_back = self._arrival.wait_for(lambda: self._cookie is None, _COOKIE_SECONDS)
            except OSError:
                is_back = False
            self._awaited.clear()
            self.proved_at, self.silences = (written, 0) if is_back else (0, self.silences + 1)
            paths, is_lost, self._paths, self._is_lost = self._paths, self._is_lost, set(), False
        return paths, is_back and not is_lost

    def close(self) -> None:
        self._events.close()

    def _hear(self, path: str | None) -> None:
        name = os.path.basename(path or "")
        with self._arrival:
            if name == self._cookie:
                self._cookie = None
                self._arrival.notify()
            elif path is None or len(self._paths) >= _BURST_PATHS:
                self._is_lost = True
            elif not name.startswith(COOKIE):
                self._paths.add(path)


def check_depth() -> None:
    """Raise `OSError` where a cookie would prove nothing of the folders below it, as under Wine."""
    with tempfile.TemporaryDirectory(prefix="lspgate-", ignore_cleanup_errors=True) as top:
        root = os.path.realpath(top)
        deep = os.path.join(root, "a", "b", "c")
        os.makedirs(os.path.dirname(deep))
        stream = Stream(root)
        try:
            open(deep, "x").close()
            if deep not in stream.take()[0]:
                raise OSError("no events come from subfolders")
        finally:
            stream.close()
