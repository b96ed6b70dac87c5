"""Making sure that a search covers the whole project, or knowing that it does not."""

from collections import Counter
from collections.abc import Sequence

from lspgate.api import Call, Failure, SourceFile
from lspgate_lsp.catalog.records import extension
from lspgate_lsp.servers.session import ServerSession
from lspgate_lsp.services import LspServices
from lspgate_lsp.together import all_of
from lspgate_paths import folders_up

_MAX_PROJECTS = 48
_MAX_LOOSE_FILES = 2000
_MAX_OPENED = 600


async def widen(
    services: LspServices, call: Call, session: ServerSession, word: str
) -> tuple[list[str], str | None]:
    """Prepare a search for `word`. Returns notes, and why the answer may be partial."""
    notes: list[str] = []
    gap = None
    if session.server.launch.record.project_files:
        notes, gap = await _open_projects(services, call, session, word)
    if not await session.await_index():
        gap = session.still_indexing
    return notes, gap


async def read_all(call: Call, paths: Sequence[str]) -> dict[str, SourceFile]:
    """Those of these files that the caller may read, and that are text."""

    async def read(path: str) -> SourceFile | None:
        try:
            return await call.read(await call.place.admit(path))
        except Failure as failure:
            if failure.reason not in ("unreadable", "not-authorized"):
                raise
            return None

    files: dict[str, SourceFile] = {}
    for start in range(0, len(paths), 64):
        some = paths[start : start + 64]
        read_files = await all_of([read(path) for path in some])
        files |= {path: file for path, file in zip(some, read_files, strict=True) if file}
    return files


async def _open_projects(
    services: LspServices, call: Call, session: ServerSession, word: str
) -> tuple[list[str], str | None]:
    """Open a file of each project, and each file outside all projects that has the word."""
    launch, rules = session.server.launch, call.place.rules
    files = await services.listings.files(call, launch.root)
    projects = {rules.parent(p) for p in files if rules.name(p) in launch.record.project_files}
    members: dict[str | None, list[str]] = {}
    for path in files:
        if extension(path) in launch.record.extensions:
            above = folders_up(rules, path, launch.root)
            members.setdefault(next((f for f in above if f in projects), None), []).append(path)
    loose = members.pop(None, [])
    searched = sorted(project for project in members if project)[:_MAX_PROJECTS]
    seeds = await read_all(call, [_typical(members[project]) for project in searched])
    candidates = await read_all(call, loose[:_MAX_LOOSE_FILES])
    having = [file for file in candidates.values() if word.lower() in file.text.lower()]
    for file in (*seeds.values(), *having[:_MAX_OPENED]):
        session.include(file)
    notes, gap = [], None
    if len(members) > 1:
        notes = [f"Searched the projects in: {', '.join(map(call.show, searched))}."]
    if len(members) > len(searched) or len(loose) > _MAX_LOOSE_FILES or having[_MAX_OPENED:]:
        manifest = launch.record.project_files[0]
        gap = f"There are too many projects, or files without a {manifest}, to search them all."
    return notes, gap


def _typical(paths: Sequence[str]) -> str:
    """A file that its project is sure to include: not a test, nor a lone configuration script."""

    def kind(path: str) -> tuple[str, str]:
        return path.replace("\\", "/").rpartition("/")[0], extension(path)

    crowds = Counter(map(kind, paths))
    return max(paths, key=lambda path: ("/src/" in path, ".test." not in path, crowds[kind(path)]))
