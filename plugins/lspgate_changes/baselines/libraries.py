"""Giving a replica the workspace's installed packages, with no way back to the workspace.

Packages are linked one by one. A workspace link in `node_modules` and an editable install would
lead to today's files and hide what a change broke, so both are pointed at the replica.
"""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from lspgate.api import Call, Failure, servers_of
from lspgate_changes.baselines.files import run
from lspgate_changes.tree.reading import read_links
from lspgate_paths import POSIX

OUTER_VENV = "../venv"
"""Where a replica has an environment that lies outside the workspace. A number follows."""

_FIND = """
find . -name .git -prune -o -name node_modules -prune -print -o -name site-packages -prune \\
  -o \\( -name pyvenv.cfg -o -name conda-meta \\) -prune -print 2>/dev/null
for link; do [ -e "$link/pyvenv.cfg" ] && echo "./$link/pyvenv.cfg"; done; true
"""
_ENTRIES = """
list() { for entry; do [ -e "$entry" ] && printf '%s\\0' "$entry"; done; }
for top; do
  case $top in
    */node_modules) for entry in "$top"/* "$top"/.[!.]*; do
      case ${entry##*/} in @*) list "$entry"/* ;; *) list "$entry" ;; esac; done ;;
    *) list "$top"/pyvenv.cfg "$top"/bin/* "$top"/lib*/*/site-packages/* ;;
  esac
done; true
"""
_SYSTEM_PATHS = (
    "import glob, site\nfor top in (*site.getsitepackages(), site.USER_SITE):\n"
    " for name in glob.glob(glob.escape(top) + '/*.pth'): print(open(name).read())"
)


@dataclass
class Libraries:
    """What to write into a replica. Names are relative to its root."""

    folders: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    venv: str | None = None
    """The caller's."""
    venvs: dict[str, str] = field(default_factory=dict)
    """Each project's, by its folder."""


def repoint(call: Call, root: str, data: bytes) -> bytes:
    """The text with the workspace's path replaced by the replica's."""
    spellings = {call.place.root, *([call.workspace] if call.place.installs_on_host else [])}
    pattern = b"|".join(re.escape(os.fsencode(spelling)) for spelling in spellings)
    return re.sub(rb"(?:%b)(?![\w.-])" % pattern, lambda _: os.fsencode(root), data)


def repoint_link(call: Call, root: str, link: str, target: str) -> str:
    """The target for the replica's copy of a link, whose own path is absolute."""
    absolute = POSIX.join(POSIX.parent(link), target)
    return os.fsdecode(repoint(call, root, os.fsencode(absolute)))


async def find_libraries(call: Call, root: str, links: Collection[str]) -> Libraries:
    place, libraries = call.place, Libraries()
    found = await run(call, place.root, ["sh", "-c", _FIND, "sh", *links])
    names = (re.sub(r"/(pyvenv\.cfg|conda-meta)$", "", name) for name in found.splitlines())
    tops = {call.locate(name): name[2:] for name in names if name != "."}
    libraries.folders = list(tops.values())
    if place.caller_venv:
        libraries.venv = tops.setdefault(place.caller_venv, f"{OUTER_VENV}{len(tops)}")
    for folder, venv in servers_of(call).venvs(call).items():
        if venv in tops or (await place.kinds([venv]))[0]:
            libraries.venvs[call.show(folder)] = tops.setdefault(venv, f"{OUTER_VENV}{len(tops)}")
    if all(top.endswith("/node_modules") for top in tops):
        await _refuse_system_install(call, root)
    entries = (await run(call, "/", ["sh", "-c", _ENTRIES, "sh", *tops])).split("\0")[:-1]
    targets = await read_links(call, [entry for entry in entries if "/node_modules/" in entry])
    for entry in entries:
        top = next(folder for folder in _above(entry) if folder in tops)
        name = tops[top] + entry[len(top) :]
        if entry.endswith((".pth", "/pyvenv.cfg")):
            data = await place.read(entry, 2**19)
            libraries.files[name] = repoint(call, root, data) if entry.endswith(".pth") else data
        elif entry in targets:
            libraries.links[name] = repoint_link(call, root, entry, targets[entry])
        else:
            libraries.links[name] = entry
    for top, name in tops.items():
        if not top.endswith("/node_modules"):  # A conda environment serves as a virtualenv's base.
            libraries.files.setdefault(f"{name}/pyvenv.cfg", os.fsencode(f"home = {top}/bin\n"))
    return libraries


async def _refuse_system_install(call: Call, root: str) -> None:
    if python := (await call.place.which(["python3"])).get("python3"):
        paths = os.fsencode(await run(call, "/", [python, "-c", _SYSTEM_PATHS], check=False))
        if repoint(call, root, paths) != paths:
            raise Failure(
                "incomplete",
                "The project is installed as editable outside any virtualenv, so no copy of it "
                "can be checked. Install it into a virtualenv.",
            )


def _above(path: str) -> list[str]:
    return [path[: found.start()] for found in re.finditer("/", path)][::-1]
