"""The verdict on a script that imports a component which its server cannot read."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lspgate.api import CheckerResult, Failure, SourceFile
from lspgate_servers.catalog.choice import Selection

_FROM_ANY = {"2347", "2578", "7006", "7031", "7053", "18046"}
"""What TypeScript reports where a value has lost its type, however many imports away."""


def admitting_unseen(
    parts: Sequence[CheckerResult], selection: Selection, file: SourceFile
) -> list[CheckerResult]:
    """The primary server, whose part comes first, then only stands in."""
    found = list(parts)
    for guest, why in () if selection.navigator else selection.unseen:
        endings = "|".join(map(re.escape, guest.extensions))
        naming = re.compile(rf"""\b(?:from|import|require)[\s(]*["'][^"'\n]*(?:{endings})["']""")
        lines = {file.text.count("\n", 0, each.end()) + 1 for each in naming.finditer(file.text)}
        kept = [each for each in found[0].diagnostics if each.line not in lines]
        if lines or any(each.code in _FROM_ANY for each in kept):
            found[0] = replace(found[0], diagnostics=kept, stand_in=True)
            cause = f"The types of {guest.language} components are unknown. {why.message}"
            found.append(CheckerResult(guest.id, failure=Failure(why.reason, cause, **why.data)))
    return found
