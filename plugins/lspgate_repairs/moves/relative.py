"""Relative imports in web code that its server leaves: assets, mocks, and files in no project."""

import posixpath
import re

from lspgate_repairs.moves.relocation import Relocation

_SCRIPTS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_IMPORTERS = (*_SCRIPTS, ".vue", ".svelte", ".astro", ".mdx", ".css", ".scss", ".less")
_SPECIFIER = re.compile(
    r"(?:\b(?:from|import|@use|@forward)\s*"
    r"|\b(?:import|require|require\.resolve|URL|url|(?:jest|vi)\.\w+)\(\s*)"
    r"""["'](?P<path>\.\.?(?:/[^"'?#\n]*)?)[?#"']"""
)
_OMITTED = ("", *_SCRIPTS, ".d.ts", ".json", *(f"/index{end}" for end in (*_SCRIPTS, ".d.ts")))
_COMPILED = ((".js", ".ts"), (".js", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts"))
_ENDINGS = (*(("", omitted) for omitted in _OMITTED), *_COMPILED)
"""How a specifier ends, and how its file then ends."""


async def rewrite(work: Relocation) -> None:
    importers = [path for path in work.files if path.endswith(_IMPORTERS)]
    names = {
        part.partition(".")[0] or part for old, _ in work.moves for part in old.split("/")[-1:]
    }
    # `./folder` and `..` can name an index file.
    words = ["./", "'.'", '"."', "'..'", '".."'] if "index" in names else names
    found = await work.holding(words, importers) | await work.holding(
        ["."], work.carried(*_IMPORTERS)
    )
    for path, file in found.items():
        for match in _SPECIFIER.finditer(file.text):
            if new := _respelled(work, path, match["path"]):
                work.edit(file, *match.span("path"), new)


def _respelled(work: Relocation, importer: str, specifier: str) -> str | None:
    """None where it names no file, or may stay."""
    named = _resolve(work, importer, specifier)
    if named is None:
        return None
    target, written = named
    folder, new = posixpath.dirname(work.after(importer)), work.after(target)
    if new in (path for path, _ in _meanings(folder, specifier)):
        return None
    omitted = target.removeprefix(_joined(importer, specifier).removesuffix(written))
    if omitted or written:
        new = re.sub(r"(\.d)?\.\w+$", "", new) + written
        new = new.removesuffix("/index") if "index" in omitted else new
    path = posixpath.relpath(new, folder or ".")
    return path if re.match(r"\.\.?(/|$)", path) else f"./{path}"


def _resolve(work: Relocation, importer: str, specifier: str) -> tuple[str, str] | None:
    meanings = _meanings(posixpath.dirname(importer), specifier)
    return next((meaning for meaning in meanings if meaning[0] in work.files), None)


def _joined(importer: str, specifier: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))


def _meanings(folder: str, specifier: str) -> list[tuple[str, str]]:
    """Each file that it could name, with the ending that it has in place of the file's."""
    path = posixpath.normpath(posixpath.join(folder, specifier))
    return [
        (posixpath.normpath(path.removesuffix(written) + real), written)
        for written, real in _ENDINGS
        if path.endswith(written)
    ]
