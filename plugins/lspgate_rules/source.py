"""The workspace's packs and the canary, as a source of findings."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass

from lspgate.api import Call, CheckerResult, Diagnostic, SourceFile
from lspgate.api.law import LAW, LawSettings
from lspgate.api.recent import Recent
from lspgate_rules.document import Document
from lspgate_rules.loader import PackLoader
from lspgate_rules.model import Hit
from lspgate_rules.pack_set import PackSet, with_severity

SOURCE_ID = "rules"

_KEPT_FILES, _KEPT_VERSIONS = 20_000, 4
_INLINE_BYTES = 200_000
"""A larger file is scanned in a thread, so that other calls go on."""


@dataclass(frozen=True)
class Found:
    """A hit with its place in lines and code points."""

    hit: Hit
    start: tuple[int, int]
    end: tuple[int, int]

    def diagnostic(self, pack_set: PackSet, file: str) -> Diagnostic:
        hit, rule = self.hit, pack_set.about(self.hit.code)
        origin = rule.pack if rule else SOURCE_ID
        return Diagnostic(file, *self.start, hit.severity, hit.code, origin, hit.message, *self.end)


class RuleSource:
    def __init__(self) -> None:
        self.loader = PackLoader()
        self._scans: Recent[str, Recent[Hashable, list[Found] | None]] = Recent(_KEPT_FILES)

    async def examine(self, call: Call, file: SourceFile) -> CheckerResult | None:
        findings = await self.findings(call, file)
        if findings is None:
            return None
        pack_set = await self.loader.pack_set(call)
        diagnostics = [found.diagnostic(pack_set, call.show(file.path)) for found in findings]
        return CheckerResult(SOURCE_ID, diagnostics, language_server=False, notes=pack_set.errors)

    async def fixes(
        self, call: Call, file: SourceFile, code: str
    ) -> list[tuple[Diagnostic, str | None]]:
        pack_set = await self.loader.pack_set(call)
        findings = await self.findings(call, file) if pack_set.about(code) else None
        return [
            (found.diagnostic(pack_set, call.show(file.path)), found.hit.fix)
            for found in findings or ()
            if found.hit.code == code
        ]

    async def findings(self, call: Call, file: SourceFile) -> list[Found] | None:
        """What counts against this content now. None when it is excluded or nothing covers it."""
        settings, name = call.config.table(LAW), call.show(file.path)
        if settings.excludes(name) or not call.place.rules.contains(call.place.root, file.path):
            return None
        pack_set = await self.loader.pack_set(call)
        key = name, file.digest, pack_set.fingerprint, settings.version_scheme, *settings.forbidden
        scans = self._scans.get(file.path) or self._scans.put(file.path, Recent(_KEPT_VERSIONS))
        if key in scans:
            scan = scans[key]
        elif len(file.data) <= _INLINE_BYTES:
            scan = _scan(pack_set, name, file, settings)
        else:
            scan = await asyncio.to_thread(_scan, pack_set, name, file, settings)
        scans.put(key, scan)
        if not scan:
            return scan
        from lspgate_rules.canary.lookups import look_up

        resolved = await look_up(call, file.path, [found.hit for found in scan])
        return [
            Found(with_severity(hit, settings), found.start, found.end)
            for found, hit in zip(scan, resolved, strict=True)
            if hit is not None
        ]


def rule_source(call: Call) -> RuleSource:
    """The one that this host checks files with."""
    sources = call.host.collect("lspgate_source")
    return next(source for source in sources if isinstance(source, RuleSource))


async def loaded_packs(call: Call) -> PackSet:
    """The canary and the workspace's packs as they are on disk, broken ones included."""
    return await rule_source(call).loader.pack_set(call)


def _scan(
    pack_set: PackSet, name: str, file: SourceFile, settings: LawSettings
) -> list[Found] | None:
    document = Document(name, file.text)
    hits = pack_set.scan(document, settings)
    if hits is None:
        return None
    return [Found(hit, document.position(hit.start), document.position(hit.end)) for hit in hits]
