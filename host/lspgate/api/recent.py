"""A mapping that keeps only what was used last."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Recent(Generic[K, V]):
    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[K, V] = OrderedDict()
        self._unused: set[K] = set()

    def __getitem__(self, key: K) -> V:
        self._unused.discard(key)
        self._values.move_to_end(key)
        return self._values[key]

    def __contains__(self, key: K) -> bool:
        return key in self._values

    def get(self, key: K) -> V | None:
        return self[key] if key in self._values else None

    def put(self, key: K, value: V) -> V:
        self._values[key] = value
        if len(self._values) > self._size:
            self._values.popitem(last=False)
        return self[key]

    def drop_unused(self) -> None:
        """Drop what nobody has used since the last time."""
        for key in self._unused:
            self._values.pop(key, None)
        self._unused = set(self._values)

    def latest(self) -> Iterator[tuple[K, V]]:
        return reversed(self._values.items())

    def clear(self) -> None:
        self._values.clear()
