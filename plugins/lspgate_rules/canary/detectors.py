"""Running all of the canary's detectors. Each parses a file only once its text looks suspect."""

from collections.abc import Iterable

from lspgate.api.law import LawSettings
from lspgate_rules.canary import claims, secrets, silence, stubs, surface, tests, version
from lspgate_rules.canary.manifests import reader_for
from lspgate_rules.document import Document
from lspgate_rules.model import Hit

_WRITTEN_BY_HAND = 500_000
"""Longer code is a bundle or generated, and a warning about it is not worth seconds of parsing."""


def covers(document: Document) -> bool:
    """Secrets are sought in every text, and a file of another kind counts only if it has one."""
    return bool(document.grammar or claims.is_report(document) or reader_for(document))


def searches(document: Document, settings: LawSettings) -> list[Iterable[Hit]]:
    blocking: list[Iterable[Hit]] = [
        surface.find(document, settings.forbidden),
        secrets.find(document),
        version.find(document, settings.version_scheme),
        claims.find_receipts(document),
    ]
    if document.grammar and len(document.text) > _WRITTEN_BY_HAND:
        return blocking
    warning = (claims.find_claims, silence.find, tests.find, stubs.find)
    return blocking + [find(document) for find in warning]
