"""The replies to TypeScript's own requests for diagnostics."""

from lspgate.api import SourceFile
from lspgate.api.together import all_of
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync

_REQUESTS = ("syntacticDiagnosticsSync", "semanticDiagnosticsSync")
_TS_SEVERITIES = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}


async def tsserver(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    sync.documents.send(file)
    subject = {"file": server.rules.to_uri(file.path)}
    found = []
    replies = await all_of([server.ask_tsserver(request, subject) for request in _REQUESTS])
    for request, reply in zip(_REQUESTS, replies, strict=True):
        if not isinstance(reply, dict) or "body" not in reply:
            raise server.fault(f"gave no answer to {request}")
        found += reply["body"]
    return [
        {
            "range": {
                end: {"line": item[end]["line"] - 1, "character": item[end]["offset"] - 1}
                for end in ("start", "end")
            },
            "severity": _TS_SEVERITIES.get(item["category"], 1),
            "code": item.get("code"),
            "source": item.get("source", "typescript"),
            "message": item["text"],
        }
        for item in found
    ]


BARRIER = Barrier(tsserver, by_request=True)
