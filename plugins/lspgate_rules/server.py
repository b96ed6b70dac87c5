"""A language server made of rule packs. The names in `__all__` are public."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from lspgate.api import VERSION
from lspgate.api.globs import matcher
from lspgate.api.grammars import GRAMMARS
from lspgate.api.law import LawSettings
from lspgate_rules.document import Document
from lspgate_rules.model import Hit, Pack
from lspgate_rules.pack_set import PackSet
from lspgate_rules.packs import broken_pack, parse_pack

__all__ = ["Document", "Hit", "RulePackServer"]

_SEVERITIES = dict(zip(("error", "warning", "info", "hint"), types.DiagnosticSeverity, strict=True))


class RulePackServer(LanguageServer):
    """Publishes what its packs find, and offers each rule's `fix` as a quick fix.

    `packs` are pack files or folders of them. `grammar` is the language of files whose extension
    tells none, and of patterns that name none. The files that match the globs in `index` are
    kept in `self.index` by name, with open buffers in the place of what is on disk.
    """

    def __init__(
        self,
        name: str,
        packs: Iterable[str | Path] = (),
        grammar: str | None = None,
        index: Sequence[str] = (),
        version: str = VERSION,
    ) -> None:
        super().__init__(name, version, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        if grammar not in (None, *GRAMMARS):
            raise ValueError(f"`grammar` must be one of {', '.join(GRAMMARS)}")
        self.index: dict[str, Document] = {}
        self._grammar = grammar
        self._is_indexed = matcher(tuple(index))
        self._has_index = bool(index)
        self._indexing: asyncio.Future[None] | None = None
        files = [file for path in map(Path, packs) for file in _pack_files(path)]
        self._pack_set = PackSet((_load(file, grammar) for file in files), canary=False)
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._published: dict[str, tuple[Document, list[Hit]]] = {}
        self._listen()

    async def scan(self, document: Document) -> Iterable[Hit]:
        """The quick findings, which are published at once."""
        return self._pack_set.scan(document, LawSettings()) or ()

    async def scan_slowly(self, document: Document) -> Iterable[Hit]:
        """More findings, published when they are ready. The next change cancels the work."""
        return ()

    def opened(self, uri: str) -> None:
        self.check(uri)

    def changed(self, uri: str) -> None:
        self.check(uri)

    def check(self, uri: str) -> None:
        """Scan an open document again and publish the result."""
        self._drop(uri)
        self._checks[uri] = asyncio.create_task(self._check(uri))

    def root(self) -> str | None:
        """The folder that documents are named from, and so the base of a rule's `files`."""
        folders = (to_fs_path(uri) for uri in self.workspace.folders)
        return self.workspace.root_path or next(folders, None)

    def origin(self, hit: Hit) -> str:
        """The `source` of a finding."""
        rule = self._pack_set.about(hit.code)
        return rule.pack if rule else self.name

    def shutdown(self) -> None:
        for uri in list(self._checks):
            self._drop(uri)
        super().shutdown()  # type: ignore[no-untyped-call]

    def _listen(self) -> None:
        @self.feature(types.INITIALIZED)
        def initialized(_: types.InitializedParams) -> None:
            for error in self._pack_set.errors:
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, error))
            self._indexing = asyncio.ensure_future(self._build_index())

        @self.feature(types.TEXT_DOCUMENT_DID_OPEN)
        def did_open(params: types.DidOpenTextDocumentParams) -> None:
            self.opened(params.text_document.uri)

        @self.feature(types.TEXT_DOCUMENT_DID_CHANGE)
        def did_change(params: types.DidChangeTextDocumentParams) -> None:
            self.changed(params.text_document.uri)

        @self.feature(types.TEXT_DOCUMENT_DID_SAVE)
        def did_save(_: types.DidSaveTextDocumentParams) -> None:
            # What was saved may be a pack, or something that other documents' findings rest on.
            for uri in list(self._checks):
                self.check(uri)

        @self.feature(types.TEXT_DOCUMENT_DID_CLOSE)
        def did_close(params: types.DidCloseTextDocumentParams) -> None:
            uri = params.text_document.uri
            self._drop(uri)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
            if self.index.pop(name := self._name(uri), None):
                self.index |= self._read([Path(self.root() or "", name)])

        options = types.CodeActionOptions([types.CodeActionKind.QuickFix])

        @self.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
        def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
            return self._fixes(params.text_document.uri, params.range)

    async def _check(self, uri: str) -> None:
        buffer = self.workspace.get_text_document(uri)
        document = self._document(self._name(uri), buffer.source.removeprefix("\ufeff"))
        try:
            hits = list(await self.scan(document))
            self._publish(uri, buffer.version, document, hits)
            if self._indexing is not None:
                await asyncio.shield(self._indexing)
            if self._is_indexed(document.name):
                self.index[document.name] = document
            if slow := list(await self.scan_slowly(document)):
                self._publish(uri, buffer.version, document, hits + slow)
        except Exception as error:
            message = f"{self.name} could not check {document.name}: {error}"
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, message))

    def _publish(self, uri: str, version: int | None, document: Document, hits: list[Hit]) -> None:
        self._published[uri] = document, hits
        diagnostics = [self._diagnostic(document, hit) for hit in hits]
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )

    def _drop(self, uri: str) -> None:
        self._published.pop(uri, None)
        if running := self._checks.pop(uri, None):
            running.cancel()

    def _fixes(self, uri: str, asked: types.Range) -> list[types.CodeAction]:
        document, hits = self._published.get(uri, (Document("", ""), []))
        actions = []
        for hit in hits:
            diagnostic = self._diagnostic(document, hit)
            span = diagnostic.range
            if hit.fix is not None and span.start <= asked.end and asked.start <= span.end:
                edit = types.WorkspaceEdit({uri: [types.TextEdit(span, hit.fix)]})
                title = f"Fix {hit.code}: {hit.message}"
                kind = types.CodeActionKind.QuickFix
                actions.append(types.CodeAction(title, kind, [diagnostic], edit=edit))
        return actions

    def _diagnostic(self, document: Document, hit: Hit) -> types.Diagnostic:
        def position(offset: int) -> types.Position:
            line, character = document.position(offset)
            before = document.text[offset - character + 1 : offset]
            return types.Position(line - 1, self.workspace.position_codec.client_num_units(before))

        return types.Diagnostic(
            range=types.Range(position(hit.start), position(hit.end)),
            message=hit.message,
            severity=_SEVERITIES[hit.severity],
            code=hit.code,
            source=self.origin(hit),
        )

    def _document(self, name: str, text: str) -> Document:
        document = Document(name, text)
        document.grammar = document.grammar or self._grammar
        return document

    def _name(self, uri: str) -> str:
        path, root = Path(to_fs_path(uri) or uri), self.root()
        if root is not None and path.resolve().is_relative_to(base := Path(root).resolve()):
            path = path.resolve().relative_to(base)
        return path.as_posix()

    async def _build_index(self) -> None:
        if self._has_index and (root := self.root()) is not None:
            below = Path(root).rglob("*")
            paths = (path for path in below if self._is_indexed(str(path.relative_to(root))))
            self.index |= await asyncio.to_thread(self._read, paths)

    def _read(self, paths: Iterable[Path]) -> dict[str, Document]:
        documents = (
            self._document(self._name(path.as_uri()), path.read_text("utf-8-sig", "replace"))
            for path in paths
            if path.is_file()
        )
        return {document.name: document for document in documents}


def _pack_files(path: Path) -> list[Path]:
    return sorted(path.rglob("*.toml")) if path.is_dir() else [path]


def _load(file: Path, grammar: str | None) -> Pack:
    try:
        return parse_pack(str(file), file.read_bytes(), grammar)
    except OSError as error:
        return broken_pack(str(file), str(error.strerror))
