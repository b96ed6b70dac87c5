"""Reading many files at once."""

from collections.abc import Sequence

from lspgate.api import Call, Failure, SourceFile
from lspgate_lsp.together import all_of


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
