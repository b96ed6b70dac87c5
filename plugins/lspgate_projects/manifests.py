"""Reading the files that describe projects, each once."""

from collections.abc import Callable
from typing import Any

from lspgate.api import Failure, Journal, Place
from lspgate.api.places import unreadable
from lspgate_projects.project import strings
from lspgate_projects.settings_files import MAX_BYTES, table_in

_MAX_CHAIN = 32

Document = dict[str, Any]


class Broken(Exception):
    """A project file that its own tool would refuse. The message names it."""


class TooLarge(Broken):
    """One that its tool may well take."""


class Manifests:
    """Serves one call. `known` outlives it, for as long as none of its files changes."""

    def __init__(self, place: Place, journal: Journal, known: dict[str, bytes | Failure]) -> None:
        self.rules = place.rules
        self._place = place
        self._journal = journal
        self._known = known
        self._documents: dict[str, Document] = {}

    async def text(self, path: str) -> str | None:
        """None for a file that is absent, or outside the tree."""
        if path not in self._known:
            is_installed = "node_modules" in path and self.rules.contains(self._journal.root, path)
            if path not in self._journal.files and not is_installed:
                self._known[path] = unreadable(path, "missing")
                return None
            try:
                await self._place.admit(path)
                self._known[path] = await self._place.read(path, MAX_BYTES)
            except Failure as failure:
                if failure.reason not in ("unreadable", "not-authorized"):
                    raise
                self._known[path] = failure
        data = self._known[path]
        if isinstance(data, bytes):
            return data.decode("utf-8-sig", errors="replace")
        if "too large" in data.message:
            raise TooLarge(f"{self._show(path)} is over the limit of {MAX_BYTES:,} bytes")
        return None

    async def document(self, path: str) -> Document | None:
        """A TOML file, or JSON with comments."""
        if path not in self._documents:
            if (text := await self.text(path)) is None:
                return None
            try:
                self._documents[path] = table_in(path, text)
            except (ValueError, RecursionError) as error:
                raise Broken(f"{self._show(path)} cannot be parsed: {str(error)[:200]}") from None
        return self._documents[path]

    async def extended(
        self, path: str, settings: Document, places: Callable[[str, str], list[str]]
    ) -> list[tuple[str, Document]]:
        """Settings and all that they extend, each with its file's folder. The first ones win.

        `places` says where to look for a name that is given in a folder.
        """
        found: dict[str, Document] = {}

        async def follow(trail: tuple[str, ...], settings: Document) -> None:
            found[trail[-1]] = settings
            for name in reversed(strings(settings.get("extends"))):
                for base in places(self.rules.parent(trail[-1]), name):
                    if base in trail or len(trail) > _MAX_CHAIN:
                        circle = " → ".join(map(self._show, (*trail[-4:], base)))
                        raise Broken(f"{self._show(path)} extends files in a circle: {circle}")
                    if (document := await self.document(base)) is not None:
                        if base not in found:
                            await follow((*trail, base), document)
                        break
                else:
                    # A framework's base is generated, and without it most imports fail.
                    base = self.rules.join(self.rules.parent(trail[-1]), name)
                    if name.startswith(".") and self.rules.contains(self._journal.root, base):
                        absent = f"{self._show(base)}, which is missing or not generated yet"
                        raise Broken(f"{self._show(trail[-1])} extends {absent}")

        await follow((path,), settings)
        return [(self.rules.parent(file), settings) for file, settings in found.items()]

    def _show(self, path: str) -> str:
        return self.rules.relative(path, self._place.root)


def setting(layers: list[tuple[str, Document]], key: str) -> tuple[str, Any]:
    """The value that wins, and the folder that its paths start from."""
    return next(((at, each[key]) for at, each in layers if key in each), (layers[0][0], None))
