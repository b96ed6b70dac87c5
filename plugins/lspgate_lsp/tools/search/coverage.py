"""Which files a server searches by itself, and bringing the others to its notice."""

import re
from collections.abc import Sequence

from lspgate.api import Call, Failure
from lspgate_lsp.declarations.names import last_word
from lspgate_lsp.tools.locations import Target
from lspgate_lsp.tools.search.scope import Candidate, Unsearched, place
from lspgate_projects.compiled import FOR_ONE_SYSTEM
from lspgate_projects.reading import read_all
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.session import ServerSession
from lspgate_servers.text_search import family_of_file

_MAX_PROJECTS = 64
_MAX_OPENED = 600
_AT_ONCE = 16
_MAX_DEFINING = 100


async def cover(
    services: LspServices,
    call: Call,
    session: ServerSession,
    candidates: Sequence[Candidate],
    unsearched: Unsearched,
) -> set[str]:
    """Prepare the session's next search. Returns the files that it takes in, or that are named."""
    record, paths = session.server.launch.record, [each.path for each in candidates]
    if record.project_files:
        # It searches each open file, and all of that file's project.
        projects: dict[object, list[str]] = {}
        for each in candidates:
            projects.setdefault(each.membership.holder, []).append(each.path)
        loose, held = projects.pop(None, []), [*projects.values()]
        seeds = [*(own[0] for own in held[:_MAX_PROJECTS]), *loose[:_MAX_OPENED]]
        files = await read_all(call, seeds)
        for file in files.values():
            session.include(file)
        if record.barrier == "tsserver" and len(files) > 1:
            # It would search the other projects as they last were. This updates them all.
            session.open(first := next(iter(files.values())))
            subject = {"file": call.place.rules.to_uri(first.path)}
            await session.server.ask_tsserver("compileOnSaveAffectedFileList", subject)
        if rest := [*loose[_MAX_OPENED:], *(path for own in held[_MAX_PROJECTS:] for path in own)]:
            too_many = f"That is more than {record.id} searches at once. Search their text."
            unsearched.add(too_many, rest)
    elif record.searches_open_files:
        await _check_all(call, session, paths, unsearched)
    else:
        paths = await indexed(services, call, session.server.launch, paths)
    if not await session.await_index():
        unsearched.add(session.still_indexing)
    return set(paths)


async def _check_all(
    call: Call, session: ServerSession, paths: Sequence[str], unsearched: Unsearched
) -> None:
    """The server remembers a file's names after it is closed, so few need be open at once."""
    for start in range(0, len(paths), _AT_ONCE):
        if start:
            call.progress(f"Read {start:,} of {len(paths):,} files with {session.server.id}…")
        some = paths[start : start + _AT_ONCE]
        files = await read_all(call, some)
        if unread := [path for path in some if path not in files]:
            unsearched.add("They cannot be read as text, or are too large.", unread)
        for path, verdict in zip(files, await session.diagnose([*files.values()]), strict=True):
            if isinstance(verdict, Failure):
                unsearched.add(verdict.message, [path])
        session.close(some)
    session.forget_replies()


async def cover_word(
    services: LspServices,
    call: Call,
    session: ServerSession,
    sample: str,
    word: str,
    unsearched: Unsearched,
) -> list[str]:
    """`cover` for the server's files with a word, or part of one. Returns those left to ask."""
    launch, family = session.server.launch, await family_of_file(call, sample)
    paths = await services.texts.holding(call, word, family, whole=False) if word else []
    own = [each for each in await place(services, call, paths) if each.is_served_by(launch)]
    covered = await cover(services, call, session, own, unsearched)
    return [each.path for each in own if each.path not in covered]


async def cover_definition(
    services: LspServices, call: Call, session: ServerSession, sample: str, word: str
) -> None:
    """For a server with no index, which knows a declaration but not the body in another file.

    A common word is in too many files to read them all. Bodies mostly begin in the first column.
    """
    family = await family_of_file(call, sample)
    paths = await services.texts.holding(call, word, family) if word else []
    if len(paths) > _MAX_DEFINING:
        begins = re.compile(rf"^(?=\S).*\b{re.escape(word)}\b", re.MULTILINE)
        files = await read_all(call, paths)
        paths = sorted(files, key=lambda path: not begins.search(files[path].text))[:_MAX_DEFINING]
    placed = await place(services, call, paths)
    own = [each.path for each in placed if each.is_served_by(session.server.launch)]
    await _check_all(call, session, own, Unsearched(call))


async def indexed(
    services: LspServices, call: Call, launch: Launch, paths: Sequence[str]
) -> list[str]:
    """Those of its own files that a server with an index is sure to have in it."""
    record, rules = launch.record, call.place.rules
    projects, found = await services.projects(call), []
    tagged = await services.texts.holding(call, "go:build", "go") if record.language == "go" else ()
    for path in paths:
        membership = await projects.membership(path, record)
        is_left_out = membership.left_out_by and not record.searches_excluded
        is_hidden = "/." in f"/{rules.relative(path, launch.root)}"
        is_conditional = path.endswith(FOR_ONE_SYSTEM) or path in tagged
        is_hidden |= not record.serves(rules.name(path))
        if not (is_left_out or is_hidden or is_conditional or membership.faulty):
            found.append(path)
    return found


async def are_current(call: Call, session: ServerSession, found: Sequence[Target]) -> list[bool]:
    """False for what a server with no index remembers of a file that has since lost the name."""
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
