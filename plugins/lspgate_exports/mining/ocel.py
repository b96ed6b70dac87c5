"""OCEL 2.0 in its JSON form, written and read."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from lspgate.api import Failure
from lspgate_exports.mining.log import Event, Log, Object, Value

MAX_BYTES = 128 * 2**20
_TYPE_NAMES = {str: "string", int: "integer", float: "float", bool: "boolean"}
_OTHER_FORMS = {
    b"SQLite format 3": "it is in OCEL's SQLite form",
    b"<": "it is XML",
    b"\x1f\x8b": "it is compressed",
}


def stamp(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


def event_json(event: Event) -> dict[str, Any]:
    return {
        "id": event.id,
        "type": event.type,
        "time": stamp(event.time),
        "attributes": [
            {"name": name, "value": _text(value)} for name, value in event.attributes.items()
        ],
        "relationships": [
            {"objectId": id, "qualifier": qualifier} for id, qualifier in event.related.items()
        ],
    }


def sections(log: Log) -> dict[str, Iterable[dict[str, Any]]]:
    """The four arrays of the document, each made as it is read."""
    objects = log.objects.values()
    return {
        "objectTypes": _types((o.type, ((n, v) for n, _, v in o.attributes)) for o in objects),
        "eventTypes": _types((event.type, event.attributes.items()) for event in log.events),
        "objects": map(_object_json, log.objects, objects),
        "events": map(event_json, log.events),
    }


def write(log: Log) -> Iterator[str]:
    """The document in pieces, with one type, object or event on each line."""
    for number, (name, members) in enumerate(sections(log).items()):
        yield f'{"," if number else "{"}\n"{name}": ['
        for index, member in enumerate(members):
            yield f"{',' if index else ''}\n{json.dumps(member)}"
        yield "\n]"
    yield "\n}\n"


def read(name: str, data: bytes) -> Log:
    """Ids, types, times and relationships. Attributes play no part in a replay."""
    try:
        return _log(_document(data))
    except _Unfit as unfit:
        raise Failure(
            "unreadable",
            f"{name} cannot be replayed: {unfit}. Name a whole OCEL 2.0 JSON file, "
            "such as `lspgate ocel export` writes.",
        ) from unfit


class _Unfit(Exception):
    """Why a file is no usable log."""


def _document(data: bytes) -> dict[str, Any]:
    for start, cause in _OTHER_FORMS.items():
        if data.startswith(start):
            raise _Unfit(cause)
    if not data.strip():
        raise _Unfit("it is empty")
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        # A whole document ends by closing what it opened, after the place of the fault.
        if error.doc.lstrip().startswith("{") and "}" not in error.doc[error.pos :]:
            raise _Unfit(f"it is cut off at line {error.lineno}") from error
        raise _Unfit(f"it is not JSON ({error})") from error
    except UnicodeDecodeError as error:
        raise _Unfit("it is cut off, or not saved as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise _Unfit("it is nested too deeply, or holds an endless number") from error
    if not isinstance(document, dict):
        raise _Unfit("it is JSON, but not an object")
    if any(key.startswith("ocel:") for key in document):
        raise _Unfit("it is OCEL 1.0, whose keys begin with `ocel:`")
    if "bundle" in document:
        if not isinstance(document.get("ocel"), dict):
            raise _Unfit("it is a bundle that was exported without --include-ocel")
        return dict(document["ocel"])
    return document


def _log(document: dict[str, Any]) -> Log:
    objects: dict[str, Object] = {}
    for number, raw in enumerate(_array(document, "objects", "the log"), 1):
        id = _word(raw, "id", f"object {number}")
        if id in objects:
            raise _Unfit(f"two objects have the id {id[:80]}")
        objects[id] = Object(_word(raw, "type", f"object {number}"))
    events: dict[str, Event] = {}
    for number, raw in enumerate(_array(document, "events", "the log"), 1):
        event = _event(raw, f"event {number}")
        if event.id in events:
            raise _Unfit(f"two events have the id {event.id[:80]}")
        for id in event.related:
            if id not in objects:
                raise _Unfit(f"event {number} names the object {id[:80]}, which is not listed")
        events[event.id] = event
    if not events:
        raise _Unfit("it holds no events")
    # The sort is stable, so events of one instant keep the file's order.
    return Log(objects, sorted(events.values(), key=lambda event: event.time))


def _event(raw: Any, where: str) -> Event:
    id, activity, text = (_word(raw, key, where) for key in ("id", "type", "time"))
    try:
        time = datetime.fromisoformat(text)
    except ValueError as error:
        raise _Unfit(f"the time of {where}, {text[:40]}, is not ISO 8601") from error
    links = _array(raw, "relationships", where) if raw.get("relationships") is not None else []
    related = {_word(link, "objectId", f"a relationship of {where}"): "" for link in links}
    return Event(id, activity, time if time.tzinfo else time.replace(tzinfo=UTC), {}, related)


def _array(raw: dict[str, Any], key: str, where: str) -> list[Any]:
    found = raw.get(key)
    if not isinstance(found, list):
        raise _Unfit(f"{where} has no array `{key}`")
    return found


def _word(raw: Any, key: str, where: str) -> str:
    found = raw.get(key) if isinstance(raw, dict) else None
    if not isinstance(found, str | int) or found == "":
        raise _Unfit(f"{where} has no `{key}`")
    return str(found)


def _text(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _object_json(id: str, found: Object) -> dict[str, Any]:
    attributes = [
        {"name": name, "time": stamp(time), "value": _text(value)}
        for name, time, value in found.attributes
    ]
    return {"id": id, "type": found.type, "attributes": attributes, "relationships": []}


def _types(members: Iterable[tuple[str, Iterable[tuple[str, Value]]]]) -> Iterator[dict[str, Any]]:
    types: defaultdict[str, dict[str, type]] = defaultdict(dict)
    for name, attributes in members:
        types[name].update((key, type(value)) for key, value in attributes)
    for name, known in types.items():
        listed = [{"name": key, "type": _TYPE_NAMES[kind]} for key, kind in known.items()]
        yield {"name": name, "attributes": listed}
