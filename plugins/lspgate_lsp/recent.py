"""Verdicts that still hold, because nothing in their tree has changed. They serve as bases."""

from collections.abc import Hashable, Iterable
from weakref import WeakKeyDictionary

from lspgate.api import Call, Journal, Verdict

_MAX_VERDICTS = 2000


class Recent:
    def __init__(self) -> None:
        self._trees: WeakKeyDictionary[Journal, tuple[int, dict[Hashable, dict[str, Verdict]]]]
        self._trees = WeakKeyDictionary()

    def note(self, call: Call, journal: Journal, cursor: int, verdicts: Iterable[Verdict]) -> None:
        """These were worked out after the journal stood at `cursor`."""
        if cursor == journal.cursor and len(held := self._held(call, journal)) < _MAX_VERDICTS:
            held |= {verdict.path: verdict for verdict in verdicts if not verdict.gaps}

    def current(self, call: Call, journal: Journal) -> dict[str, Verdict]:
        return dict(self._held(call, journal))

    def _held(self, call: Call, journal: Journal) -> dict[str, Verdict]:
        if journal not in self._trees or self._trees[journal][0] != journal.cursor:
            self._trees[journal] = journal.cursor, {}
        view = (call.account.name, call.place.key, call.place.root, call.place.caller_venv)
        return self._trees[journal][1].setdefault((*view, call.config), {})
