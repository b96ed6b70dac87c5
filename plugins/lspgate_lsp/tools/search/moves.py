"""The edits that a server makes for a move, in every project that names what moves."""

from typing import Any

from lspgate.api import Failure
from lspgate_lsp.tools.requests import FileRequest
from lspgate_lsp.tools.search.coverage import cover_word
from lspgate_lsp.tools.search.scope import Unsearched
from lspgate_servers.sessions.notifications import Raw

WILL_RENAME = "workspace/willRenameFiles"


async def ask_about_move(request: FileRequest, params: Raw) -> Any:
    """A `Failure("incomplete")` holds the `partial` edit."""
    call, session, rules = request.call, request.session, request.call.place.rules
    unsearched = Unsearched(call)
    session.include(request.file)
    for old in filter(None, (rules.from_uri(each["oldUri"]) for each in params["files"])):
        word = rules.name(old).partition(".")[0]
        word = rules.name(rules.parent(old)) if word in ("index", "mod") else word
        await cover_word(request.services, call, session, request.file.path, word, unsearched)
    reply = await session.ask(WILL_RENAME, params)
    if unsearched.gap:
        raise Failure("incomplete", unsearched.gap, partial=reply)
    return reply
