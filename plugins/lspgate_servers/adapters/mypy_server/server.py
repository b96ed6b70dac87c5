"""As much of LSP as a verdict needs."""

from __future__ import annotations

import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .checker import Checker, Outside
from .project import NoVerdict
from .runs import take_stdout

_CAPABILITIES = {
    "textDocumentSync": 1,
    "diagnosticProvider": {"interFileDependencies": True, "workspaceDiagnostics": False},
}
_CHANGED = 2
_HEARTBEAT_SECONDS = 5
_METHOD_NOT_FOUND = -32601


class Server:
    def __init__(self) -> None:
        self._output = os.fdopen(take_stdout(), "wb")
        self._checker: Checker
        self._modules = len(sys.modules)
        self._is_working = False
        self._sending = threading.Lock()
        threading.Thread(target=self._keep_telling, daemon=True).start()

    def answer(self, id: Any, method: str, params: Any) -> None:
        result: Any = None
        if method == "initialize":
            given = params["initializationOptions"]
            # Outside any environment, the user's own mypy runs as it would for them.
            is_usual = "venv" not in given and shutil.which("mypy")
            self._checker = Checker(given["cache"], None if is_usual else given.get("python"))
            result = {"capabilities": _CAPABILITIES}
        elif method == "textDocument/diagnostic":
            with self._working():
                result = self._report(_path(params["textDocument"]))
        elif method == "lspgate/confirm":
            with self._working():
                result = self._checker.confirm()
        elif method != "shutdown":
            self._send(id=id, error={"code": _METHOD_NOT_FOUND, "message": method})
            return
        self._send(id=id, result=result)

    def hear(self, method: str, params: Any) -> None:
        if method == "workspace/didChangeWatchedFiles":
            for change in params["changes"]:
                if change["uri"].endswith((".py", ".pyi", "/py.typed")):
                    self._checker.note_change(_path(change), change["type"] != _CHANGED)
        elif method == "textDocument/didOpen":
            self._hold(_path(params["textDocument"]), params["textDocument"]["text"])
        elif method == "textDocument/didChange":
            self._hold(_path(params["textDocument"]), params["contentChanges"][-1]["text"])
        elif method == "textDocument/didClose":
            self._hold(_path(params["textDocument"]), None)

    def _hold(self, path: str, text: str | None) -> None:
        """A text that is the saved one keeps its bytes, since they may be in another encoding."""
        texts, key = self._checker.files.texts, self._checker.files.key(path)
        try:
            with open(path, "rb") as file:
                saved: bytes | None = file.read()
        except OSError:
            saved = None
        old, new = texts.pop(key, saved), saved
        if text is not None:
            if saved is None or saved.decode("utf-8-sig", "replace") != text:
                new = text.encode(errors="replace")
            texts[key] = new or b""
        if new != old:
            self._checker.note_change(path)

    def _report(self, path: str) -> dict[str, Any]:
        report: dict[str, Any] = {"kind": "full", "items": []}
        try:
            report["items"] = self._checker.diagnose(path)
        except NoVerdict as why:
            cause = {"message": str(why), "outsideProject": isinstance(why, Outside)}
            report["lspgate/noVerdict"] = cause
        return {**report, "lspgate/provisional": self._checker.is_provisional}

    @contextmanager
    def _working(self) -> Iterator[None]:
        self._is_working = True
        yield
        self._is_working = False
        # Plugins, and what they import of the project, cannot be loaded a second time.
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            loaded = (getattr(m, "__dict__", {}).get("__file__") for m in [*sys.modules.values()])
            paths = [os.path.abspath(each) for each in loaded if isinstance(each, str)]
            self._send(method="lspgate/restartOn", params={"paths": paths})

    def _keep_telling(self) -> None:
        """A large project's first run takes minutes, and a server that stays silent is ended."""
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            if self._is_working:
                self._send(method="lspgate/working", params={})

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._sending:
            self._output.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._output.flush()


def serve() -> None:
    server, stream = Server(), sys.stdin.buffer
    while header := stream.readline():
        while stream.readline().strip():
            pass
        message = json.loads(stream.read(int(header.partition(b":")[2])))
        if "id" in message:
            server.answer(message["id"], message["method"], message.get("params"))
        else:
            server.hear(message["method"], message.get("params"))
    os._exit(0)  # Freeing a build takes long.


def _path(document: Any) -> str:
    return url2pathname(urlsplit(document["uri"]).path)
