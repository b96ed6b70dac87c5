"""Finding the uses that Python hides in strings, such as `Name = Union[str, "Text"]`.

pyright learns that such a string is a type only when it checks the file. Until then a search for
references passes it over, and a rename leaves it behind.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from lspgate.api import Call, SourceFile
from lspgate_lsp.tools.locations import columns
from lspgate_projects.reading import read_all
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.session import ServerSession


async def ask_everywhere(
    call: Call, session: ServerSession, method: str, params: Raw, file: SourceFile, word: str
) -> Any:
    """The reply to a search for references or a rename, with quoted uses included."""
    reply = await session.ask(method, params, file)
    if session.server.launch.record.language != "python" or not word:
        return reply
    hits = Counter((call.place.rules.from_uri(uri), line) for uri, line in _lines(reply))
    part = r"[\w.\[\], |]*"
    quoted = re.compile(rf"""(^|[\[(,=|])\s*["']{part}\b{re.escape(word)}\b{part}["']""")
    doubtful = [
        source
        for path, source in (await read_all(call, [*{path for path, _ in hits if path}])).items()
        if any(
            word in line and quoted.search(line) and len(columns(line, word)) > hits[path, number]
            for number, line in enumerate(source.lines)
        )
    ]
    if not doubtful:
        return reply
    await session.diagnose(doubtful)
    for source in doubtful:
        session.include(source)
    return await session.ask(method, params, file)


def _lines(reply: Any) -> Iterator[tuple[str, int]]:
    """The URI and line of each location in a list, or of each edit in a workspace edit."""
    if isinstance(reply, dict):
        changes = [change for change in reply.get("documentChanges") or () if "edits" in change]
        edits = {change["textDocument"]["uri"]: change["edits"] for change in changes}
        edits = edits or reply.get("changes") or {}
        reply = [{"uri": uri, **edit} for uri, own in edits.items() for edit in own]
    return ((item["uri"], item["range"]["start"]["line"]) for item in reply or ())
