"""A result's text, dressed for a terminal."""

import re

_STYLES = {
    "place": "36",
    "bad": "1;31",
    "doubt": "1;33",
    "good": "1;32",
    "info": "34",
    "faint": "2",
    "command": "1",
    "added": "32",
    "removed": "31",
}
_PARTS = re.compile(
    r"(?P<place>^[^\n:]*[^\s:]:\d+:\d+|^ *\d+:\d+(?= ))"
    r"|(?P<bad>(?<=: )error(?=:)|^refused \([\w-]+\)|\b[1-9][\d,]* errors?\b|\bBLOCKED\b)"
    r"|(?P<doubt>(?<=: )warning(?=:)|^unknown \([\w-]+\)|\b[1-9][\d,]* warnings?\b|\bUNKNOWN\b)"
    r"|(?P<good>^clean\b|\bCLEAR\b)"
    r"|(?P<info>(?<=: )info(?=:))"
    r"|(?P<faint>(?<= )\[[\w .@/-]+\]$|^note: .*|^… .*)"
    r"|(?P<command>`lspgate [^`\n]*`)"
    r"|(?P<added>^\+.*)|(?P<removed>^-.*)",
    re.MULTILINE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """File names and messages must not be able to steer the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def paint(text: str) -> str:
    return _PARTS.sub(lambda part: f"\x1b[{_STYLES[str(part.lastgroup)]}m{part[0]}\x1b[0m", text)
