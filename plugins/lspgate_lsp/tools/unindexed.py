"""Searching with a server that has no index: it knows the files that it checked, as they were."""

from collections.abc import Sequence

from lspgate.api import Call, Failure
from lspgate_lsp.catalog.records import extension
from lspgate_lsp.servers.session import ServerSession
from lspgate_lsp.services import LspServices
from lspgate_lsp.tools.locations import Target, columns, last_word
from lspgate_lsp.tools.search_scope import read_all

_MAX_READ = 20_000
_MAX_CHECKED = 100


async def introduce(
    services: LspServices, call: Call, session: ServerSession, word: str, *, whole: bool = True
) -> str | None:
    """Have the server check each file with the word. Returns why a search may still be partial."""
    launch = session.server.launch
    if not launch.record.searches_open_files or not word:
        return None
    listed = await services.listings.files(call, launch.root)
    paths = [path for path in listed if extension(path) in launch.record.extensions]
    files = (await read_all(call, paths[:_MAX_READ])).values()
    having = [file for file in files if word.lower() in file.text.lower()]
    having = [file for file in having if not whole or columns(file.text, word)]
    verdicts = await session.diagnose(having[:_MAX_CHECKED])
    if failure := next((verdict for verdict in verdicts if isinstance(verdict, Failure)), None):
        return failure.message
    if having[_MAX_CHECKED:] or paths[_MAX_READ:]:
        return (
            f"{session.server.id} searched only {len(verdicts)} files. "
            "Search the text for the rest."
        )
    return None


async def are_current(call: Call, session: ServerSession, found: Sequence[Target]) -> list[bool]:
    """False for what the server remembers of a file that has since lost the name, or is gone."""
    launch, rules = session.server.launch, call.place.rules
    if not launch.record.searches_open_files:
        return [True] * len(found)
    paths = [rules.from_uri(target.uri) or "" for target in found]
    own = {path for path in paths if rules.contains(launch.root, path)}
    files = await read_all(call, sorted(own))
    return [
        path not in own or (path in files and last_word(target.name or "") in files[path].text)
        for path, target in zip(paths, found, strict=True)
    ]
