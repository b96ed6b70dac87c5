"""A move, with the edits that keep each language's imports whole."""

import posixpath

from lspgate.api import Call, Failure, servers_of
from lspgate.api.results import some_of
from lspgate_repairs.foreign import without_foreign
from lspgate_repairs.moves import go, manifests, mentions, python, relative, rust
from lspgate_repairs.moves.relocation import Relocation
from lspgate_repairs.plans import Move
from lspgate_repairs.proposals import Proposal, ask_for_edit
from lspgate_repairs.staging import admit_move, is_source

_COMPANIONS = {
    ".py": ".pyi",
    ".js": ".d.ts",
    ".mjs": ".d.mts",
    ".cjs": ".d.cts",
    ".rs": "",
    "": ".rs",
}
"""What belongs to the same module, by the end of the name. No end stands for a folder."""
_OWN_REWRITERS = {"python": python.rewrite, "go": go.rewrite}
"""gopls and pyright move nothing, and ty follows only a move that stays in its folder."""


async def propose_move(call: Call, old: str, new: str) -> Proposal:
    rules, (old, new) = call.place.rules, await admit_move(call, Move(old, new))
    root = call.place.boundary(old) or call.place.root
    if not rules.contains(root, new):
        raise Failure("bad-request", f"{call.show(new)} is outside {root}. Name a path in it.")
    files = {
        rules.relative(p, root) for p in (await call.journal(root)).files if is_source(call, p)
    }
    move = Move(rules.relative(old, root), rules.relative(new, root))
    work = Relocation(call, root, files, [move, *_companions(move, files)])
    work.change.moves = [Move(*map(work.locate, each)) for each in work.moves]
    languages: dict[str | None, str] = {}
    for path in work.carried():
        languages.setdefault(servers_of(call).kinds(call).language_of_code(path), path)
    for language, path in languages.items():
        if language in _OWN_REWRITERS:
            await _OWN_REWRITERS[language](work)
        elif language:
            await _ask_server(work, language, path)
    await relative.rewrite(work)
    await manifests.rewrite(work)
    await _note_links(work)
    await mentions.note(work)
    title = "Move " + ", ".join(f"{call.show(a)} to {call.show(b)}" for a, b in work.change.moves)
    proposal = Proposal(title, "move", None, work.change, work.gaps, work.notes)
    return await without_foreign(call, proposal)


def _companions(move: Move, files: set[str]) -> list[Move]:
    old, ending = posixpath.splitext(move.old) if move.old in files else (move.old, "")
    other, new = _COMPANIONS.get(ending), move.new.removesuffix(ending)
    if other is None or not move.new.endswith(ending) or new.startswith(f"{old}/"):
        return []
    is_there = old + other in files if other else any(p.startswith(f"{old}/") for p in files)
    return [Move(old + other, new + other)] if is_there else []


async def _ask_server(work: Relocation, language: str, path: str) -> None:
    call, uri = work.call, work.call.place.rules.to_uri
    files = [{"oldUri": uri(old), "newUri": uri(new)} for old, new in work.change.moves]
    try:
        change, gaps, _ = await ask_for_edit(
            call, work.locate(path), "workspace/willRenameFiles", {"files": files}
        )
    except Failure as failure:
        if failure.reason not in ("unsupported-language", "no-server-installed", "disabled"):
            raise
        # Where no file holds its name, none can import it.
        names = {posixpath.basename(old).partition(".")[0] for old, _ in work.moves}
        kinds, carried = servers_of(call).kinds(call), set(work.carried())
        others = [p for p in work.files if kinds.language_of_code(p) == language]
        users = await work.holding(names, [p for p in others if p not in carried])
        lack = f"No server for {language} updates imports on a move"
        if users:
            work.gaps.append(f"{lack}, and its name is in {some_of(list(users))}.")
        else:
            work.notes.append(f"{lack}. Check those in the files that moved.")
        return
    work.gaps += gaps
    for edited, edits in change.edits.items():
        work.change.edits.setdefault(edited, []).extend(edits)
    if language == "rust":
        await rust.review(work, is_followed=bool(change))


async def _note_links(work: Relocation) -> None:
    """A link is not rewritten, so it may lead nowhere once one of its ends has moved."""
    place, parted = work.call.place, []
    for link in sorted((await work.call.journal(work.root)).links):
        start, end = work.relative(link), work.relative(await place.real_path(link))
        before = posixpath.relpath(end, posixpath.dirname(start) or ".")
        after = posixpath.relpath(work.after(end), posixpath.dirname(work.after(start)) or ".")
        if before != after and not place.rules.is_absolute(end):
            parted.append(start)
    if parted:
        work.gaps.append(f"These symbolic links would lead elsewhere: {some_of(parted)}.")
