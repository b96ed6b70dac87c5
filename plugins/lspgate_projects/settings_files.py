"""The files in which projects configure their tools, as tables."""

import re
import tomllib
from typing import Any

from lspgate.api import Failure, Place

MAX_BYTES = 2**19
_YAML_SCALAR = re.compile(r"""^(\w+):[ \t]+["']?([^"'#\r\n]+)""", re.MULTILINE)


async def read_text(place: Place, path: str, limit: int = MAX_BYTES) -> str | None:
    """None for a file that is missing, too large or not readable."""
    try:
        return (await place.read(path, limit)).decode("utf-8-sig", errors="replace")
    except Failure as failure:
        if failure.reason != "unreadable":
            raise
        return None


def parse(name: str, text: str) -> dict[str, Any] | None:
    """None for a broken file, of which its own tool will say what is wrong.

    Of YAML only the plain values at the top are read, and of setup.cfg the sections' names.
    Any other file's text has the key `text`.
    """
    if name.endswith((".json", ".jsonc", ".toml")):
        try:
            return table_in(name, text)
        except (ValueError, RecursionError):
            return None
    if name.endswith((".yml", ".yaml")):
        return {key: value.strip() for key, value in _YAML_SCALAR.findall(text)}
    if name.endswith("setup.cfg"):
        return {section: {} for section in re.findall(r"(?:^|[\r\n])\[(.+?)\]", text)}
    return {"text": text.strip()}


def table_in(name: str, text: str) -> dict[str, Any]:
    """Of TOML, or else of JSON with comments. Raises `ValueError` or `RecursionError`."""
    if name.endswith(".toml"):
        return tomllib.loads(text)
    import pyjson5

    try:
        document = pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        if isinstance(error, pyjson5.Json5EOF) and "{" not in text:
            return {}  # TypeScript takes a file with nothing but comments.
        raise ValueError(error.message) from None
    if not isinstance(document, dict):
        raise ValueError("it holds no object")
    return document
