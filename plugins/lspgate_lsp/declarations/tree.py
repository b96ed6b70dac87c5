"""Reading declarations from a syntax tree.

Servers disagree on where a declaration begins and ends, and some list only its last overload. The
tree gives one answer for all of them, and for files that no server has open.
"""

import asyncio
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from lspgate.api import SourceFile
from lspgate.api.grammars import BY_EXTENSION
from lspgate.api.recent import Recent
from lspgate.api.syntax import parse
from lspgate_lsp.declarations.languages import ANY_SIGN, LANGUAGES, Language
from lspgate_lsp.declarations.model import FUNCTIONS, Declarations, Declared
from lspgate_lsp.declarations.spans import Spans

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MAX_REMEMBERED = 8192
_MAX_PARSED_BYTES = 2**21
_VALUES = ("variable", "constant", "field", "key", "enummember")
_TYPES = ("class", "interface", "impl")
_BASE_LISTS: tuple[str, ...] = (
    "argument_list",
    "class_heritage",
    "extends_clause",
    "extends_type_clause",
)
_BASE_LISTS += ("superclass", "super_interfaces", "extends_interfaces", "type_list")
_NAME = re.compile(r"#?[\w$]+")
_EXPORTED = re.compile(r"(?:module\.)?exports|([\w$]+)\.prototype")
_remembered: Recent[str, tuple[str, Declarations]] = Recent(_MAX_REMEMBERED)
"""By path, so that a file's many versions take the room of one."""


def grammar_of(path: str) -> str | None:
    grammar = BY_EXTENSION.get(path.rpartition(".")[2])
    return grammar if grammar in LANGUAGES else None


def may_declare(file: SourceFile, word: str) -> bool:
    language = LANGUAGES.get(grammar_of(file.path) or "")
    sign = language.sign if language else ANY_SIGN
    return bool(re.search(sign.replace("NAME", re.escape(word)), file.text))


async def declarations_of(file: SourceFile) -> Declarations:
    grammar = grammar_of(file.path)
    if grammar is None or len(file.data) > _MAX_PARSED_BYTES:
        return Declarations()
    known = _remembered.get(file.path)
    if known is None or known[0] != file.digest:
        known = file.digest, await asyncio.to_thread(read, file, grammar)
    return _remembered.put(file.path, known)[1]


def read(file: SourceFile, grammar: str) -> Declarations:
    return _Reader("\n".join(file.lines) + "\n", grammar).declarations()


@dataclass(frozen=True)
class _Scope:
    end: int
    chain: tuple[str, ...] = ()
    kind: str = ""
    is_local: bool = False
    block: str = ""


