"""An LSP client, as an editor would be one.

    async with editing(project) as editor:          # `lspgate lsp` inside the test's own host
        editor.open("a.py")
        found = await editor.diagnostics("a.py")
        hover = await editor.at("textDocument/hover", "a.py", "total")

`piped` is the same through a real command, and `Editor` speaks over any pair of streams.
"""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager, suppress

from lspgate.api.frames import read_frame
from lspgate_paths import POSIX
from support.project import PATIENCE
from support.toolchain import LSPGATE

PUBLISH = "textDocument/publishDiagnostics"


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.data = error.get("data") or {}
        self.reason = self.data.get("reason")


class Editor:
    def __init__(self, root, reader, write):
        self.root, self.write = root, write
        self.capabilities = None
        self.heard, self.said = [], []
        """Every message from the server, and every one to it."""
        self.replies = {"workspace/applyEdit": {"applied": True}}
        self.texts, self.versions = {}, {}
        self.ended = False
        self._ids = itertools.count(1)
        self._waiting = {}
        self._news = asyncio.Event()
        self._listening = asyncio.create_task(self._listen(reader))

    def uri(self, name):
        return name if ":/" in name else POSIX.to_uri(str(self.root / name))

    def send(self, **message):
        self.said.append(message)
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def notify(self, method, params=None):
        self.send(method=method, params=params or {})

    def ask(self, method, params=None):
        """Sends at once. Await the future for the result, or `Refused`."""
        id = next(self._ids)
        self._waiting[id] = asyncio.get_running_loop().create_future()
        self.send(id=id, method=method, **{} if params is None else {"params": params})
        return self._waiting[id]

    async def refusal(self, method, params=None):
        try:
            reply = await self.ask(method, params)
        except Refused as refused:
            return refused
        raise AssertionError(f"{method} was answered: {reply}")

    async def initialize(self, capabilities=None, **params):
        given = {"rootUri": self.uri(""), "capabilities": capabilities or {}, **params}
        self.capabilities = (await self.ask("initialize", given))["capabilities"]
        self.notify("initialized")

    def open(self, name, text=None, language="any"):
        text = (self.root / name).read_bytes().decode("utf-8-sig") if text is None else text
        self.texts[name], self.versions[name] = text, 1
        document = {"uri": self.uri(name), "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def change(self, name, text):
        self.texts[name] = text
        self.versions[name] += 1
        document = {"uri": self.uri(name), "version": self.versions[name]}
        change = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.notify("textDocument/didChange", change)

    def save(self, name):
        (self.root / name).write_bytes(self.texts[name].encode())
        self.notify("textDocument/didSave", self.about(name))

    def close(self, name):
        self.notify("textDocument/didClose", self.about(name))

    def about(self, name, word=None, **more):
        """Parameters for a document, at the last place where `word` stands; `|` marks a spot."""
        params = {"textDocument": {"uri": self.uri(name)}, **more}
        if word is not None:
            text = self.texts.get(name) or (self.root / name).read_text()
            before = text[: text.rindex(word.replace("|", "")) + max(word.find("|"), 0)]
            column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
            params["position"] = {"line": before.count("\n"), "character": column}
        return params

    def at(self, method, name, word=None, **more):
        return self.ask(method, self.about(name, word, **more))

    def told(self, method):
        return [message.get("params") for message in self.heard if message.get("method") == method]

    def publications(self, name):
        return [params for params in self.told(PUBLISH) if params["uri"] == self.uri(name)]

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not (value := condition()):
                assert not self.ended, f"the server went away after {self.heard[-3:]}"
                self._news.clear()
                await self._news.wait()
        return value

    async def diagnostics(self, name, wanted=lambda found: True):
        """The whole verdict for the present version, once it is as `wanted`."""

        def latest():
            for last in self.publications(name)[-1:]:
                is_whole = last.get("version") == self.versions[name] and "pending" not in last
                return is_whole and wanted(last["diagnostics"]) and last
            return None

        return (await self.until(latest))["diagnostics"]

    async def _listen(self, reader):
        with suppress(ConnectionError):
            while (message := await read_frame(reader, 2**30)) is not None:
                self.heard.append(message)
                if "method" in message and "id" in message:
                    self.send(id=message["id"], result=self.replies.get(message["method"]))
                elif (reply := self._waiting.pop(message.get("id"), None)) and not reply.done():
                    if "error" in message:
                        reply.set_exception(Refused(message["error"]))
                    else:
                        reply.set_result(message["result"])
                self._news.set()
        self.ended = True
        self._news.set()
        for reply in self._waiting.values():
            reply.cancel()


@asynccontextmanager
async def editing(project, capabilities=None, *, initialize=True, root=None, **caller):
    """`editor.session` is the task that gives the exit code."""
    from lspgate_compositor.session import Session

    there, back = asyncio.StreamReader(), asyncio.StreamReader()

    editor = Editor(root or project.root, back, there.feed_data)
    editor.session = asyncio.create_task(
        Session(project.kernel, project.caller(**caller), there, back.feed_data).run()
    )
    editor.session.add_done_callback(lambda _: back.feed_eof())
    try:
        if initialize:
            await editor.initialize(capabilities)
        yield editor
    finally:
        there.feed_eof()
        await editor.session


@asynccontextmanager
async def piped(project, *argv):
    """A client of a real command, `lspgate lsp` by default, which is `editor.process`."""
    process = await asyncio.create_subprocess_exec(
        *(argv or (LSPGATE, "lsp")),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        cwd=project.root,
        env=project.daemon_env(),
    )
    editor = Editor(project.root, process.stdout, process.stdin.write)
    editor.process = process
    try:
        yield editor
    finally:
        process.stdin.close()
        await process.wait()


def codes(diagnostics):
    return sorted(str(found.get("code")) for found in diagnostics)
