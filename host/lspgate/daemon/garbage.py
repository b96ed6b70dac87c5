"""Keeping the daemon's memory near to what it uses, for few pauses."""

import gc
import sys

from lspgate.system import memory

_YOUNG_OBJECTS = 20_000
"""By default, large replies are searched over and over."""
_GROWTH = 1.05


class Collector:
    """With so large a young generation, Python would hardly ever search the old one."""

    def __init__(self) -> None:
        memory.keep_heap_compact()
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
        self._least = sys.getallocatedblocks()

    def tidy(self) -> None:
        """Growth pays for each full search, so their share of the time stays small."""
        if sys.getallocatedblocks() > self._least * _GROWTH:
            gc.collect()
            self._least = sys.getallocatedblocks()
        self._least = min(self._least, sys.getallocatedblocks())
        memory.give_back()
