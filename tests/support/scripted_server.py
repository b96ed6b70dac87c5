"""A language server that misbehaves on demand. Tests drive it through `support.scripted`.

In its language a line with `BAD` is an error, and so is `use NAME` while the file NAME beside it
is missing or says `PRIVATE`. Like a real server, it reads a closed file once, and again only when
told of a change. It needs only the standard library, so it runs in every place, and little of
that, since the suite starts it hundreds of times.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlparse

PULL = "textDocument/diagnostic"
PUSH = "textDocument/publishDiagnostics"
_PUSHING = ("push", "unversioned")


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.writing = threading.Lock()
        self.open, self.closed = {}, {}
        self.cancelled, self.unanswered = set(), set()
        self.waiting = []
        self.registered = False

    @property
    def script(self):
        return SimpleNamespace(**json.loads((self.folder / "script.json").read_text()))

    def run(self):
        if self.script.stubborn:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if self.script.child:
            import subprocess

            subprocess.Popen(self.script.child, stdin=subprocess.DEVNULL)
        self.log({"method": "launch"})
        while header := sys.stdin.buffer.readline():
            while sys.stdin.buffer.readline().strip():
                pass
            message = json.loads(sys.stdin.buffer.read(int(header.partition(b":")[2])))
            self.log(message)
            self.waiting.append(message)
            if "method" not in message:
                self.unanswered.discard(self.waiting.pop()["id"])
            while self.waiting and not self.unanswered:
                self.handle(self.waiting.pop(0), self.script)
        while self.script.stubborn:
            time.sleep(1)

    def handle(self, message, script):
        method, params = message["method"], message.get("params") or {}
        document = params.get("textDocument", {})
        if method in script.crash and self.launches() <= script.crashes:
            print(f"scripted crash at {method}", file=sys.stderr, flush=True)
            os._exit(3)
        if method in ("shutdown", "exit") and script.stubborn:
            return
        if method in script.before:
            self.write(script.before[method].encode())
        if method in script.raw:
            self.write(script.raw[method].encode())
        elif "id" in message:
            reply = {"result": script.replies.get(method, self.result(method, params, script))}
            if method in script.reject:
                reply = {"error": {"code": script.reject[method], "message": "scripted refusal"}}
            self.send_when_released(method, {"id": message["id"], **reply})
        elif method == "exit":
            os._exit(0)
        elif method == "$/cancelRequest":
            self.cancelled.add(params["id"])
        elif method == "initialized" and script.questions:
            for id in ("first", 1, 2, 3):
                self.unanswered.add(id)
                items = {"items": [{"section": "my"}]}
                self.send({"id": id, "method": "workspace/configuration", "params": items})
        elif method == "workspace/didChangeWatchedFiles":
            for change in params["changes"]:
                self.closed.pop(path_of(change["uri"]), None)
        elif method == "textDocument/didClose":
            del self.open[path_of(document["uri"])]
            if script.mode in _PUSHING:
                empty = {"uri": document["uri"], "diagnostics": []}
                self.send_when_released(PUSH, {"method": PUSH, "params": empty})
        elif method in ("textDocument/didOpen", "textDocument/didChange"):
            self.change(document, params.get("contentChanges", [document])[-1]["text"], script)

    def change(self, document, text, script):
        uri = document["uri"]
        old = self.open.get(path_of(uri))
        if None in (old, script.keeps) or script.keeps not in old:
            self.open[path_of(uri)] = text
        version = {"version": document["version"]} if script.mode == "push" else {}
        if script.mode in _PUSHING:
            verdict = {"uri": uri, "diagnostics": self.diagnose(path_of(uri)), **version}
            self.send_when_released(PUSH, {"method": PUSH, "params": verdict})
        if script.mode == "late" and not self.registered:
            self.registered = True
            offer = {"registrations": [{"id": "pull", "method": PULL}]}
            self.send({"id": "late", "method": "client/registerCapability", "params": offer})

    def result(self, method, params, script):
        if method == "initialize":
            offers = {"textDocumentSync": 1, "hoverProvider": True}
            if script.mode == "pull":
                offers["diagnosticProvider"] = {
                    "interFileDependencies": True,
                    "workspaceDiagnostics": False,
                }
            return {"capabilities": offers | script.capabilities}
        if method == PULL:
            return {"kind": "full", "items": self.diagnose(path_of(params["textDocument"]["uri"]))}
        if method == "textDocument/hover":
            lines = self.text(path_of(params["textDocument"]["uri"])).splitlines()
            return {"contents": lines[params["position"]["line"]]}
        return None

    def diagnose(self, path):
        found, fault = [], self.script.fault
        for number, line in enumerate(self.open.get(path, "").splitlines()):
            is_use = line.startswith("use ")
            if fault in line or (is_use and "PRIVATE" in self.text(path.parent / line[4:])):
                span = {end: {"line": number, "character": 0} for end in ("start", "end")}
                found.append({"range": span, "severity": 1, "code": "E1", "message": line})
        return found

    def text(self, path):
        if path not in self.open and path not in self.closed:
            try:
                self.closed[path] = path.read_text("utf-8")
            except OSError:
                self.closed[path] = "PRIVATE"
        return self.open[path] if path in self.open else self.closed[path]

    def send_when_released(self, method, message):
        def wait():
            while method in self.script.hold and message.get("id") not in self.cancelled:
                time.sleep(0.01)
            if message.get("id") in self.cancelled:
                self.send({"id": message["id"], "error": {"code": -32800, "message": "cancelled"}})
            else:
                self.send(message)

        if method in self.script.hold:
            threading.Thread(target=wait, daemon=True).start()
        else:
            self.send(message)

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
        self.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def write(self, frame):
        script = self.script
        with self.writing:
            print("noise " * (script.flood // 6), end="", file=sys.stderr, flush=True)
            if script.split:
                cut = next((at for at, byte in enumerate(frame) if byte >= 0xC0), 0) + 1
                sys.stdout.buffer.write(frame[:cut])
                sys.stdout.buffer.flush()
                time.sleep(0.02)
                frame = frame[cut:]
            sys.stdout.buffer.write(frame)
            sys.stdout.buffer.flush()

    def launches(self):
        log = self.folder / "received.jsonl"
        return log.read_text().count('"method": "launch"') if log.exists() else 0

    def log(self, message):
        # A sandbox shows the folder read-only.
        with suppress(OSError), open(self.folder / "received.jsonl", "ab", buffering=0) as log:
            log.write(json.dumps({"pid": os.getpid(), **message}).encode() + b"\n")


def path_of(uri):
    return Path(unquote(urlparse(uri).path))


if __name__ == "__main__":
    Server(Path(__file__).parent).run()
    os._exit(0)
