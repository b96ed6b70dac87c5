"""The sections of the report. Each long list is cut, and says by how much."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from lspgate.api import Result, counted
from lspgate.api.law import Entry
from lspgate_exports.mining import wording
from lspgate_exports.mining.declare import Replay
from lspgate_exports.mining.graph import Graph
from lspgate_exports.mining.log import Log
from lspgate_exports.report import pictures
from lspgate_exports.report.markup import Content, Markup, tag
from lspgate_exports.report.timeline import Item, Timeline

_MAX_FINDINGS, _MAX_CONVERSATIONS, _MAX_ITEMS, _MAX_PER_ITEM = 100, 30, 200, 5
_MAX_REASONS, _OPEN_CONVERSATIONS = 12, 3
_TONES = {
    **dict.fromkeys(("CLEAR", "admitted"), "good"),
    **dict.fromkeys(("BLOCKED", "refused", "error"), "bad"),
}
_COUNTED = {"edit": "edit", "denial": "denial", "repair": "repair", "law": "law change"}
_MOVES = ("Agent", "Repair", "FindingWaived", "Release", "Evidence")
"""What a conversation does, as against the checks that this sets off."""


def header(name: str, about: Sequence[str]) -> Markup:
    summary = " · ".join(filter(None, about))
    return tag("header", tag("p.brand", "lspgate report"), tag("h1", name), tag("p.faint", summary))


def gate(state: str, result: Result, chain: Result) -> Markup:
    findings = result.data.get("findings", [])
    refusals = result.data.get("refusals", ())
    why = [
        result.text.partition("\n")[0].removeprefix(f"{state}: "),
        *("{axis} is refused for {file}: {reason}".format(**refusal) for refusal in refusals),
        *result.data.get("obstacles", ()),
        *result.data.get("doubts", ()),
    ]
    badges = [
        _badge("bad", "andon pulled") if result.data.get("andon") else None,
        _chain_badge(chain),
    ]
    if chain.exit_code == 1:
        why.insert(1, "The history on this page comes from a damaged chain, and may be false.")
    return tag(
        f"section.verdict.{_TONES.get(state, 'warn')}",
        tag("div.row", tag("h2", f"Gate {state.lower()}"), badges),
        [tag("p", _prose(line)) for line in why[:_MAX_REASONS]],
        _left_out(len(why[_MAX_REASONS:]), "more reason"),
        _findings(findings, _MAX_FINDINGS),
        id="gate",
    )


def tally(timeline: Timeline, receipts: int) -> Markup:
    counts = {
        "conversation": len(timeline.conversations),
        **{noun: timeline.tally[noun] for noun in ("edit", "denial", "repair")},
        "receipt": receipts,
    }
    tiles = [tag("li", tag("b", n), counted(n, noun).split()[1]) for noun, n in counts.items()]
    return tag("ul.tiles", tiles)


def axes(vector: Result) -> Markup:
    if "admitted" not in vector.data:
        return _section("Axes", "axes", "", tag("p.card", _prose(vector.text)))
    data = vector.data
    status = {axis: own for own in ("admitted", "refused", "unknown") for axis in data[own]}
    cards = [
        tag(
            f"li.card.{_TONES.get(status[axis], 'warn')}",
            tag("div.row", tag("b", axis), tag("span.status", status[axis])),
            tag("p.faint", _prose(reason)),
        )
        for axis, reason in data["reasons"].items()
    ]
    release = "admits a release" if data["admits_release"] else "does not admit a release"
    summary = f"{len(data['admitted'])} of {len(status)} admitted; {release}"
    return _section(
        "Axes", "axes", summary + " in strict mode" * data["strict_mode"], tag("ul.axes", cards)
    )


def errors(timeline: Timeline) -> Markup:
    if not timeline.levels:
        return _section("Errors over time", "errors", "", _empty("No file has been checked yet."))
    keys = {"key.bad": "errors", "key.dashed.warn": "warnings"}
    keys |= {
        "dot.bad": "denial",
        "dot.info": "repair",
        "dot.good": "stop",
        "dot.small.plain": "edit",
    }
    legend = tag("p.legend", [tag("span", tag(f"i.{kind}"), name) for kind, name in keys.items()])
    summary = "in all checked files, old ones too; one step for each event"
    return _section(
        "Errors over time",
        "errors",
        summary,
        tag("div.card", pictures.chart(timeline.levels), legend),
    )


def conversations(timeline: Timeline) -> Markup:
    latest = list(timeline.conversations.items())[::-1]
    cards = [
        _conversation(account, id, items, is_open=number < _OPEN_CONVERSATIONS)
        for number, ((account, id), items) in enumerate(latest[:_MAX_CONVERSATIONS])
    ]
    none = _empty("No agent has worked here yet. `lspgate setup` installs its hooks.")
    more = _left_out(len(latest) - len(cards), "earlier conversation")
    return _section("Conversations", "conversations", "the latest first", cards or none, more)


def process(log: Log, replays: Sequence[Replay], unloaded: Sequence[str]) -> Markup:
    moves = {
        id: kept
        for id, trace in log.cases("conversation").items()
        if (kept := tuple(activity for activity in trace if activity.startswith(_MOVES)))
    }
    figures = [
        tag("figure.card", tag("figcaption", caption), pictures.flow(Graph.of(cases), name))
        for name, caption, cases in (
            ("moves", "What conversations did", moves),
            ("flushes", "How verdicts came about", log.cases("flush")),
        )
        if cases
    ]
    titles = [tag("th", "Declare model"), tag("th", "Result")]
    titles += [tag("th.number", title) for title in ("Cases", "Fitness", "Precision")]
    table = tag("table", tag("tr", titles), [_model(found) for found in replays])
    load_errors = [tag("p.warn.status", _prose(message)) for message in unloaded]
    summary = "an arrow counts how often one activity directly followed another"
    return _section(
        "Process", "process", summary, tag("div.pair", figures), tag("div.card", table, load_errors)
    )


def chain(result: Result, head: Entry | None, public_key: str) -> Markup:
    facts = {"Last receipt": head.receipt_id if head else "none", "Public key": public_key}
    summary = (
        result.text.partition("\n")[0] if result.exit_code else "Every link and signature holds."
    )
    how = (
        "This page is not signed. For proof, ask for the file from `lspgate export bundle` "
        "and run `lspgate receipt validate --file FILE --public-key KEY`."
    )
    card = tag(
        "div.card",
        tag("p", _chain_badge(result), " ", _prose(summary)),
        tag("dl", [(tag("dt", key), tag("dd", tag("code", text))) for key, text in facts.items()]),
        tag("p.faint", _prose(how)),
    )
    return _section("Receipts", "chain", "", card)


def _section(title: str, id: str, about: str, *content: Content) -> Markup:
    return tag("section", tag("div.row", tag("h2", title), tag("p.faint", about)), content, id=id)


def _chain_badge(result: Result) -> Markup:
    if result.exit_code == 0:
        return _badge("good", "chain validates")
    return (
        _badge("bad", "chain is broken")
        if result.exit_code == 1
        else _badge("warn", "chain not checked")
    )


def _conversation(account: str, id: str, items: Sequence[Item], is_open: bool) -> Markup:
    kinds = Counter(item.kind for item in items)
    tones = {"denial": "bad", "repair": "info", "law": "warn"}
    badges = [
        _badge(tones.get(kind, "plain"), counted(kinds[kind], noun))
        for kind, noun in _COUNTED.items()
        if kinds[kind]
    ]
    shown = items
    if len(items) > _MAX_ITEMS:  # Uneventful edits give way first.
        ranked = sorted(items, key=lambda m: (m.tone != "plain", m.entry.seq))[-_MAX_ITEMS:]
        kept = {item.entry.seq for item in ranked}
        shown = [item for item in items if item.entry.seq in kept]
    name = "Command line" if id.startswith("default:") or not id else id
    began = f"{account} · {_time(items[0].entry):%Y-%m-%d}"
    return tag(
        "details.card",
        tag("summary", tag("b", name), tag("span.faint", began), badges),
        _left_out(len(items) - len(shown), "other event"),
        tag("ol.timeline", [_item(item) for item in shown]),
        open="" if is_open else None,
    )


def _item(item: Item) -> Markup:
    time, left = _time(item.entry), len(item.files) - _MAX_PER_ITEM
    line = [
        tag("b", item.title),
        tag("span.faint", "because of") if item.kind == "denial" and item.files else None,
        [tag("code", file) for file in item.files[:_MAX_PER_ITEM]],
        tag("span.faint", f"and {left:,} more") if left > 0 else None,
        [_badge(item.tone, code) for code in item.codes[:_MAX_PER_ITEM]],
        tag("span.faint", item.note) if item.note else None,
    ]
    return tag(
        f"li.{item.tone}",
        tag("time", f"{time:%H:%M:%S}", datetime=time.isoformat(), title=f"{time:%Y-%m-%d}"),
        tag("div", tag("p.line", line), _findings(item.findings, _MAX_PER_ITEM)),
        tag("span.receipt", item.entry.receipt_id[:13], title=item.entry.receipt_id),
        data_kind=item.kind,
    )


def _findings(findings: Sequence[Mapping[str, Any]], limit: int) -> Content:
    rows = [
        tag(
            "li",
            tag("code", f"{found['file']}:{found['line']}"),
            tag("span", _prose(found["message"].strip().partition("\n")[0][:500])),
            _badge(_TONES.get(found["severity"], "warn"), found["code"] or found["source"]),
        )
        for found in findings[:limit]
    ]
    more = _left_out(len(findings) - len(rows), "more finding")
    return [tag("ul.findings", rows), more] if rows else None


def _model(found: Replay) -> Markup:
    broken = [
        tag(
            "p",
            _badge("bad", str(constraint)),
            f" in {wording.some(cases)}",
            title=constraint.sentence,
        )
        for constraint, cases in found.violations.items()
    ]
    holds = _badge("good", f"no violation of {counted(len(found.model.constraints), 'constraint')}")
    numbers = (found.case_count, wording.share(found.fitness), wording.share(found.precision))
    return tag(
        "tr",
        tag("td", tag("b", found.model.name), title=found.model.about),
        tag("td", broken or (holds if found.case_count else _badge("plain", "no case yet"))),
        [tag("td.number", number) for number in numbers],
    )


def _badge(tone: str, text: str) -> Markup:
    return tag(f"span.badge.{tone}", text)


def _prose(text: str) -> Content:
    """Messages set code between backticks."""
    parts = text.split("`")
    if len(parts) % 2 == 0:
        return text
    return [tag("code", part) if number % 2 else part for number, part in enumerate(parts)]


def _empty(text: str) -> Markup:
    return tag("p.card.faint", _prose(text))


def _left_out(count: int, noun: str) -> Content:
    return tag("p.faint.more", f"Not shown: {counted(count, noun)}.") if count else None


def _time(entry: Entry) -> datetime:
    return datetime.fromtimestamp(entry.time, UTC)
