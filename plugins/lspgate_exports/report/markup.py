"""HTML and SVG built so that text can only ever be text."""

import html
from collections.abc import Iterable
from typing import Union


class Markup(str):
    """Made by `tag`. Every other string is escaped."""


Content = Union[str, int, None, Iterable["Content"]]  # noqa: UP007 - `|` takes no forward name.


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """`name` may end in classes, as in "td.number". Attributes are spelled with underscores."""
    name, *classes = name.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    pairs = "".join(
        f' {key.replace("_", "-")}="{html.escape(_text(value))}"'
        for key, value in given.items()
        if value is not None
    )
    if name in ("meta", "link"):
        return Markup(f"<{name}{pairs}>")
    return Markup(f"<{name}{pairs}>{_render(content)}</{name}>")


def _render(content: Content) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return html.escape(content)
    if isinstance(content, int):
        return f"{content:,}"
    return "".join(map(_render, content or ()))


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.1f}".removesuffix(".0")
