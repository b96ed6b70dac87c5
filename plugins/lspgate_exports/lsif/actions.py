"""`export lsif`."""

from dataclasses import replace
from datetime import UTC, datetime
from weakref import WeakKeyDictionary

from lspgate.api import Call, Host, Result, counted
from lspgate_exports import params
from lspgate_exports.lsif.dump import Dump, Summary
from lspgate_exports.mining.graph import one_line
from lspgate_exports.output import output_to

_SHOWN_SKIPS = 20
_MEDIA_TYPES = {"ndjson": "application/x-ndjson", "json": "application/json"}
_last_dumps: WeakKeyDictionary[Host, dict[tuple[str, str], str]] = WeakKeyDictionary()
"""What each workspace's last dump held."""


async def export(call: Call, given: params.Lsif) -> Result:
    root = given.project_root or call.place.root
    async with output_to(call, given.output) as output:
        dump = Dump(call, output, as_array=given.output_format == "json")
        summary = await dump.write(root, given.include_conformance_nodes)
    warnings = [one_line(skip.describe()) for skip in summary.skipped[:_SHOWN_SKIPS]]
    if left := len(summary.skipped) - len(warnings):
        warnings.append(f"… and {counted(left, 'more file')}; --json lists all.")
    description = "\n".join([_describe(summary), *warnings])
    when = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    _last_dumps.setdefault(call.host, {})[call.site] = (
        f"{one_line(call.show(root))} at {when}\n{description}"
    )
    result = output.result(
        _MEDIA_TYPES[given.output_format],
        description,
        documents=summary.documents.total(),
        elements=summary.elements,
        skipped=[vars(skip) for skip in summary.skipped],
        warnings=warnings,
    )
    if any(skip.is_transient for skip in summary.skipped):
        return replace(result, status="unknown", reason="incomplete")
    return result


def last_dump(call: Call) -> str | None:
    return _last_dumps.get(call.host, {}).get(call.site)


def _describe(summary: Summary) -> str:
    languages = ", ".join(language for language, _ in summary.documents.most_common())
    return (
        f"{counted(summary.documents.total(), 'document')} ({languages}), "
        f"{counted(summary.vertices['range'], 'range')}, "
        f"{counted(summary.vertices['moniker'], 'moniker')}, "
        f"{counted(summary.elements, 'element')} in all."
    )
