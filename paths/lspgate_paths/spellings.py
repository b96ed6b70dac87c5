"""On macOS and Windows git may have a name in another letter case or Unicode form than the disk."""

import unicodedata
from collections.abc import Set


def respellings(names: Set[str], present: Set[str]) -> dict[str, str]:
    """For each name that is not present, the one present and unnamed that such a disk equates."""
    lacking = {_folded(name): name for name in names - present}
    twins = ((lacking.get(_folded(path)), path) for path in present - names) if lacking else ()
    return {name: path for name, path in twins if name is not None}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
