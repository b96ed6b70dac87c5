"""The baseline: the least that an LSP client must do for a verdict that can be trusted."""

import json
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

_CAPABILITIES = {
    "textDocument": {
        "diagnostic": {"dynamicRegistration": True},
        "publishDiagnostics": {"versionSupport": True},
    },
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "diagnostics": {"refreshSupport": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
    },
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
}
_TSSERVER = {
    "disableAutomaticTypingAcquisition": True,
    "tsserver": {"useSyntaxServer": "never", "useClientFileWatcher": True},
}
COMMANDS = {
    "pyright": ["pyright-langserver", "--stdio"],
    "ty": ["ty", "server"],
    "typescript": ["tsc", "--lsp", "--stdio"],
    "typescript-language-server": ["typescript-language-server", "--stdio"],
}
Message = dict[str, Any]


class BareClient:
    language = "python"
    settings: Mapping[str, Any] = {}

    def __init__(
        self,
        server: str,
        root: Path,
        env: Mapping[str, str],
        argv: Sequence[str] = (),
        options: Message | None = None,
    ) -> None:
        self.pushed: dict[str, list[Message]] = {}
        self._is_tsserver = server == "typescript-language-server"
        self._process = subprocess.Popen(
            argv or COMMANDS[server],
            cwd=root,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._count = 0
        self._open: set[Path] = set()
        self._ask(
            "initialize",
            processId=None,
            rootUri=root.as_uri(),
            workspaceFolders=[{"uri": root.as_uri(), "name": root.name}],
            capabilities=_CAPABILITIES,
            initializationOptions=_TSSERVER if self._is_tsserver else options or {},
        )
        self._tell("initialized")
        self._tell("workspace/didChangeConfiguration", settings=self.settings)
        if server == "pyright":
            self._until(lambda message: re.search(r"Found \d+ source file", str(message)))

    def errors(self, path: Path) -> int:
        """The number of errors in a file that was just written."""
        uri, text = path.as_uri(), path.read_text()
        self._count += 1
        document = {"uri": uri, "version": self._count}
        self._tell("workspace/didChangeWatchedFiles", changes=[{"uri": uri, "type": 2}])
        if path in self._open:
            change = [{"text": text}]
            self._tell("textDocument/didChange", textDocument=document, contentChanges=change)
        else:
            language = "typescript" if path.suffix == ".ts" else self.language
            document |= {"languageId": language, "text": text}
            self._tell("textDocument/didOpen", textDocument=document)
            self._open.add(path)
        if self._is_tsserver:
            count = self._tsserver_errors(uri)
        else:
            count = sum(item["severity"] == 1 for item in self.findings(uri))
        assert path.read_text() == text
        return count

    def findings(self, uri: str) -> list[Message]:
        return list(self._ask("textDocument/diagnostic", textDocument={"uri": uri})["items"])

    def references(self, path: Path, line: int, character: int) -> int:
        at = {"textDocument": {"uri": path.as_uri()}, "context": {"includeDeclaration": True}}
        position = {"line": line, "character": character}
        return len(self._ask("textDocument/references", **at, position=position))

    def definition(self, path: Path, line: int, character: int) -> Any:
        position = {"line": line, "character": character}
        document = {"uri": path.as_uri()}
        return self._ask("textDocument/definition", textDocument=document, position=position)

    def close(self) -> None:
        self._ask("shutdown")
        self._tell("exit")
        self._process.communicate()

    def _tsserver_errors(self, uri: str) -> int:
        """Both requests are sent before either reply is read."""
        for name in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync"):
            params = {"command": "typescript.tsserverRequest", "arguments": [name, {"file": uri}]}
            self._send({"id": name, "method": "workspace/executeCommand", "params": params})
        replies = [self._until(lambda message: "method" not in message) for _ in range(2)]
        return sum(len(reply["result"]["body"]) for reply in replies)

    def _ask(self, method: str, **params: Any) -> Any:
        while True:
            self._count += 1
            self._send({"id": self._count, "method": method, "params": params or None})
            reply = self._until(lambda m: "method" not in m and m["id"] == self._count)
            if reply.get("error", {}).get("code") not in (-32800, -32801, -32802):
                return reply["result"]

    def _tell(self, method: str, **params: Any) -> None:
        self._send({"method": method, "params": params})

    def _send(self, message: Message) -> None:
        assert self._process.stdin
        given = {key: value for key, value in message.items() if (key, value) != ("params", None)}
        body = json.dumps({"jsonrpc": "2.0", **given}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _until(self, wanted: Callable[[Message], object]) -> Message:
        stream = self._process.stdout
        assert stream
        while True:
            length = int(stream.readline().partition(b":")[2])
            while stream.readline().strip():
                pass
            message: Message = json.loads(stream.read(length))
            if "method" in message and "id" in message:
                items = (message.get("params") or {}).get("items", ())
                sections = [self.settings.get(item.get("section"), {}) for item in items]
                self._send({"id": message["id"], "result": sections or None})
                continue
            if message.get("method") == "textDocument/publishDiagnostics":
                self.pushed[message["params"]["uri"]] = message["params"]["diagnostics"]
            if wanted(message):
                return message
