"""Where a C or C++ file's compiler flags come from, and whether they are only a guess."""

import asyncio
import json
import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from lspgate.api import Failure, Place
from lspgate_paths import PathRules, folders_up
from lspgate_projects.settings_files import read_text

DATABASE = "compile_commands.json"
_USUAL = (DATABASE, f"build/{DATABASE}", "compile_flags.txt")
"""Where clangd looks, in each folder above a file."""
_CONFIGURED = re.compile(r"""^[^#\n]*\bCompilationDatabase:\s*["']?([^"'#,}\r\n]+)""", re.MULTILINE)
_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_MAX_BYTES = 2**26


async def flags_above(place: Place, tree: str, path: str) -> str | None:
    """The file that clangd takes the flags from when it is left alone. It may be missing."""
    rules, folders = place.rules, folders_up(place.rules, path, tree)
    names = [rules.join(folder, name) for folder in folders for name in (".clangd", *_USUAL)]
    present = [name for name, kind in zip(names, await place.kinds(names), strict=True) if kind]
    for settings in [name for name in present if rules.name(name) == ".clangd"]:
        present.remove(settings)
        named = _CONFIGURED.search(await read_text(place, settings) or "")
        if named and named[1].strip() != "Ancestors":
            return rules.join(rules.parent(settings), named[1].strip(), DATABASE)
    return next(iter(present), None)


async def build_folder(place: Place, tree: str, path: str, known: Collection[str]) -> str | None:
    """Where clangd finds no flags, the nearest other folder with a database, as `out/debug`."""
    rules = place.rules
    unusual = sorted((at for at in known if rules.name(at) != "build"), key=lambda f: (len(f), f))
    if not unusual or await flags_above(place, tree, path):
        return None
    above = folders_up(rules, path, tree)
    return next((at for folder in above for at in unusual if rules.contains(folder, at)), None)


async def why_guessed(place: Place, tree: str, path: str, build: str | None) -> str | None:
    """None where the project says how this very file is compiled."""
    rules = place.rules
    source = rules.join(build, DATABASE) if build else await flags_above(place, tree, path)
    if source is None or not (await place.kinds([source]))[0]:
        return (
            f"The compiler's flags are a guess, as there is no {DATABASE} or compile_flags.txt. "
            "CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON."
        )
    is_header = path.lower().endswith(_HEADERS)
    is_listed = await _lists(place, source, path) if rules.name(source) == DATABASE else None
    if is_listed or (is_listed is None and not is_header):
        return None
    if is_header:
        return "No build compiles a header alone, so the files that include it are the judge."
    shown = rules.relative(source, place.root)
    return f"The compiler's flags are a guess, as {shown} lacks this file. Configure anew."


async def _lists(place: Place, database: str, path: str) -> bool | None:
    """None for a database that clangd may read, but that is too large to fetch."""
    try:
        data = await place.read(database, _MAX_BYTES)
    except Failure as failure:
        return None if "too large" in failure.message else False
    namesakes = (await asyncio.to_thread(_files, place.rules, data)).get(place.rules.name(path), ())
    # The build may have been configured through a link to the workspace.
    return path in namesakes or path in [await place.real_path(each) for each in namesakes]


@lru_cache(maxsize=2)
def _files(rules: PathRules, data: bytes) -> Mapping[str, set[str]]:
    """The paths that a database lists, by their names."""
    found: dict[str, set[str]] = {}
    try:
        for entry in json.loads(data):
            path = rules.join(entry["directory"], entry["file"])
            found.setdefault(rules.name(path), set()).add(path)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}  # clangd cannot read it either, and guesses.
    return found
