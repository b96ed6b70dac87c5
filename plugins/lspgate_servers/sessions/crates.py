"""Which files `cargo check` never reached, because their crate or one that it needs is broken."""

import re
from collections.abc import Collection
from contextlib import suppress

from lspgate.api import Failure
from lspgate_paths import folders_up
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server

_NODE = re.compile(r'^\s*_(\d+)\[label="([^"]*)"', re.MULTILINE)
_EDGE = re.compile(r"_(\d+) -> _(\d+)")
# A crate's number is hexadecimal in `name(Crate(Id(380c)))`, and decimal in older forms.
_OWNER = re.compile(r"^Crate: [^(\n]*\((?:.*\bId\(([0-9a-f]+)|\D*(\d+))", re.MULTILINE)
_FUNCTIONS = (6, 12)
"""LSP's kinds of symbol for a method and a function."""
_ANYWHERE_FATAL = ("E0072", "E0391", "E0404", "E0405", "E0432", "E0463")
"""Cycles, and traits, imports and crates that do not resolve."""


class Crates:
    """The workspace's crates as rust-analyzer has them, for one run of `cargo check`."""

    def __init__(self, server: Server, files: Collection[str]) -> None:
        self._server = server
        self._files = files
        self._names: dict[int, str] = {}
        self._needs: dict[int, set[int]] = {}
        self._owners: dict[str, set[int]] = {}
        self._halts: dict[str, bool] = {}

    async def require_checked(self, path: str) -> None:
        server = self._server
        broken = sorted(
            file for file, push in server.notifications.latest_pushes() if any(map(_stops, push))
        )
        if not broken or server.rules.fold(path) in broken:
            return
        await self._load()
        failing = {crate: file for file in broken for crate in await self._crates_of(file)}
        own, name = await self._crates_of(path), server.rules.name(path)
        if not own or not own <= self._names.keys():
            cause = f"{server.id} does not say which crate has {name}, and some do not compile."
            raise Failure("unconfirmed", f"{cause} Fix those first.")
        # A crate with errors of its own has been reached.
        if unproved := own - failing.keys():
            needed = self._needed_by(unproved | await self._build_script_of(path)) - own
            if causes := sorted(needed & failing.keys()):
                crates = ", ".join(self._describe(crate, failing[crate]) for crate in causes)
                raise Failure(
                    "unconfirmed",
                    f"`cargo check` does not reach {name} while a crate that it needs fails to "
                    f"compile: {crates}. Fix that first.",
                )
        for file in broken:
            if own & await self._crates_of(file) and await self._may_halt(file):
                shown = server.rules.relative(file, server.launch.root)
                cause = f"An error in {shown} can stop rustc before it has checked the whole crate."
                raise Failure("unconfirmed", f"{cause} Fix that first.")

    async def _may_halt(self, file: str) -> bool:
        """rustc goes on after a lint, and after a fault in a function, which it checks by itself.

        Whether it does after any other error depends on the error and on its version.
        """
        if file not in self._halts:
            server, symbols = self._server, []
            subject = {"textDocument": {"uri": server.rules.to_uri(file)}}
            with suppress(Failure):
                symbols = [*(await server.ask("textDocument/documentSymbol", subject) or ())]
            for symbol in symbols:
                symbols += symbol.get("children") or ()
            functions = [each["range"] for each in symbols if each["kind"] in _FUNCTIONS]
            push = server.notifications.pushed(file)
            errors = filter(_stops, push.diagnostics if push else ())
            self._halts[file] = not all(_is_contained(found, functions) for found in errors)
        return self._halts[file]

    async def _load(self) -> None:
        if self._names:
            return
        server, rules = self._server, self._server.rules
        graph = str(await server.ask("rust-analyzer/viewCrateGraph", {"full": False}))
        for crate, needed in _EDGE.findall(graph):
            self._needs.setdefault(int(crate), set()).add(int(needed))
        # The graph does not show that a library waits for its build script.
        for script in [path for path in self._files if rules.name(path) == "build.rs"]:
            library = rules.join(rules.parent(script), "src/lib.rs")
            for crate in await self._crates_of(library):
                self._needs.setdefault(crate, set()).update(await self._crates_of(script))
        self._names = {int(crate): name for crate, name in _NODE.findall(graph)}

    async def _crates_of(self, path: str) -> set[int]:
        if path not in self._owners:
            server, status = self._server, ""
            subject = {"textDocument": {"uri": server.rules.to_uri(path)}}
            with suppress(Failure):  # It is an error to ask about a file that it has not read.
                status = str(await server.ask("rust-analyzer/analyzerStatus", subject))
            numbers = _OWNER.findall(status)
            self._owners[path] = {int(new, 16) if new else int(old) for new, old in numbers}
        return self._owners[path]

    async def _build_script_of(self, path: str) -> set[int]:
        rules = self._server.rules
        for folder in folders_up(rules, path, self._server.launch.root):
            if rules.join(folder, "Cargo.toml") in self._files:
                return await self._crates_of(rules.join(folder, "build.rs"))
        return set()

    def _needed_by(self, crates: set[int]) -> set[int]:
        """These, and all that they need, however indirectly."""
        found, fresh = set(crates), crates
        while fresh := {each for crate in fresh for each in self._needs.get(crate, ())} - found:
            found |= fresh
        return found

    def _describe(self, crate: int, file: str) -> str:
        shown = self._server.rules.relative(file, self._server.launch.root)
        return f"`{self._names.get(crate)}` ({shown})"


def _stops(found: Raw) -> bool:
    return found.get("severity") == 1 and found.get("source") in ("rustc", "clippy")


def _is_contained(found: Raw, functions: Collection[Raw]) -> bool:
    code, line = str(found.get("code") or ""), found["range"]["start"]["line"]
    if not re.fullmatch(r"E\d+", code):
        return bool(code)  # Syntax errors and macros that fail have none.
    is_inside = any(span["start"]["line"] <= line <= span["end"]["line"] for span in functions)
    return is_inside and code not in _ANYWHERE_FATAL
