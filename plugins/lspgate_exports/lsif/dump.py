"""One dump, from the listing of a folder to the last event."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from lspgate.api import VERSION, Call, Failure, Verdict, servers_of
from lspgate.api.law import LAW
from lspgate_exports.lsif.conformance import add_conformance
from lspgate_exports.lsif.elements import Elements, Span
from lspgate_exports.lsif.index import Index
from lspgate_exports.lsif.links import Linker
from lspgate_exports.lsif.packages import Packages
from lspgate_exports.lsif.reading import Reading
from lspgate_exports.output import Output

_FILES_PER_ROUND = 32
_TRANSIENT = ("server-error", "no-response", "incomplete")
_FAILURES_IN_A_ROW = 3
"""Then a language is given up, so that a hung server costs three waits and not one a file."""
_CAPABILITIES = "hover declaration definition typeDefinition documentSymbol foldingRange diagnostic"


@dataclass(frozen=True)
class Skip:
    file: str
    reason: str
    message: str
    indexed: bool = False
    """Only its diagnostics are missing or partial."""

    @property
    def is_transient(self) -> bool:
        """Asking again may do better, which is not so where a server is lacking."""
        return self.reason in _TRANSIENT

    def describe(self) -> str:
        what = "its diagnostics may be missing" if self.indexed else "not indexed"
        return f"{self.file}: {what} ({self.reason}): {self.message}"


@dataclass
class Summary:
    documents: Counter[str] = field(default_factory=Counter)
    """By language."""
    vertices: Counter[str] = field(default_factory=Counter)
    elements: int = 0
    skipped: list[Skip] = field(default_factory=list)


async def sources(call: Call, root: str) -> dict[str, str]:
    """The language of each file that a dump of `root` tries."""
    [kind] = await call.place.kinds([root])
    if kind != "folder":
        raise Failure("unreadable", f"{call.show(root)} is not a folder. Name the project's root.")
    excluded, servers = call.config.table(LAW).excludes, servers_of(call)
    languages = {path: servers.language_of(call, path) for path in await servers.files(call, root)}
    return {path: id for path, id in languages.items() if id and not excluded(call.show(path))}


class Dump:
    def __init__(self, call: Call, output: Output, as_array: bool) -> None:
        self._call, self._servers, self._output = call, servers_of(call), output
        self._elements = Elements(as_array)
        self._index = Index(self._elements)
        self._summary = Summary(vertices=self._elements.counts)
        self._failures: defaultdict[str, list[Failure]] = defaultdict(list)
        self._projects: dict[str, int] = {}

    async def write(self, root: str, with_conformance: bool) -> Summary:
        call, elements = self._call, self._elements
        languages = await sources(call, root)
        tool = {"name": "lspgate", "version": VERSION}
        elements.vertex("metaData", version="0.6.0", positionEncoding="utf-16", toolInfo=tool)
        elements.vertex("source", workspaceRoot=call.place.rules.to_uri(root))
        for language in sorted(set(languages.values())):
            name = call.place.rules.name(root)
            self._projects[language] = elements.vertex("project", kind=language, name=name)
            elements.event("begin", "project", self._projects[language])
        await self._add_files(languages)
        if not self._index.documents:
            raise self._nothing_indexed(root)
        call.progress("Linking definitions and references…")
        await self._link()
        if with_conformance:
            await add_conformance(call, self._index)
        self._close(languages)
        await self._output.write(elements.take(last=True))
        self._summary.elements = elements.last_id
        return self._summary

    async def _add_files(self, languages: dict[str, str]) -> None:
        call, paths = self._call, list(languages)
        for start in range(0, len(paths), _FILES_PER_ROUND):
            some = paths[start : start + _FILES_PER_ROUND]
            asked = [path for path in some if not self._given_up(languages[path])]
            verdicts = dict(zip(asked, await self._servers.verdicts(call, asked), strict=True))
            for number, path in enumerate(some, start + 1):
                call.progress(f"Indexing {call.show(path)} ({number:,} of {len(paths):,})…")
                failure = self._given_up(languages[path])
                failure = failure or await self._add_file(verdicts[path], languages[path])
                if failure:
                    self._summary.skipped.append(
                        Skip(call.show(path), failure.reason, str(failure))
                    )
                await self._output.write(self._elements.take())

    async def _add_file(self, verdict: Verdict, language: str) -> Failure | None:
        """Why the file is not in the dump, where that is worth telling."""
        call = self._call
        checked = any(part.language_server and not part.failure for part in verdict.parts)
        if not checked and not verdict.gaps:
            return None  # Turned off, or data that needs no server.
        try:
            if verdict.failure:
                raise verdict.failure
            file = await call.read(await call.place.admit(verdict.path))
            if file.path != verdict.path:
                return None  # A link. What it leads to is indexed under its own name.
            current = checked and file.digest == verdict.digest
            reading = Reading(self._servers, call, file)
            await self._index.add(reading, language, verdict.diagnostics if current else None)
        except (AttributeError, KeyError, TypeError, ValueError):
            return Failure("server-error", "Its server sent a malformed reply.")
        except Failure as failure:
            if failure.reason == "unavailable":
                raise
            if failure.reason in ("no-response", "server-error"):
                self._failures[language].append(failure)
            return failure
        self._failures[language].clear()
        self._summary.documents[language] += 1
        changed = [] if file.digest == verdict.digest else [Failure("incomplete", "It changed.")]
        for gap in (*verdict.gaps, *changed)[:1]:
            self._summary.skipped.append(Skip(verdict.file, gap.reason, gap.message, indexed=True))
        return None

    def _given_up(self, language: str) -> Failure | None:
        failures = self._failures[language]
        return failures[-1] if len(failures) >= _FAILURES_IN_A_ROW else None

    async def _link(self) -> None:
        call, index = self._call, self._index
        used = {targets[0].path for _, targets in index.meanings} - index.documents.keys()
        packages = Packages(call)
        await packages.load(await self._servers.files(call, call.place.root), used)
        await self._output.write(Linker(index, packages).link())

    def _close(self, languages: dict[str, str]) -> None:
        elements, offered = self._elements, self._index.offered
        features = {f"{name}Provider": name in offered for name in _CAPABILITIES.split()}
        elements.vertex("capabilities", **features, referencesProvider="definition" in offered)
        members: defaultdict[str, list[int]] = defaultdict(list)
        for document in self._index.documents.values():
            elements.event("end", "document", document.id)
            members[document.language].append(document.id)
        for language, project in self._projects.items():
            if members[language]:
                elements.edge("contains", project, members[language])
            own = [
                s for s in self._summary.skipped if languages[self._call.locate(s.file)] == language
            ]
            if own:
                elements.result("diagnostic", project, result=_as_diagnostics(own))
            elements.event("end", "project", project)

    def _nothing_indexed(self, root: str) -> Failure:
        shown = self._call.show(root)
        for skip in self._summary.skipped:
            return Failure(skip.reason, f"No file in {shown} was indexed. {skip.describe()}")
        return Failure(
            "not-a-known-language",
            f"No language server covers a file in {shown}. See `lspgate server list`.",
        )


def _as_diagnostics(skipped: Sequence[Skip]) -> list[dict[str, object]]:
    """So that the dump itself says what it lacks."""
    common = {"range": Span(0, 0, 0, 0).to_json(), "severity": 2, "source": "lspgate"}
    return [{**common, "code": skip.reason, "message": skip.describe()} for skip in skipped]
