"""`reopen`, with the included headers read as a compiler reads them.

clangd keeps a file's leading includes in a *preamble*, whose function bodies it skips. A fault in
an inline function, or in a template's instantiation, would then pass.
"""

import re

from lspgate.api import Failure, SourceFile
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.barriers.reopen import reopen
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bR"|"[^"\n]*"|(?P<include>^[ \t]*\#(?=[ \t]*(?:include|import)))""",
    re.MULTILINE | re.DOTALL,
)
_END_OF_PREAMBLE = "/**/"
"""After a `#` it means nothing to the compiler, and it moves no line."""
_FOREIGN_FLAG = ("drv_unknown_argument", "-Wunknown-warning-option", "-Wignored-optimization")
_ERRORS_TO_ALL = (
    *("-Wimplicit-function-declaration", "-Wimplicit-int", "-Wint-conversion", "-Wreturn-mismatch"),
    *("-Wincompatible-function-pointer-types", "-Wc++11-narrowing"),
)
"""Clang files these under warnings, but the standards forbid them."""


async def clangd(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    if server.has_editor:  # Typing needs the preamble's speed.
        return await reopen(server, sync, file)
    sent = _without_preamble(file)
    found = [
        _plain(raw, file, sent)
        for raw in await reopen(server, sync, sent)
        if not str(raw.get("code")).startswith(_FOREIGN_FLAG)
    ]
    errors = {str(raw.get("code")): raw for raw in found if raw.get("severity") == 1}
    for code in (code for code in errors if code.startswith(("drv_", "fe_"))):
        cause = f"{server.id} cannot use this file's compiler flags: {errors[code]['message']}."
        raise Failure("unconfirmed", f"{cause} Remove the flag under `CompileFlags` in .clangd.")
    return [_weighed(raw, lacks_header="pp_file_not_found" in errors) for raw in found]


def _without_preamble(file: SourceFile) -> SourceFile:
    text = file.text
    # What looks like an include may be in a comment, or in a raw string.
    first = next((t for t in _TOKEN.finditer(text) if t["include"] or t[0] == 'R"'), None)
    if first is None or not first["include"]:
        return file
    marked = text[: first.end()] + _END_OF_PREAMBLE + text[first.end() :]
    return SourceFile(file.path, marked.encode())


def _plain(raw: Raw, file: SourceFile, sent: SourceFile) -> Raw:
    span = {end: _unmoved(at, file, sent) for end, at in raw["range"].items()}
    # A fault is the same whether or not some other name has come to look like its cure.
    code = {"code": str(raw["code"]).removesuffix("_suggest")} if raw.get("code") else {}
    return {**raw, **code, "range": span}


def _unmoved(at: Raw, file: SourceFile, sent: SourceFile) -> Raw:
    number = at["line"] + 1
    line = sent.line(number)
    is_moved = line != file.line(number) and at["character"] > line.find("#") + 1
    return {**at, "character": at["character"] - len(_END_OF_PREAMBLE) * is_moved}


def _weighed(raw: Raw, *, lacks_header: bool) -> Raw:
    """An error that the project's own compiler need not give is a warning."""
    code = str(raw.get("code"))
    if raw.get("severity") != 1 or code == "pp_file_not_found":
        return raw
    if lacks_header:
        why = "It may follow from the missing header"
    elif code.startswith("-W") and not code.startswith(_ERRORS_TO_ALL):
        why = "Clang takes it for an error, and another compiler may not"
    else:
        return raw
    return {**raw, "severity": 2, "message": f"{raw['message']}\n({why}.)"}


BARRIER = Barrier(clangd)
