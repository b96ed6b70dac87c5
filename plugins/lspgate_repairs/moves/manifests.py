"""The paths in manifests: a workspace's members, local dependencies and entry files."""

import posixpath
import re
from collections.abc import Iterator

from lspgate.api import SourceFile
from lspgate_repairs.moves.relocation import Relocation

_TOML = (
    r"""\b(?:path|build|readme)\s*=\s*["'](?P<path>[^"'\n]+)""",
    r"""\bmembers\s*=\s*\[(?P<paths>[^\]]*)""",
)
_GO = (r"(?<=\s)(?P<path>\.\.?/\S*)",)
_PATHS = {
    "Cargo.toml": _TOML,
    "pyproject.toml": _TOML,
    "go.mod": _GO,
    "go.work": _GO,
    "package.json": (r'"(?:file:|link:)?(?P<path>[\w@.-]*[./][\w@./-]+)"(?!\s*:)',),
}


async def rewrite(work: Relocation) -> None:
    manifests = [path for path in work.files if posixpath.basename(path) in _PATHS]
    folders = {path[: cut.start()] for path in work.files for cut in re.finditer("/", path)}
    for path, file in (await work.holding(["/", ".", "["], manifests)).items():
        before, after = (posixpath.dirname(each) or "." for each in (path, work.after(path)))
        for start, end in _paths_in(file.text, posixpath.basename(path)):
            written = file.text[start:end]
            target = posixpath.normpath(posixpath.join(before, written))
            new = posixpath.relpath(work.after(target), after)
            is_there = target in work.files or target in folders or target == "."
            if is_there and new != posixpath.normpath(written):
                is_marked = written.startswith(("./", "../")) and not new.startswith("..")
                work.edit(file, start, end, f"./{new}" if is_marked else new)
                if path.endswith(".json") and target in work.files:
                    await _keep_imports_by_name(work, file)
    for path, file in (await work.holding(["path"], {".gitmodules"} & {*work.files})).items():
        for inner in re.findall(r"^\s*path\s*=\s*(.*\S)", file.text, re.MULTILINE):
            if work.after(inner) != inner:
                work.gaps.append(f"{inner} is a submodule in {path}, which only git can move.")


def _paths_in(text: str, name: str) -> Iterator[tuple[int, int]]:
    for pattern in _PATHS[name]:
        for match in re.finditer(pattern, text):
            if match.lastgroup == "path":
                yield match.span("path")
            else:
                strings = re.compile(r"""["']([^"'\n]+)["']""").finditer(text, *match.span("paths"))
                yield from (string.span(1) for string in strings)


async def _keep_imports_by_name(work: Relocation, manifest: SourceFile) -> None:
    """TypeScript does not know that the entry follows, and would reach past it into the package."""
    if not (name := re.search(r'"name"\s*:\s*"([^"]+)"', manifest.text)):
        return
    entries = re.escape(name[1]) + "(/.*)?" * ('"exports"' in manifest.text)
    for path, edits in work.change.edits.items():
        if work.relative(path) in work.files and path != manifest.path:
            lines = (await work.read(work.relative(path))).lines
            edits[:] = [
                edit
                for edit in edits
                if not re.fullmatch(entries, lines[edit.start[0]][edit.start[1] : edit.end[1]])
            ]
