"""Which of the host's folders its programs need in order to run."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lspgate_paths import POSIX, folders_up

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store")

_SETTINGS = (
    *("ld.so.*", "alternatives", "passwd", "group", "nsswitch.conf", "localtime", "os-release"),
    *("ssl/certs", "ssl/openssl.cnf", "crypto-policies", "java*", "python3*", "perl"),
)
"""What programs need of /etc. The rest of it may hold credentials."""

_PREFIX_MARKS = ("pyvenv.cfg", "conda-meta", "go.env", "lib/jvm.cfg", "lib/python3*/os.py")
_PREFIX_PARTS = ("lib", "lib64", "libexec", "include")

_TOOLCHAINS = {
    "RUSTUP_HOME": (".rustup", ["."]),
    "CARGO_HOME": (".cargo", ["registry", "git/checkouts"]),
    "GOPATH": ("go", ["pkg/mod"]),
    "MAVEN_USER_HOME": (".m2", ["repository"]),
    "PYENV_ROOT": (".pyenv", ["libexec", "pyenv.d", "plugins", "versions", "version"]),
    "ASDF_DATA_DIR": (".asdf", ["installs", "plugins"]),
    "MISE_DATA_DIR": (".local/share/mise", ["installs"]),
    "VOLTA_HOME": (".volta", ["tools"]),
}
"""Per variable: its default below the home folder, and the parts that hold no credentials."""


def system_folders() -> list[str]:
    settings = [str(path) for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    return list(filter(os.path.exists, [*SYSTEM, *settings]))


def toolchain_homes(env: Mapping[str, str], home: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each version manager or module cache that exists: its variable, its folder, its parts."""
    for variable, (default, parts) in _TOOLCHAINS.items():
        top = env.get(variable) or os.path.join(home, default)
        if os.path.isabs(top) and os.path.isdir(top):
            yield variable, top, [POSIX.join(top, part) for part in parts]


def needs_of(folders: Iterable[str], home: str) -> set[str]:
    """These folders of programs, with the installations that they and their links belong to."""
    pending, seen, needs = list(folders), set(), set()
    while pending:
        folder = os.path.normpath(pending.pop())
        if folder in seen or not os.path.isdir(folder):
            continue
        seen.add(folder)
        needs |= _installation(folder, home)
        pending.append(os.path.realpath(folder))
        with suppress(OSError), os.scandir(folder) as entries:
            for link in [entry.path for entry in entries if entry.is_symlink()]:
                if os.path.isfile(link):
                    hops = list(_hops(link))
                    needs.update(hops)
                    above = {os.path.dirname(hop) for hop in hops}
                    pending += [found for found in above if _is_installed(found)]
    return needs


def interpreter_of(virtualenv: str) -> list[str]:
    """What a virtualenv needs of the Python that it was made from.

    The workspace chooses where this link leads, so it counts only if a Python lies there.
    """
    needs = []
    for hop in _hops(f"{virtualenv}/bin/python"):
        folder, name = os.path.split(hop)
        prefix = Path(folder).parent
        if name.startswith(("python", "pypy")) and any(prefix.glob("lib/py*3*/os.py")):
            needs += [hop, str(prefix / "lib")]
    return needs


def _installation(folder: str, home: str) -> set[str]:
    above = [folder, *folders_up(POSIX, folder)]
    if modules := [found for found in above if POSIX.name(found) == "node_modules"]:
        return {modules[-1]}
    prefix = POSIX.parent(folder)
    if POSIX.name(folder) != "bin" or prefix == home:
        return {folder}
    # ~/.local is a prefix too, but it also holds the data of all the user's programs.
    if POSIX.name(prefix) != ".local" and any(any(Path(prefix).glob(m)) for m in _PREFIX_MARKS):
        return {prefix}
    return {folder, *(os.path.join(prefix, part) for part in _PREFIX_PARTS)}


def _is_installed(folder: str) -> bool:
    """A link to a file in any other folder, such as ~/Downloads, brings only that file."""
    return POSIX.name(folder) in ("bin", "libexec") or "/node_modules/" in folder


def _hops(link: str) -> Iterator[str]:
    """Each path that a chain of links passes through."""
    for _ in range(40):
        if not os.path.islink(link):
            return
        link = POSIX.join(os.path.realpath(os.path.dirname(link)), os.readlink(link))
        yield link
