"""Reading a file that a server pointed at, which may be an installed library's."""

import re

from lspgate.api import Call, Failure, SourceFile
from lspgate_servers.catalog.records import catalog_of

_INSTALLED = re.compile(
    r"/(site-packages|dist-packages|node_modules)/"
    r"|/lib(64)?/(python|pypy)3[\d.]*t?/|/Python[\w.-]*/Lib/|/typeshed[\w-]*/"
    r"|@v\d+\.\d+\.\d+[^/]*/"  # Go's module cache
    r"|/registry/src/|/git/checkouts/|/library/(core|alloc|std)/src/"
    r"|/java/library-sources/"
    r"|^/usr/(local/)?include/"
)
_GO_ROOT_MARK = "builtin/builtin.go"
_SOURCES = {".pyi": ".py", ".d.ts": ".js", ".d.mts": ".mjs", ".d.cts": ".cjs"}


async def read_pointed(call: Call, path: str | None) -> SourceFile | None:
    """None where the caller may not see it, or it is no text.

    A project decides where its server points, so that alone does not open the roots. Beyond them
    only an account without roots of its own sees anything, and only installed source code.
    """
    if path is None:
        return None
    try:
        try:
            path = await call.place.admit(path)
        except Failure as failure:
            if failure.reason != "not-authorized" or call.account.roots is not None:
                raise
            path = await call.place.real_path(path)
            if not await _is_installed_code(call, path):
                raise
        return await call.read(path)
    except Failure as failure:
        if failure.reason not in ("unreadable", "not-authorized"):
            raise
        return None


def source_of(path: str) -> str | None:
    """For a stub, where the file that it describes would be."""
    ends = (end for end in _SOURCES if path.endswith(end))
    return next((path.removesuffix(end) + _SOURCES[end] for end in ends), None)


async def _is_installed_code(call: Call, path: str) -> bool:
    plain = path.replace("\\", "/")
    if not catalog_of(call.config).is_code(call.place.rules.name(path)):
        return False
    if _INSTALLED.search(plain):
        return True
    tops = [path[: hit.end()] for hit in re.finditer("/src/", plain) if plain.endswith(".go")]
    marks = [call.place.rules.join(top, _GO_ROOT_MARK) for top in tops]
    return "file" in await call.place.kinds(marks)
