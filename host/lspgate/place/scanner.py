"""Knowing what changed by looking: where the system's events point, or else at every file.

Events count as unreliable once a trial misses a subfolder's change, three cookies in a row are lost
or cannot be written, an event turns up behind its cookie, or an audit finds a change without one.
"""

import asyncio
import math
import time
from collections.abc import Callable

from lspgate.api import Journal
from lspgate.api.journal import too_many_files
from lspgate.place.cookies import Stream, check_depth
from lspgate.system.paths import HOST
from lspgate.tree.listing import Difference, Listing, TooManyFiles, identity

_REST_SECONDS = 600
_MAX_SILENCES = 3


class Scanner:
    """With `listens`, it looks at every file only when the events are not proved complete."""

    def __init__(self, root: str, listens: bool = False) -> None:
        self.journal = Journal(root)
        self.stream: Stream | None = None
        self._listing = Listing(root, self._hears)
        self._listen_at = 0 if listens else math.inf

    async def refresh(self) -> bool:
        had_stream = self.stream is not None
        await self._record(self._look)
        if had_stream and self.stream is None:  # Where one event was late, others may still be.
            await self._record(self._look)
        return True

    async def audit(self) -> None:
        """Scan, and stop listening if that finds a change of which no event tells."""
        await self.refresh()
        if stream := self.stream:
            root, unheard = self.journal.root, set(self._listing.unheard)
            scanned = await self._record(lambda: self._listing.update(doubted=[root]))
            named, is_whole = await asyncio.to_thread(stream.take)
            await self._record(lambda: self._listing.update(named, [] if is_whole else [root]))
            told = named | unheard | self._listing.unheard
            for path in scanned.files if is_whole else ():
                if not any(HOST.contains(above, path) for above in told):
                    return self._rest()
        return None

    def close(self) -> None:
        stream, self.stream = self.stream, None
        if stream:
            stream.close()

    async def _record(self, look: Callable[[], Difference]) -> Difference:
        try:
            found = await asyncio.to_thread(look)
        except TooManyFiles:
            raise too_many_files(self.journal.root) from None
        self.journal.record_difference(found)
        return found

    def _look(self) -> Difference:
        root, stream = self.journal.root, self.stream
        if stream is None or stream.identity != identity(root):
            self.close()
            if time.monotonic() >= self._listen_at:
                self._listen()
            return self._listing.update(doubted=[root])
        proved_at = stream.proved_at
        named, is_whole = stream.take()
        found = self._listing.update(named, [] if is_whole else [root])
        is_late = found.oldest is not None and found.oldest < proved_at
        if is_late or stream.silences >= _MAX_SILENCES:
            self._rest()
        return found

    def _listen(self) -> None:
        try:
            check_depth()
            self.stream = Stream(self.journal.root)
        except Exception:  # Whatever keeps the library from starting, a scan still answers.
            self._rest()

    def _rest(self) -> None:
        self.close()
        self._listen_at = time.monotonic() + _REST_SECONDS

    def _hears(self, folder: str) -> bool:
        """A stream ends at another volume."""
        ours = self.stream.identity if self.stream else None
        return ours is not None and (its := identity(folder)) is not None and its[0] == ours[0]
