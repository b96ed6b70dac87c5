"""Turning a rule's `pattern` or `regex` into a search, and its `fix` into a replacement."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from lspgate.api.globs import matcher
from lspgate.api.grammars import reads
from lspgate_rules.document import Document
from lspgate_rules.linear import regex
from lspgate_rules.model import Hit, Matcher, RuleTable

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_Search = Callable[[Document], Iterator[tuple[int, int, str | None]]]
"""Yields the start and the end of each match, and its replacement."""

_VARIABLE = re.compile(r"(\$\$\$|\$\$?)([A-Z_][A-Z0-9_]*)")
_GROUP = re.compile(r"[$\\](\d)|\$\{(\w+)\}")


def compile_rule(rule: RuleTable) -> Matcher:
    """Raises `ValueError` for a rule that could never work."""
    search = _pattern_search(rule, rule.pattern) if rule.pattern else _regex_search(rule)
    is_named = matcher(tuple(rule.files))

    def covers(document: Document) -> bool:
        if rule.files and not is_named(document.name):
            return False
        # A file of no known kind, such as a script without an extension, is taken on trust.
        if rule.language is None or (rule.files and not document.extension):
            return True
        unknown = document.grammar is None and any(
            glob.endswith(f".{document.extension}") for glob in rule.files
        )
        return unknown or reads(rule.language, document.grammar)

    def find(document: Document) -> Iterator[Hit]:
        for start, end, fix in search(document):
            yield Hit(rule.code, start, end, rule.message, rule.severity, fix)

    return Matcher(covers, find)


def _regex_search(rule: RuleTable) -> _Search:
    expression = regex(rule.regex or "")
    groups = {str(number): number for number in range(expression.groups + 1)}
    groups |= expression.groupindex
    for use in _GROUP.finditer(rule.fix or ""):
        if (use[1] or use[2]) not in groups:
            raise ValueError(f"`fix` uses {use[0]}, and `regex` has no such group")

    def fill(template: str, match: re.Match[str]) -> str:
        return _GROUP.sub(lambda use: match[groups[use[1] or use[2]]] or "", template)

    def search(document: Document) -> Iterator[tuple[int, int, str | None]]:
        for match in expression.finditer(document.text):
            yield *match.span(), None if rule.fix is None else fill(rule.fix, match)

    return search


def _pattern_search(rule: RuleTable, pattern: str) -> _Search:
    config: Any = {"rule": {**rule.where, "pattern": pattern}, "constraints": rule.constraints}
    _check_pattern(pattern, config, rule.language)
    captured = {use[0] for use in _VARIABLE.finditer(f"{pattern} {rule.where}")}
    # In these two languages a dollar sign is more likely a variable of their own than a slip.
    if rule.language not in ("bash", "php"):
        for use in _VARIABLE.finditer(rule.fix or ""):
            if use[0] not in captured:
                raise ValueError(f"`fix` uses {use[0]}, which `pattern` does not capture")
    # A parse costs a hundred times more than finding that one of these words is absent.
    words = set(re.findall(r"\w+", _VARIABLE.sub(" ", pattern)))

    def search(document: Document) -> Iterator[tuple[int, int, str | None]]:
        if not all(word in document.text for word in words):
            return
        tree = document.tree("tsx" if document.grammar == "tsx" else rule.language)
        for node in tree.find_all(config):
            fix = None if rule.fix is None else _fill(rule.fix, captured, node, document)
            yield node.range().start.index, node.range().end.index, fix

    return search


def _check_pattern(pattern: str, config: Any, language: str | None) -> None:
    sample = Document("", pattern.replace("$", "_"), language).tree()
    try:
        sample.find(config)
    except Exception as error:  # ast-grep raises plain exceptions, with a Rust backtrace.
        causes = str(error).partition("Stack backtrace")[0].strip().splitlines()
        cause = re.sub(r"^\s*\d+: ", "", causes[-1]).replace("µ", "$")
        raise ValueError(f"ast-grep rejects the rule: {cause}") from error
    # ast-grep accepts a pattern that is cut short, and it then matches nothing.
    lopsided = any(
        pattern.count(left) != pattern.count(right) for left, right in ("()", "[]", "{}")
    )
    if lopsided and sample.find(kind="ERROR"):
        raise ValueError(f"`pattern` is not valid {language}: its brackets do not pair up")


def _fill(template: str, captured: set[str], node: "SgNode", document: Document) -> str:
    def text_of(use: re.Match[str]) -> str:
        if use[0] not in captured:
            return use[0]
        if use[1] != "$$$":
            one = node.get_match(use[2])
            return one.text() if one else ""
        many = node.get_multiple_matches(use[2])
        if not many:
            return ""
        return document.text[many[0].range().start.index : many[-1].range().end.index]

    line = document.before(node.range().start.index)
    indent = line[: len(line) - len(line.lstrip())]
    return _VARIABLE.sub(text_of, template.replace("\n", f"\n{indent}"))
