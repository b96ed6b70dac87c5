"""The page that `lspgate --help` prints."""

from collections.abc import Mapping

_ASKING = ("check", "definition", "references", "hover", "outline", "symbols")

_PAGE = """\
lspgate: a language server's answers for coding agents, true to the bytes on disk.

  lspgate check                        errors in the files that git reports as changed
  lspgate references cart.py Cart.total
  lspgate hover cart.py:12:9

Ask about code:
{asking}

Connect and set up:
{alone}

Manage (`lspgate NOUN --help` explains each verb):
{nouns}

{flags}
Exit codes: 0 clean or ok, 1 errors found, 2 unknown, 3 refused, 64 a mistake in the command."""


def overview(summaries: Mapping[str, str], flags: str) -> str:
    verbs: dict[str, list[str]] = {}
    for words in summaries:
        noun, _, verb = words.partition(" ")
        if verb:
            verbs.setdefault(noun, []).append(verb)
    brief = {words: text.split(". ")[0].rstrip(".") for words, text in summaries.items()}
    alone = [words for words in sorted(brief) if " " not in words and words not in _ASKING]
    return _PAGE.format(
        asking=_rows({words: brief[words] for words in _ASKING if words in brief}),
        alone=_rows({words: brief[words] for words in alone}),
        nouns=_rows({noun: ", ".join(verbs[noun]) for noun in sorted(verbs)}),
        flags=flags,
    )


def _rows(table: Mapping[str, str]) -> str:
    return "\n".join(f"  {name:<13} {text}" for name, text in table.items())
