"""The pages that `lspgate --help` prints, and the guess at what a mistyped word meant."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

_WIDTH = 100
_TITLE = "lspgate: a language server's answers for coding agents, true to the bytes on disk."
_FIRST_STEPS = {
    "lspgate setup": "connect the agents that you use",
    "lspgate check": "find the errors in the files that you changed",
    "lspgate hover cart.py Cart.total": "ask about a name",
}
_MORE = "`lspgate COMMAND --help` explains a command."
_ALL = "`lspgate --help --all` lists them all."
_EXITS = (
    "Exit codes: 0 clean or ok, 1 errors found, 2 unknown, 3 refused, 64 a mistake in the command."
)


def overview(groups: Mapping[str, Mapping[str, str]], flags: Mapping[str, str], whole: bool) -> str:
    """`groups` holds each heading's commands with their summaries."""
    tables = {**groups, "Global flags, before or after the command": flags}
    parts = [f"{heading}:\n{rows(table)}" for heading, table in tables.items() if table]
    last = f"{_MORE}\n{_EXITS}" if whole else f"{_MORE} {_ALL}\n{_EXITS}"
    return "\n\n".join([_TITLE, rows(_FIRST_STEPS), *parts, last])


def rows(table: Mapping[str, str]) -> str:
    margin = max(map(len, table)) + 4
    return "\n".join(
        textwrap.fill(
            text or "-",
            _WIDTH,
            initial_indent=f"  {name}".ljust(margin),
            subsequent_indent=" " * margin,
            break_on_hyphens=False,
        )
        for name, text in table.items()
    )


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """The known word that `typed` most likely is, if any is near."""
    # Leading dashes would make all flags look alike.
    bare = {word.lstrip("-"): word for word in known}
    typed = typed.lstrip("-").lower()
    begun = [word for word in bare if len(typed) > 2 and word.startswith(typed)]
    close = begun if len(begun) == 1 else get_close_matches(typed, bare, n=1, cutoff=0.66)
    return bare[close[0]] if close else None


def nearest_commands(typed: list[str], commands: Iterable[str]) -> list[str]:
    """What the words that name no command may have meant."""
    verbs: dict[str, list[str]] = {}
    for noun, _, verb in (words.partition(" ") for words in commands):
        verbs.setdefault(noun, []).append(verb)
    first, second = (*typed, "")[:2]

    def with_verb(verb: str | None) -> list[str]:
        return [f"{noun} {verb}" for noun in sorted(verbs) if verb and verb in verbs[noun]]

    if first not in verbs and with_verb(first):  # The noun was left out, or came second.
        return [f"{second} {first}"] if first in verbs.get(second, ()) else with_verb(first)
    if near := nearest(first, verbs):
        return [f"{near} {nearest(second, verbs[near]) or ''}".strip()]
    return with_verb(nearest(first, (verb for group in verbs.values() for verb in group)))


def did_you_mean(guesses: Sequence[str]) -> str:
    """Nothing where there are too many guesses to be of help."""
    quoted = " or ".join(f"`{guess}`" for guess in guesses)
    return f" Did you mean {quoted}?" if 0 < len(guesses) <= 3 else ""
