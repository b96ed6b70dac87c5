"""The law's entries as an object-centric log."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from lspgate.api import Call
from lspgate.api.law import Entry
from lspgate_exports.mining.declare import Trace, replay
from lspgate_exports.mining.loader import built_in
from lspgate_exports.mining.log import EPOCH, Event, Log, Object, Value

_TICK = timedelta(microseconds=1)
_UNKNOWN = "CompositorFlushUnknown"
_ACTIVITIES = {
    "init": "LawInitialized",
    "reseal": "ChainResealed",
    "survey": "GateChecked",
    "action": "ActionRun",
    "finding": "DependentsJudged",
    "rollback": "RepairRolledBack",
    "waiver": "FindingWaived",
    "refusal": "AdmissionRefused",
    "lift": "RefusalLifted",
    "restore": "SnapshotRestored",
    "evidence": "EvidenceRun",
    "release": "ReleaseAttempted",
    "transition": "PhaseMoved",
    "propagate": "AxesPropagated",
    "law-change": "LawChanged",
    "lapse": "FindingLapsed",
    "diagnostic": "DiagnosticRegistered",
    "clear": "DiagnosticCleared",
}
"""For the kinds of entry that name no activity themselves."""
_NAMED_BY_THE_LAW = (
    *("FakeReceiptDetected", "VersionViolationDetected", "RepairApplied"),
    *("AgentEdit", "AgentDenied", "AgentStop", "AgentStopRefused"),
)


def own_activities() -> set[str]:
    """All that the law's log can hold, a plugin's aside."""
    modelled = built_in("compositor").activities | built_in("anti-llm").activities
    return {*_ACTIVITIES.values(), *_NAMED_BY_THE_LAW, *modelled}


async def history(call: Call, entries: Iterable[Entry] | None = None) -> Log:
    if entries is None:
        entries = await call.receipts.entries(until=await call.receipts.last_seq())
    to_uri = cache(lambda shown: call.place.rules.to_uri(call.locate(shown)))
    return await asyncio.to_thread(to_log, entries, to_uri)


def to_log(entries: Iterable[Entry], to_uri: Callable[[str], str]) -> Log:
    builder = _Builder(to_uri)
    for entry in entries:
        builder.add(entry)
    return Log(builder.objects, builder.events)


def files_of(entry: Entry) -> list[str]:
    """The files that an entry changed, checked or speaks of."""
    named = entry.facts.get("files") or [entry.facts.get("file")]
    return list(dict.fromkeys([*entry.content, *(f for f in named if isinstance(f, str) and f)]))


def codes_of(entry: Entry) -> list[str]:
    rows = [row for document in entry.facts.get("documents", ()) for row in document["codes"]]
    rows += entry.facts.get("codes") or [entry.facts.get("code")]
    return sorted({row["code"] if isinstance(row, dict) else row for row in rows if row} - {""})


class _Builder:
    def __init__(self, to_uri: Callable[[str], str]) -> None:
        self.objects: dict[str, Object] = {}
        self.events: list[Event] = []
        self._to_uri = to_uri
        self._versions: dict[str, tuple[int, str | None]] = {}
        self._languages: set[str] = set()
        self._time = EPOCH

    def add(self, entry: Entry) -> None:
        # Readers sort by time, so no two events share one, even if the clock was set back.
        self._time = max(datetime.fromtimestamp(entry.time, UTC), self._time + _TICK)
        trace = _trace(entry)
        attributes: dict[str, Value] = {
            "seq": entry.seq,
            "receipt_id": entry.receipt_id,
            "action": entry.action,
            "outcome": entry.outcome,
        }
        if codes := codes_of(entry):
            attributes["codes"] = " ".join(codes)
        related: dict[str, str] = {}
        if entry.kind == "flush":
            attributes |= self._flush(entry, trace, related)
        elif isinstance(entry.facts.get("errors"), int):
            attributes["errors"] = entry.facts["errors"]
        if entry.conversation:
            who = {"account": entry.account, "name": entry.conversation}
            related[self._object("conversation", f"{entry.account}/{entry.conversation}", who)] = (
                "in"
            )
        for file in files_of(entry):
            related[self._document(file, entry.content)] = "about"
        # An event without an object would be lost to readers.
        related = related or {self._object("workspace", ".", {"uri": self._to_uri(".")}): "of"}
        for step, activity in enumerate(trace):
            self._time += _TICK * bool(step)
            self.events.append(
                Event(f"e{entry.seq}.{step}", activity, self._time, attributes, related)
            )

    def _flush(self, entry: Entry, trace: Trace, related: dict[str, str]) -> dict[str, Value]:
        id = self._object("flush", str(entry.seq), {"outcome": entry.outcome})
        related[id] = "step of"
        for child in entry.facts["children"]:
            server = self._object("server", child["server_id"], {"name": child["server_id"]})
            related[server] = "checked by"
        documents = entry.facts["documents"]
        for document in documents:
            own = self._document(document["file"], entry.content)
            related[own] = "about"
            if document["language"] and own not in self._languages:
                self._languages.add(own)
                self.objects[own].attributes.append(("language", EPOCH, document["language"]))
        return {
            "flush_id": id,
            "document_count": len(documents),
            "errors": sum(document["errors"] for document in documents),
            **_measures(trace),
        }

    def _object(self, type: str, name: str, attributes: Mapping[str, Any]) -> str:
        id = f"{type}:{name}"
        if id not in self.objects:
            self.objects[id] = Object(type, [(k, EPOCH, value) for k, value in attributes.items()])
        return id

    def _document(self, file: str, content: Mapping[str, str | None]) -> str:
        """Its version counts the contents seen. A file that is gone has an empty digest."""
        id = self._object("document", file, {"uri": self._to_uri(file)})
        version, digest = self._versions.get(id, (0, None))
        if file in content and (content[file] != digest or not version):
            self._versions[id] = version + 1, content[file]
            since = self._time if version else EPOCH
            self.objects[id].attributes.append(("version", since, version + 1))
            self.objects[id].attributes.append(("digest", since, content[file] or ""))
        return id


def _trace(entry: Entry) -> Trace:
    names = [effect.value for effect in entry.effects if effect.kind == "activity"]
    names = names or [_ACTIVITIES.get(entry.kind, entry.kind)]
    # Older entries do not name this outcome.
    if entry.kind == "flush" and entry.outcome == "unknown" and _UNKNOWN not in names:
        names.insert(-1, _UNKNOWN)
    return tuple(names)


@lru_cache(maxsize=256)
def _measures(trace: Trace) -> dict[str, Value]:
    """Of one flush alone, against the model `compositor`."""
    alone = replay(built_in("compositor"), {"": trace})
    return {"fitness": alone.fitness or 0.0, "precision": alone.precision or 0.0}
