"""All checkers' findings for one text, as one list for an editor and one verdict for the gate."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from lspgate.api import Call, Diagnostic, Failure, Source, SourceFile, Verdict
from lspgate.api.editors import Child, Raw, Report, ServerSet
from lspgate.api.together import abandon

_START = {"line": 0, "character": 0}
_EXPECTED = ("unconfirmed", "not-authorized")
"""Reasons that are no sign of a fault."""


class Findings:
    """Asks every checker at once. Use it as a context, which ends what is still under way."""

    def __init__(self, call: Call, file: SourceFile, server_set: ServerSet) -> None:
        self._file = file
        self._server_set = server_set
        checkers = [child for child in server_set.children if child.id != server_set.navigator]
        self._servers = {child: asyncio.create_task(child.check(call, file)) for child in checkers}
        sources = call.host.collect("lspgate_source")
        self._sources = [asyncio.create_task(_examine(call, file, one)) for one in sources]

    def __enter__(self) -> "Findings":
        return self

    def __exit__(self, *_: object) -> None:
        abandon([*self._servers.values(), *self._sources])

    @property
    def answered(self) -> dict[Child, Report]:
        return {child: task.result() for child, task in self._servers.items() if task.done()}

    @property
    def late(self) -> list[Child]:
        return [child for child, task in self._servers.items() if not task.done()]

    @property
    def pending(self) -> list["asyncio.Task[Report | None] | asyncio.Task[Report]"]:
        return [task for task in (*self._servers.values(), *self._sources) if not task.done()]

    def verdict(self) -> Verdict:
        """Of those that have answered."""
        blank, stand_in = self._server_set.blank, self._server_set.stand_in
        # In the order of any other check, or the gate would take it for a different verdict.
        parts = [
            *(replace(r.part, stand_in=one.id == stand_in) for one, r in self.answered.items()),
            *blank.parts,
            *(report.part for report in self._examined),
        ]
        notes = [*blank.notes, *(note for part in parts for note in part.notes)]
        return replace(blank, digest=self._file.digest, parts=parts, notes=notes)

    def items(self, earlier: Iterable[Report] = ()) -> list[Raw]:
        """Equal findings count once. A checker that did not finish shows as a finding too."""
        merged: dict[Diagnostic, Raw] = {}
        for report in (*self.answered.values(), *self._examined, *earlier):
            for found, item in zip(report.part.diagnostics, report.items, strict=True):
                merged.setdefault(found, {**item, "source": item.get("source") or found.source})
        return [*merged.values(), *map(notice, self.verdict().gaps)]

    @property
    def _examined(self) -> list[Report]:
        return list(filter(None, (task.result() for task in self._sources if task.done())))


def notice(failure: Failure) -> Raw:
    """Unknown is never clean, so an editor gets it as a diagnostic on the first line."""
    return {
        "range": {"start": _START, "end": _START},
        "severity": 3 if failure.reason in _EXPECTED else 2,
        "code": failure.reason,
        "source": "lspgate",
        "message": f"Not checked: {failure.message}",
    }


async def _examine(call: Call, file: SourceFile, source: Source) -> Report | None:
    part = await source.examine(call, file)
    return (
        Report(part, [file.lsp_diagnostic(found) for found in part.diagnostics]) if part else None
    )
