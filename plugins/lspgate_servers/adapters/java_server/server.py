"""The side that lspgate talks to. Messages are taken in order, and most are passed on."""

from __future__ import annotations

import os
import queue
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from .build import Build
from .documents import Documents
from .jdtls import Jdtls
from .libraries import SEARCHES, Libraries
from .model import NoVerdict, Outside
from .scratch import Scratch
from .tools import Tools
from .wire import Message, Wire, path_of

_FEATURES = (
    "hover definition declaration typeDefinition implementation references callHierarchy "
    "typeHierarchy documentSymbol workspaceSymbol documentHighlight foldingRange selectionRange "
    "documentFormatting documentRangeFormatting inlayHint"
)
_CAPABILITIES = {
    **{f"{feature}Provider": True for feature in _FEATURES.split()},
    "textDocumentSync": 1,
    "diagnosticProvider": {"interFileDependencies": True, "workspaceDiagnostics": False},
    "renameProvider": {"prepareProvider": True},
    "codeActionProvider": {"resolveProvider": True},
    "completionProvider": {"resolveProvider": True, "triggerCharacters": [".", "@"]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
    "workspace": {"fileOperations": {"willRename": {"filters": [{"pattern": {"glob": "**"}}]}}},
}
"""Those of jdtls. It cannot be asked before the build is read, which may take minutes."""
_REQUEST_FAILED = -32803
_NOT_COMPILED = ("16", "32")
_WRONG_FOLDER = "536871240"


class Server:
    def __init__(self, cache: Path, command: Sequence[str]) -> None:
        self._client = Wire(sys.stdin.buffer, sys.stdout.buffer)
        self._shared = cache.resolve() / "java"
        self._scratch = Scratch(self._shared / "servers")
        self._libraries = Libraries(self._shared / "library-sources")
        self._command = command
        self._documents = Documents()
        self._messages: queue.Queue[Message] = queue.Queue()
        self._jdtls: Jdtls | None = None

    def serve(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()
        for message in self._client:
            if message.get("method") == "shutdown":
                self._end()
                self._client.send(id=message["id"], result=None)
            elif message.get("method") not in (None, "$/cancelRequest"):
                self._messages.put(message)
            elif self._jdtls:
                self._jdtls.wire.send(**message)
        self._end()

    def _end(self) -> None:
        if self._jdtls:
            self._jdtls.end()
        self._scratch.remove()

    def _work(self) -> None:
        while True:
            message = self._messages.get()
            method, params = message["method"], message.get("params") or {}
            try:
                if method == "initialize":
                    self._client.send(id=message["id"], result=self._initialize(params))
                elif method == "textDocument/diagnostic":
                    self._client.send(id=message["id"], result=self._report(params))
                elif "id" in message:
                    self._forward(message["id"], method, params)
                elif method == "initialized":
                    with suppress(NoVerdict):  # Each question hears of it.
                        self._running(None)
                elif not self._libraries.holds(
                    path_of(params.get("textDocument", {}).get("uri", ""))
                ):
                    self._documents.hear(method, params)
            except Exception as error:
                self._refuse(message.get("id"), error)

    def _initialize(self, greeting: Message) -> Message:
        self._greeting, self._tools = greeting, Tools(self._command[0])
        root = path_of(greeting["rootUri"])
        self._build = Build(root, self._tools, self._shared, self._scratch.folder, self._tell)
        return {"capabilities": _CAPABILITIES}

    def _running(self, subject: Path | None) -> Jdtls:
        """A jdtls that has been given the build as it now is."""
        if self._build.renew(self._documents.changes, subject) and self._jdtls:
            self._jdtls.end()
            self._jdtls = None
        self._build.require(subject)
        if self._jdtls is None:
            self._documents.begin(self._build)
            folders = self._shared, self._scratch.folder
            self._jdtls = Jdtls(self._tools, self._command[1:], self._build, folders, self._pass_on)
            self._jdtls.greet(self._greeting)
        return self._jdtls

    def _report(self, params: Message) -> Message:
        path = path_of(params["textDocument"]["uri"])
        try:
            jdtls = self._running(path)
            if not (holder := self._build.holder(path)):
                raise Outside("No source folder of the build holds this file.")
            self._documents.catch_up(jdtls, but=path)
            found = jdtls.findings(path, self._documents.texts[path])
            for each in found:
                if each.get("code") in _NOT_COMPILED:
                    raise Outside("The build leaves this file out.")
                if each.get("code") == _WRONG_FOLDER and self._build.is_plain:
                    raise NoVerdict(f"{each['message']}. Move the file to its package's folder.")
                if holder.unbuilt and "cannot be resolved" in each["message"]:
                    step = f"The build generates sources. Run `{holder.unbuilt}` once."
                    raise NoVerdict(f"{each['message']}. {step}")
        except NoVerdict as why:
            cause = {"message": str(why), "outsideProject": isinstance(why, Outside)}
            return {"kind": "full", "items": [], "lspgate/noVerdict": cause}
        return {"kind": "full", "items": found}

    def _forward(self, id: Any, method: str, params: Message) -> None:
        document = params.get("textDocument")
        jdtls = self._running(path_of(document["uri"]) if document else None)
        self._documents.catch_up(jdtls)
        name = self._documents.word_at(params) if method == "textDocument/definition" else ""
        jdtls.decompile(method not in SEARCHES)

        def relay(coming: Future[Message]) -> None:
            reply = coming.result()
            try:
                if "result" in reply:
                    reply["result"] = self._libraries.outward(jdtls, method, reply["result"])
                if name and reply.get("result"):
                    reply["result"] = self._libraries.at_names(reply["result"], name)
                self._client.send(**reply)
            except Exception as error:
                self._refuse(id, error)

        coming = jdtls.request(id, method, self._libraries.inward(params))
        threading.Thread(target=relay, args=[coming], daemon=True).start()

    def _pass_on(self, message: Message) -> None:
        """Its progress is not: every answer has waited for what it needs."""
        if message["method"] != "$/progress":
            self._client.send(**message)

    def _refuse(self, id: Any, error: Exception) -> None:
        words = str(error) if isinstance(error, NoVerdict) else repr(error)
        if id is None:
            print(words, file=sys.stderr, flush=True)
            os._exit(1)  # What a notification said is lost.
        self._client.send(id=id, error={"code": _REQUEST_FAILED, "message": words})

    def _tell(self) -> None:
        self._client.send(method="lspgate/working", params={})


def serve(cache: str, command: Sequence[str]) -> None:
    Server(Path(cache), command).serve()
    os._exit(0)
