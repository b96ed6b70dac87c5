"""Running all of the canary's detectors. Each parses a file only once its text looks suspect."""

from collections.abc import Iterable

from lspgate_law.rules.canary import claims, secrets, silence, stubs, surface, tests, version
from lspgate_law.rules.canary.manifests import reader_for
from lspgate_law.rules.document import Document
from lspgate_law.rules.model import Hit
from lspgate_law.settings import LawSettings


def covers(document: Document) -> bool:
    """Secrets are sought in every text, and a file of another kind counts only if it has one."""
    return bool(document.grammar or claims.is_report(document) or reader_for(document))


def searches(document: Document, settings: LawSettings) -> list[Iterable[Hit]]:
    return [
        surface.find(document, settings.forbidden),
        secrets.find(document),
        version.find(document, settings.version_scheme),
        claims.find_receipts(document),
        claims.find_claims(document),
        silence.find(document),
        tests.find(document),
        stubs.find(document),
    ]
