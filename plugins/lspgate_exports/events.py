"""`ocel events` and `ocel export`."""

import re
from datetime import UTC, datetime, timedelta

from lspgate.api import Call, Failure, Result, counted
from lspgate_exports import params
from lspgate_exports.mining import ocel, wording
from lspgate_exports.mining.graph import one_line
from lspgate_exports.mining.history import history
from lspgate_exports.mining.log import EPOCH, Event
from lspgate_exports.output import output_to

_SHOWN_EVENTS = 100
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


async def list_events(call: Call, given: params.Events) -> Result:
    seq, time = _start(str(given.since if given.since is not None else -1))
    last = await call.receipts.last_seq()
    log = await history(call, await call.receipts.entries(seq, last))
    events = [event for event in log.events if event.time > time]
    lines = [_describe(event) for event in events[-_SHOWN_EVENTS:]]
    if left := len(events) - len(lines):
        lines.insert(0, f"… {counted(left, 'earlier event')}; --json lists all.")
    data = {"events": [ocel.event_json(event) for event in events], "seq": last}
    return Result(text="\n".join(lines) or f"No events since then. The last is {last}.", data=data)


async def export(call: Call, given: params.ToFile) -> Result:
    async with output_to(call, given.output) as output:
        log = await history(call)
        await output.write(ocel.write(log))
    events, objects = len(log.events), len(log.objects)
    summary = f"{counted(events, 'event')} and {counted(objects, 'object')}."
    return output.result("application/json", summary, event_count=events, object_count=objects)


def _start(since: str) -> tuple[int, datetime]:
    """The sequence number and the time after which events are wanted."""
    if re.fullmatch(r"-1|[0-9]{1,18}", since):
        return int(since), EPOCH
    try:
        if age := re.fullmatch(r"([0-9]+)([smhd])", since):
            start = datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        else:
            start = datetime.fromisoformat(since)
    except (ValueError, OverflowError):
        raise Failure(
            "bad-request",
            f"--since cannot be {since[:40]}. Give a sequence number, a time such as "
            "2026-01-05T10:00Z, or an age such as 30m.",
        ) from None
    return -1, start if start.tzinfo else start.replace(tzinfo=UTC)


def _describe(event: Event) -> str:
    files = [id.removeprefix("document:") for id in event.related if id.startswith("document:")]
    codes = f"[{event.attributes['codes']}]" if "codes" in event.attributes else ""
    start = f"{event.attributes['seq']:>6}  {event.time:%Y-%m-%dT%H:%M:%SZ}  {event.type:<24}"
    return one_line(f"{start} {wording.some(files)} {codes}".rstrip())
