"""Changing JSON where it stands, so that comments, commas and spacing stay as they were."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ast_grep_py import SgNode

from lspgate.api.syntax import parse
from lspgate_agents.adapters.layout import Leniency

Span = tuple[int, int]

_TRAILING_COMMA = re.compile(r"[^\s\[{,]\s*(,)(?=\s*[]}])")


class JsonText:
    """Raises `ValueError` for all that is neither JSON nor allowed."""

    def __init__(self, text: str, allows: Sequence[Leniency]) -> None:
        self.text, self._allows = text, allows
        self._comments = _spans(text, "comment") if "comments" in allows else []
        self._bare = self._plain = _blanked(text, self._comments)
        if "trailing commas" in allows:
            masked = _blanked(self._bare, _spans(self._bare, "string"), "_")
            self._plain = _blanked(
                self._bare, [m.span(1) for m in _TRAILING_COMMA.finditer(masked)]
            )
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def value(self) -> Any:
        source = self._plain.rstrip() or "{}"
        return json.loads(source, object_pairs_hook=_unique, parse_constant=_no_number)

    def holding(self, wanted: Any) -> str:
        """The text with the fewest changes that give it this value."""
        now = self
        if not self._plain.strip():
            comments = self.text.rstrip() + self._newline if self.text.strip() else ""
            now = JsonText(f"{comments}{{}}{self._newline}", self._allows)
        while (present := now.value()) != wanted:
            [top] = parse(now._plain, "json").children()
            now = JsonText(now._change(top, present, wanted), self._allows)
        return now.text

    def _change(self, node: SgNode, old: Any, new: Any) -> str:
        """The text after one step from `old`, which the node holds, towards `new`."""
        members = [child for child in node.children() if child.is_named()]
        if isinstance(old, dict) and isinstance(new, dict):
            for member, key in zip(members, old, strict=True):
                if key not in new:
                    return self._without(node, members, member)
                if old[key] != new[key]:
                    return self._change(member.children()[-1], old[key], new[key])
            key = next(key for key in new if key not in old)
            return self._with(node, members, f"{json.dumps(key)}: ", new[key])
        if isinstance(old, list) and isinstance(new, list):
            for index, member in enumerate(members):
                if new[index : index + 1] == [old[index]]:
                    continue
                if index == len(new) or new[index] in old[index + 1 :]:
                    return self._without(node, members, member)
                return self._change(member, old[index], new[index])
            return self._with(node, members, "", new[len(old)])
        start, end = _span(node)
        kept = "".join(comment + self._newline for comment in self._comments_in(start, end))
        return self.text[:start] + kept + self._dumped(new, None) + self.text[end:]

    def _with(self, node: SgNode, members: list[SgNode], label: str, value: Any) -> str:
        text, (start, end) = self.text, _span(node)
        last = _span(members[-1]) if members else (start, start + 1)
        # After any comment on the last member, which stays on that member's line.
        gap = len(text[: end - 1].rstrip())
        has_comma = "," in self._bare[last[1] : end]
        head = text[: last[1]] + "," * bool(members and not has_comma) + text[last[1] : gap]
        if members and "\n" not in text[start:end]:
            return f"{head} {label}{self._dumped(value, None)}{',' * has_comma}{text[gap:]}"
        indent = self._indent(last[0]) + ("" if "\n" in text[start : last[0]] else self._unit())
        tail = text[gap:]
        if not members and "\n" not in text[gap:end]:
            tail = self._newline + self._indent(start) + text[end - 1 :]
        item = f"{indent}{label}{self._dumped(value, indent)}{',' * has_comma}"
        return head + self._newline + item + tail

    def _without(self, node: SgNode, members: list[SgNode], member: SgNode) -> str:
        text, bare, (start, end), (first, last) = self.text, self._bare, _span(member), _span(node)
        if len(members) == 1 and text[first:last] == bare[first:last]:
            return text[: first + 1] + text[last - 1 :]
        head, tail = text[:start], text[end:]
        if comma := re.match(r"\s*,", bare[end:last]):
            tail = tail[: comma.end() - 1] + tail[comma.end() :]
        elif len(members) > 1:
            at = bare.rindex(",", first, start)
            head = head[:at] + head[at + 1 :]
        indent = self._newline + self._indent(start)
        kept = self._comments_in(start, end)
        head += indent.join(kept)
        # What follows on the line must not move up into a comment.
        is_after_comment = kept or any(
            text.startswith("//", a) and head.rstrip().endswith(text[a:b].rstrip())
            for a, b in self._comments
        )
        if is_after_comment and tail.partition("\n")[0].strip():
            return head + indent * bool(kept) + tail
        return head.rstrip() + tail

    def _comments_in(self, start: int, end: int) -> list[str]:
        return [self.text[a:b].rstrip() for a, b in self._comments if start < a < end]

    def _dumped(self, value: Any, indent: str | None) -> str:
        """On one line, or on several that continue at this indent."""
        text = json.dumps(
            value, indent=None if indent is None else self._unit(), ensure_ascii=False
        )
        text = text.encode(errors="backslashreplace").decode()
        return text.replace("\n", self._newline + (indent or ""))

    def _indent(self, index: int) -> str:
        line = self.text[self.text.rfind("\n", 0, index) + 1 : index]
        return line[: len(line) - len(line.lstrip())]

    def _unit(self) -> str:
        found = re.search(r'\n([ \t]+)"', self._plain)
        return found[1] if found else "  "


def _span(node: SgNode) -> Span:
    return node.range().start.index, node.range().end.index


def _spans(text: str, kind: str) -> list[Span]:
    return [_span(node) for node in parse(text, "json").find_all(kind=kind)]


def _blanked(text: str, spans: Sequence[Span], blank: str = " ") -> str:
    """All else keeps its index, and its line."""
    parts, done = [], 0
    for start, end in spans:
        parts += [text[done:start], re.sub(r"[^\r\n]", blank, text[start:end])]
        done = end
    return "".join([*parts, text[done:]])


def _no_number(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key `{key}` appears twice, and one would be lost")
        table[key] = value
    return table
