"""A whole change judged at once, for the gate and for CI."""

from collections.abc import Sequence

from lspgate.api import Call, FileChange, Judgement
from lspgate_lsp.after_edit.comparison import Comparison
from lspgate_lsp.after_edit.dependents import Finder
from lspgate_lsp.after_edit.history import changes_since
from lspgate_lsp.fleet import Fleet

_MAX_DEPENDENTS = 3000


class ChangeJudge:
    """Implements `lspgate.api.Judge`."""

    def __init__(self, fleet: Fleet, finder: Finder) -> None:
        self._fleet = fleet
        self._finder = finder

    async def changes(self, call: Call, base: str = "HEAD") -> list[FileChange] | None:
        return await changes_since(call, base)

    async def judge(self, call: Call, changes: Sequence[FileChange]) -> Judgement:
        dependents = await self._finder.find(call, changes, _MAX_DEPENDENTS, thorough=True)
        paths = [change.path for change in changes if not change.deleted]
        outcomes = await Comparison(self._fleet, changes).check(call, [*paths, *dependents.paths])
        return Judgement(
            changes,
            [outcome.verdict for outcome in outcomes],
            [found for outcome in outcomes for found in outcome.new],
            cut_short=dependents.cut_short,
        )