class _Reader:
    def __init__(self, text: str, grammar: str, outer: _Scope | None = None) -> None:
        self._language = LANGUAGES[grammar]
        self._grammar = grammar
        self._root = parse(text, grammar)
        self._spans = Spans(text, self._language, self._find(self._language.comments))
        self._scopes = [replace(outer or _Scope(0), end=len(text) + 1)]
        self._found: list[Declared] = []
        self._latest: dict[tuple[str, ...], int] = {}

    def declarations(self) -> Declarations:
        language, is_whole = self._language, True
        more: list[Any] = []
        if "enum_assignment" in language.kinds:
            more = [{"kind": "property_identifier", "inside": {"kind": "enum_body"}}]
        for node in self._find(
            (*language.kinds, *language.functions, *language.macros, "ERROR"), *more
        ):
            kind, span = node.kind(), node.range()
            while self._scopes[-1].end <= span.start.index:
                self._scopes.pop()
            if kind == "ERROR":
                is_whole = False
            elif kind in language.functions:
                scope = replace(self._scopes[-1], end=span.end.index, kind="", is_local=True)
                self._scopes.append(scope)
            elif kind in language.macros:
                self._take_macro(node)
            elif node.is_named():
                self._take(node, language.kinds.get(kind, "enummember"), span.end.index)
        package = self._root.find(kind="package_identifier") if self._grammar == "go" else None
        found = sorted(self._found, key=lambda each: each.start)
        return Declarations(found, is_whole, package.text() if package else "")

    def _find(self, kinds: Iterable[str], *more: Any) -> list["SgNode"]:
        rules: list[Any] = [{"kind": kind} for kind in kinds]
        return self._root.find_all(any=[*rules, *more])

    def _take(self, node: "SgNode", kind: str, end: int) -> None:
        scope = self._scopes[-1]
        if node.kind() == "assignment" and scope.kind == "variable":  # `a = b = 1`
            scope = self._scopes[-2]
        if kind in _VALUES and _holds_a_function(node, self._language):
            kind = "function"
        if kind == "function" and scope.kind in _TYPES:
            kind = "method"
        named = list(self._names(node, kind, scope))
        if not named:
            return
        block = scope.block
        if kind == "impl":
            block = " ".join(re.split(r"\{|\bwhere\b", node.text(), maxsplit=1)[0].split())
        elif self._language.overloads and (parameters := node.field("parameters")):
            block = parameters.text()
        whole = self._spans.statement(node)
        start, stop = self._spans.around(whole)
        bases = tuple(map(self._spans.point, _bases(node))) if kind in _TYPES else ()
        for chain, name, own_kind in named:
            point = self._spans.point(name.range().end.index - len(chain[-1]))
            is_minor = scope.is_local or own_kind in ("key", "attribute")
            self._add(Declared(chain, own_kind, (point,), start, stop, is_minor, block, (), bases))
        if named[0][2] != "attribute" and scope is self._scopes[-1]:
            is_local = scope.is_local or kind in FUNCTIONS
            self._scopes.append(_Scope(end, named[0][0], kind, is_local, block))

    def _take_macro(self, node: "SgNode") -> None:
        """Such as `cfg_unix! { … }`, whose tokens are often plain items."""
        tokens, scope = node.children()[-1], self._scopes[-1]
        if not scope.is_local and (text := tokens.text()).startswith("{"):
            line, character = self._spans.point(tokens.range().start.index)
            in_place = "\n" * (line - 1) + " " * character + text[1:-1] + "\n"
            inner = _Reader(in_place, self._grammar, scope).declarations()
            self._found += inner.all if inner.is_whole else ()

    def _add(self, new: Declared) -> None:
        found, index = self._found, self._latest.get(new.chain)
        if index is not None:
            old = found[index]
            if new.kind == "attribute":  # Its first assignment declares it.
                return
            is_callable = old.kind in FUNCTIONS and new.kind in FUNCTIONS
            if is_callable and old.block == new.block and self._spans.adjoin(old.end, new.start):
                found[index] = replace(old, points=old.points + new.points, end=new.end)
                return
        for index in range(len(found) - 1, -1, -1):
            old = found[index]
            if old.start < new.start:
                break
            if (old.start, old.end) == (new.start, new.end):
                found[index] = replace(old, shared_with=(*old.shared_with, new.chain[-1]))
                new = replace(new, shared_with=(old.chain[-1], *new.shared_with))
        self._latest[new.chain] = len(found)
        found.append(new)

    def _names(
        self, node: "SgNode", kind: str, scope: _Scope
    ) -> Iterator[tuple[tuple[str, ...], "SgNode", str]]:
        """The chain, the node of the name and the kind of each thing that a node declares."""
        field = self._language.name_fields.get(node.kind(), "name")
        is_variable = scope.is_local and kind in _VALUES and scope.kind not in _TYPES
        for target in [node] if node.is_leaf() else node.field_children(field):
            member = target.field("attribute") or target.field("property")
            if member and field == "left" and (owner := target.field("object")):
                if (chain := self._owner(owner.text(), scope)) is not None:
                    own_kind = "attribute" if scope.is_local else kind
                    yield (*chain, member.text()), member, own_kind
            elif not is_variable and node.kind() != "assignment_expression":
                receiver = node.field("receiver")
                owners = [name.text() for name in _type_name(receiver)] if receiver else []
                for name in _type_name(target) if kind == "impl" else _bound_names(target):
                    yield (*scope.chain, *owners, *name.text().split(".")), name, kind

    def _owner(self, text: str, scope: _Scope) -> tuple[str, ...] | None:
        """Whose member an assignment to `TEXT.name` declares."""
        if text in ("self", "this"):
            return scope.chain[:-1] if scope.kind == "method" else None
        exported = None if scope.is_local else _EXPORTED.fullmatch(text)
        return tuple(filter(None, exported.groups())) if exported else None


def _holds_a_function(node: "SgNode", language: Language) -> bool:
    value = node.field("value") or node.field("right")
    return value is not None and value.kind() in language.functions and value.kind() != "lambda"


def _bases(node: "SgNode") -> Iterator[int]:
    """The index of each base's last word, as of `C` in `a.C[T]`."""
    for child in node.children():
        if child.kind() in _BASE_LISTS:
            yield from _bases(child)
        elif node.kind() in _BASE_LISTS and child.is_named():
            name = re.match(r"(?:[\w$]+\.)*([\w$]+)", child.text())
            if name and child.kind() != "keyword_argument":
                yield child.range().start.index + name.start(1)


def _bound_names(target: "SgNode") -> Iterator["SgNode"]:
    """A name, or all those of a pattern such as `a, b` or `{a, b: c}`."""
    kind = target.kind()
    if kind == "nested_identifier" or (target.is_leaf() and _NAME.fullmatch(target.text())):
        yield target
    elif kind in ("type", "generic_type"):
        yield from _bound_names(target.children()[0])
    elif "pattern" in kind:
        inner = target.field("left") or target.field("value")
        for child in [inner] if inner else target.children():
            yield from _bound_names(child)


def _type_name(node: "SgNode") -> list["SgNode"]:
    """`Cart` in `(c *Cart[T])` and in `&shop::Cart<T>`."""
    name = node.find(kind="type_identifier") or node
    return [name] if _NAME.search(name.text()) else []
