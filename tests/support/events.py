"""The system's real events, mistreated on their way to the portable watcher."""

import os
import queue
import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

from lspgate.place.cookies import COOKIE, Stream
from lspgate.system import tree_events


def is_cookie(path):
    return os.path.basename(path or "").startswith(COOKIE)


@contextmanager
def intercepted(handle):
    """`handle(root, path, deliver)` gets each event in turn, on a thread of the stream's own."""

    class Events(tree_events.TreeEvents):
        def __init__(self, root, listener, awaited):
            self._queue = queue.SimpleQueue()
            super().__init__(root, self._queue.put, awaited)
            threading.Thread(target=self._pass, args=(root, listener), daemon=True).start()

        def _pass(self, root, listener):
            for path in iter(self._queue.get, self):
                handle(root, path, listener)

        def close(self):
            super().close()
            self._queue.put(self)

    with patch.object(tree_events, "TreeEvents", Events):
        yield


def is_probe(root):
    return os.path.basename(root).startswith("lspgate-")


@contextmanager
def unreliable(seed, rate=0.05, pause=0.3):
    """Drop, delay and merge events, as the systems say that they may. Yields what was done.

    A system tells that it has dropped events, but a cookie may also vanish without a word.
    """
    dice, counts, take = random.Random(seed), Counter(), Stream.take
    held = {}

    def handle(root, path, deliver):
        fault = dice.choice(["dropped", "late", "merged"]) if dice.random() < 3 * rate else None
        if is_probe(root) or path in (None, root):
            fault = None
        if fault == "merged" and is_cookie(path):
            fault = None
        counts[f"events {fault or 'intact'}"] += 1
        if fault == "late":
            time.sleep(pause * dice.random() ** 4)  # Now and then for longer than a cookie waits.
        if fault == "merged":  # With later ones, or into one for its folder.
            held.setdefault(root, set()).add(dice.choice([path, os.path.dirname(path)]))
        elif fault == "dropped":
            return is_cookie(path) or deliver(None)
        else:
            for earlier in held.pop(root, ()) if is_cookie(path) else ():
                deliver(earlier)
            deliver(path)
        return None

    def counting(stream):
        paths, is_whole = take(stream)
        counts["looks proved" if is_whole else "looks that scanned"] += 1
        return paths, is_whole

    with intercepted(handle), patch.object(Stream, "take", counting):
        yield counts
