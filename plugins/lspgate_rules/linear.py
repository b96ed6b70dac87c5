"""Regular expressions that match in linear time, whatever the pattern and the text."""

from re import Pattern
from typing import cast

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False


def regex(pattern: str) -> Pattern[str]:
    """An RE2 expression with the methods of `re`'s, in which `^` and `$` match at each line."""
    try:
        return cast(Pattern[str], re2.compile(f"(?m){pattern}", _OPTIONS))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise ValueError(
            f"`regex` is not valid RE2, which has no look-around or back-references ({cause})"
        ) from error
