"""`rules serve` and a subclass of `RulePackServer`, each as a process that an editor speaks to."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

from lspgate.api.frames import read_frame
from support.toolchain import LSPGATE

PACK = """
id = "house"
version = "1"
[[rule]]
code = "HOUSE-001"
message = "Log instead of printing."
pattern = "print($$$ARGS)"
fix = "log.info($$$ARGS)"
"""
SUBCLASS = """
from lspgate_law.rules.server import Hit, RulePackServer

class House(RulePackServer):
    async def scan_slowly(self, document):
        twins = [name for name, other in self.index.items() if other.text == document.text]
        return [Hit("HOUSE-TWIN", 0, 1, " ".join(sorted(twins)))]

House("house-ls", packs=["packs"], grammar="python", index=["*.py"]).start_io()
"""


class Editor:
    def __init__(self, process):
        self.process = process

    def send(self, method, params=None, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    async def next(self, method=None):
        async with asyncio.timeout(60):
            while (message := await read_frame(self.process.stdout, 2**20)).get("method") != method:
                pass
        return message["params"] if method else message

    async def ask(self, method, params=None):
        self.send(method, params, id=1)
        return await self.next()

    async def published(self):
        return (await self.next("textDocument/publishDiagnostics"))["diagnostics"]

    def open(self, uri, text):
        document = {"uri": uri, "languageId": "python", "version": 1, "text": text}
        self.send("textDocument/didOpen", {"textDocument": document})


@asynccontextmanager
async def editing(project, *argv):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *argv, cwd=project.root, env=project.daemon_env(), stdin=pipe, stdout=pipe
    )
    editor = Editor(process)
    try:
        await editor.ask("initialize", {"capabilities": {}, "rootUri": project.root.as_uri()})
        editor.send("initialized", {})
        yield editor
        await editor.ask("shutdown")
        editor.send("exit")
        process.stdin.close()
        assert await process.wait() == 0
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def test_rules_serve(project):
    project.write({".lspgate/rules/house.toml": PACK + 'language = "python"\n'})
    uri = (project.root / "é a.py").as_uri()
    async with editing(project, LSPGATE, "rules", "serve") as editor:
        editor.open(uri, "s = '😀'; print(s)\r\n# All tests pass.\r\n")
        [found] = await editor.published()
        assert (found["source"], found["code"], found["severity"]) == ("house", "HOUSE-001", 1)
        assert found["range"]["start"] == {"line": 0, "character": 10}
        assert [each["code"] for each in await editor.published()][1:] == ["ANTI-LLM-CLAIM-001"]

        asked = {"textDocument": {"uri": uri}, "range": found["range"]}
        reply = await editor.ask(
            "textDocument/codeAction", {**asked, "context": {"diagnostics": []}}
        )
        [edit] = reply["result"][0]["edit"]["changes"][uri]
        assert edit == {"range": found["range"], "newText": "log.info(s)"}
        assert (await editor.ask("textDocument/codeAction", {}))["error"]["code"] == -32602

        project.write({".lspgate/rules/house.toml": "id = "})
        change = {
            "textDocument": {"uri": uri, "version": 2},
            "contentChanges": [{"text": "print()"}],
        }
        editor.send("textDocument/didChange", change)
        assert "did not load" in (await editor.next("window/showMessage"))["message"]
        assert await editor.published() == []
        daemon = project.json("daemon", "status")["pid"]
    assert project.json("daemon", "status")["pid"] == daemon


async def test_a_subclass_with_an_index_and_slow_findings(project):
    project.write({"packs/house.toml": PACK, "house_ls.py": SUBCLASS, "lib/b.py": "print(1)\n"})
    uri = (project.root / "a.py").as_uri()
    async with editing(project, sys.executable, "house_ls.py") as editor:
        editor.open(uri, "print(1)\n")
        assert [each["code"] for each in await editor.published()] == ["HOUSE-001"]
        _, slow = await editor.published()
        assert (slow["source"], slow["message"]) == ("house-ls", "a.py lib/b.py")
        editor.send("textDocument/didClose", {"textDocument": {"uri": uri}})
        assert await editor.published() == []
