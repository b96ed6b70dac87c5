"""VERSION-001: the project's own version, where it is outside `version_scheme`."""

import json
import re
import tomllib
from collections.abc import Iterator

from lspgate.api.nested import table
from lspgate_rules.canary.catalog import VERSION
from lspgate_rules.document import Document
from lspgate_rules.model import Hit

_NUMBER = r"(0|[1-9]\d*)"
_LABELS = r"[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*"
_SUFFIX = rf"(-{_LABELS})?(\+{_LABELS})?"
# Python's packaging spells a pre-release without the hyphen.
_PYTHON_SUFFIX = r"((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?"
_SCHEMES = {
    "semver": (rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}", "MAJOR.MINOR.PATCH, such as 1.4.0"),
    "calver": (r"((19|20)\d\d|[1-9]\d)(\.\d+){1,3}", "the year first, such as 2026.3.0 or 26.3"),
}
_VERSION_TABLES = {
    "pyproject.toml": (("project",), ("tool", "poetry")),
    "Cargo.toml": (("package",), ("workspace", "package")),
    "package.json": ((),),
    "composer.json": ((),),
}
_VERSION_MODULES = ("__init__.py", "__about__.py", "_version.py", "version.py", "__version__.py")
_ASSIGNMENT = re.compile(r"""^__version__(?:: *str)? *= *["']([^"'\n{%]+)["'] *(?:#|$)""", re.M)
_UNVERSIONED = re.compile(r"0\.0\.0\b")


def find(document: Document, scheme: str | None) -> Iterator[Hit]:
    if scheme is None or document.is_test:
        return
    core, example = _SCHEMES[scheme]
    python = document.basename == "pyproject.toml" or document.grammar == "python"
    form = core + (_PYTHON_SUFFIX if python else "") + _SUFFIX
    for start, version in _declared(document):
        if not (re.fullmatch(form, version) or _UNVERSIONED.match(version)):
            message = f"The version {version} is not {scheme}. Write {example}."
            yield VERSION.hit(start, start + len(version), message)


def _declared(document: Document) -> Iterator[tuple[int, str]]:
    if document.basename in _VERSION_MODULES:
        for match in _ASSIGNMENT.finditer(document.text):
            if document.context(match.start()) == "code":
                yield match.start(1), match[1]
    if document.basename not in _VERSION_TABLES:
        return
    try:
        top = (json.loads if document.extension == "json" else tomllib.loads)(document.text)
    except (ValueError, RecursionError):
        return
    for keys in _VERSION_TABLES[document.basename]:
        if isinstance(version := table(top, *keys).get("version"), str):
            spelled = rf"""(?<![\w-])version"?\s*[:=]\s*["']({re.escape(version)})["']"""
            place = re.search(spelled, document.text)
            yield place.start(1) if place else 0, version
