"""What `lspgate lsp` does with each method of LSP. Tests hold every status to a transcript."""

from collections import Counter

from lsprotocol.types import METHOD_TO_TYPES, message_direction

from lspgate.api import Call, Params, Result
from lspgate_compositor.capabilities import REFRESHES
from lspgate_compositor.editor import APPLY_EDIT
from lspgate_compositor.features import FEATURES
from lspgate_compositor.publisher import PUBLISH
from lspgate_compositor.routing import EXECUTE
from lspgate_compositor.service import CONTENT, PULL, SYNC

SUPPORTED, REFUSED, BLOCKED = "SUPPORTED_WITH_TRANSCRIPT", "REFUSED_BY_LAW_WITH_RECEIPT", "BLOCKED"

_SERVED = {
    *("initialize", "initialized", "shutdown", "exit", "$/cancelRequest", "$/progress"),
    *("window/logMessage", "window/showMessage", "window/workDoneProgress/create"),
    *("client/registerCapability", CONTENT, EXECUTE, PUBLISH, PULL),
    *SYNC,
    *FEATURES,
    *REFRESHES,
}


async def listing(call: Call, _: Params) -> Result:
    statuses = {
        method: SUPPORTED if method in _SERVED else REFUSED if method == APPLY_EDIT else BLOCKED
        for method in sorted(METHOD_TO_TYPES)
    }
    methods = [
        {
            "method": method,
            "status": status,
            "kind": "request" if METHOD_TO_TYPES[method][1] else "notification",
            "direction": message_direction(method),
        }
        for method, status in statuses.items()
    ]
    counts = Counter(statuses.values())
    lines = [f"{method:<42} {status}" for method, status in statuses.items()]
    lines.append(", ".join(f"{count} {status}" for status, count in counts.most_common()))
    return Result(text="\n".join(lines), data={"methods": methods, "counts": dict(counts)})
