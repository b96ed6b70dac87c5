"""Semantic tokens are numbered by a legend. Each server has its own, and the editor gets one."""

from lsprotocol.types import SemanticTokenModifiers, SemanticTokenTypes

from lspgate.api.editors import Raw

_TYPES = {kind.value: number for number, kind in enumerate(SemanticTokenTypes)}
_MODIFIERS = {kind.value: number for number, kind in enumerate(SemanticTokenModifiers)}
LEGEND = {"tokenTypes": list(_TYPES), "tokenModifiers": list(_MODIFIERS)}


def renumber(data: list[int], legend: Raw) -> list[int]:
    """Tokens in `LEGEND`'s numbers, without the types and modifiers that LSP does not name."""
    types = dict(enumerate(map(_TYPES.get, legend["tokenTypes"])))
    bits = [
        (1 << theirs, 1 << _MODIFIERS[name])
        for theirs, name in enumerate(legend["tokenModifiers"])
        if name in _MODIFIERS
    ]
    tokens: list[int] = []
    down = along = 0  # From the last token that was kept.
    for at in range(0, len(data) - 4, 5):
        lines, columns, length, kind, modifiers = data[at : at + 5]
        down, along = down + lines, columns if lines else along + columns
        if (ours := types.get(kind)) is not None:
            tokens += down, along, length, ours, sum(new for old, new in bits if modifiers & old)
            down = along = 0
    return tokens
