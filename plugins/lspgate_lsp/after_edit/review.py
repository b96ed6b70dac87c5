"""The background work on one edit: the edited files first, then their dependents."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from lspgate.api import Call, Failure, FileChange, Journal, Judgement, Verdict
from lspgate_lsp.after_edit.comparison import Comparison, Outcome
from lspgate_lsp.after_edit.dependents import Finder
from lspgate_lsp.after_edit.ownership import Ownership
from lspgate_lsp.catalog.records import catalog_of
from lspgate_lsp.fleet import Fleet
from lspgate_lsp.tools.reach import read_all

log = logging.getLogger(__name__)

MAX_FILES = 300
"""Of edited files, and again of dependents."""
_FILES_PER_TURN = 4
"""Few, so that a waiting call soon gets the server."""
_FIRST_BATCH, _LARGEST_BATCH = 8, 64
_MAX_ATTEMPTS = 3


@dataclass
class Edit:
    changes: Sequence[FileChange] = ()
    stored: Mapping[str, Verdict] = field(default_factory=dict)
    shared: bool = False
    """Someone else may have made some of it."""
    digests: Mapping[str, str] = field(default_factory=dict)
    """The edited files as the edit left them."""


class Review:
    def __init__(
        self,
        fleet: Fleet,
        finder: Finder,
        ownership: Ownership,
        call: Call,
        edit: Edit,
        is_editing: Callable[[], bool],
    ) -> None:
        self.edit = edit
        self.outbox: list[Outcome] = []
        self.failure: Failure | None = None
        self.waiting = [change.path for change in edit.changes if not change.deleted]
        """The files that are known to need a check, and have had none."""
        self.cut_short = len(self.waiting) > MAX_FILES
        self.finished = False
        self.seen: tuple[Journal, int] | None = None
        """How far the journal had come when the latest batch began."""
        self._fleet = fleet
        self._finder = finder
        self._ownership = ownership
        self._is_editing = is_editing
        self.task = call.conversation.start(self._run(call))

    async def _run(self, call: Call) -> None:
        try:
            self.finished = await self._review(call)
        except Failure as failure:
            self.failure, self.finished = failure, True
        except Exception as error:
            log.exception("an edit could not be reviewed")
            self.failure, self.finished = Failure("internal-error", repr(error)), True

    async def _review(self, call: Call) -> bool:
        """False when it stopped for a newer edit of the same conversation."""
        changes = self.edit.changes
        comparison = Comparison(self._fleet, changes, self.edit.stored, _FILES_PER_TURN)
        edited = self.waiting = self.waiting[:MAX_FILES]
        if not await self._check_waiting(call, comparison):
            return False
        dependents = await self._finder.find(call, changes, MAX_FILES)
        self.cut_short |= dependents.cut_short
        # Earlier findings may be fixed by now, wherever they are.
        later = dict.fromkeys([*self._ownership.trail.files, *dependents.paths])
        self.waiting = [path for path in later if path not in edited]
        if not edited and not self.waiting and changes:
            await call.host.notify("lspgate_judged", call=call, judgement=Judgement(changes))
        return await self._check_waiting(call, comparison)

    async def _check_waiting(self, call: Call, comparison: Comparison) -> bool:
        size = _FIRST_BATCH
        while self.waiting:
            outcomes = await self._check(call, comparison, self.waiting[:size])
            if outcomes is None:
                return False
            changes, shared = self.edit.changes, self.edit.shared
            owned = await self._ownership.update(call.renewed(), changes, outcomes, shared)
            verdicts = [outcome.verdict for outcome in outcomes]
            new = [found for outcome in outcomes for found in outcome.new]
            judgement = Judgement(changes, verdicts, new, owned, self.cut_short)
            await call.host.notify("lspgate_judged", call=call, judgement=judgement)
            self.outbox += outcomes
            self.waiting, size = self.waiting[size:], min(2 * size, _LARGEST_BATCH)
        return True

    async def _check(
        self, call: Call, comparison: Comparison, paths: Sequence[str]
    ) -> list[Outcome] | None:
        """The present and the base are checked one after the other, so code must hold still."""
        for _ in range(_MAX_ATTEMPTS):
            call = call.renewed()
            journal = await call.journal()
            if self.seen and has_moved(call, journal, self.seen):
                comparison.forget_bases()
            self.seen = journal, journal.cursor
            outcomes = await comparison.check(call, paths)
            if not any(outcome.new for outcome in outcomes):
                return outcomes
            if not has_moved(call, await call.renewed().journal(), self.seen):
                now = await read_all(call, list(self.edit.digests))
                if {path: file.digest for path, file in now.items()} == self.edit.digests:
                    return outcomes
                break
        return None if self._is_editing() else [outcome.in_doubt() for outcome in outcomes]


def has_moved(call: Call, journal: Journal, seen: tuple[Journal, int]) -> bool:
    """Whether a file that some server reads has changed since."""
    changes = journal.since(seen[1]) if journal is seen[0] else None
    catalog = catalog_of(call.config)
    return changes is None or any(catalog.is_code(call.place.rules.name(p)) for p in changes)


async def finish_within(review: Review, seconds: float) -> None:
    if seconds > 0:
        await asyncio.wait([review.task], timeout=seconds)
