"""A person's first day, on this system and on Windows in Wine."""

import json
from dataclasses import dataclass

import pytest

pytestmark = [pytest.mark.extended, pytest.mark.timeout(900)]


@dataclass
class Language:
    cart: str
    user: str
    files: dict
    broken: str
    """A text for `cart` that breaks `user`."""


PYTHON = Language(
    "src/Cart.py",
    "src/pay.py",
    {
        "src/Cart.py": "def total(count: int) -> int:\r\n    return count\r\n",
        "src/pay.py": "from Cart import total\r\n\r\ndue: int = total(1)\r\n",
        "bad.py": 'n: int = "é"\n',
    },
    "def total(count: str) -> int:\r\n    return len(count)\r\n",
)
TYPESCRIPT = Language(
    "src/Cart.ts",
    "src/pay.ts",
    {
        "src/Cart.ts": "export function total(count: number) {\r\n  return count\r\n}\r\n",
        "src/pay.ts": 'import { total } from "./Cart"\r\n\r\nexport const due = total(1)\r\n',
        "bad.ts": 'export const n: number = "é"\n',
        "tsconfig.json": '{"compilerOptions": {"strict": true, "lib": ["es5"]}}',
    },
    "export function total(count: string) {\r\n  return count.length\r\n}\r\n",
)


@pytest.fixture(params=[PYTHON, TYPESCRIPT], ids=["ty", "typescript"])
def language(request, shop):
    shop.write(request.param.files)
    return request.param


class Mcp:
    def __init__(self, process):
        self.process, self.count = process, 0
        client = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self.count:
            pass
        return reply["result"]

    def tool(self, name, **arguments):
        result = self.ask("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def close(self):
        self.process.stdin.close()
        return self.process.wait()


def test_check_the_six_tools_and_a_rename(shop, language):
    cart, user = language.cart, language.user
    checked = shop.json("check", ".")
    errors = [
        (d["file"][:4], d["line"]) for d in checked["diagnostics"] if d["severity"] == "error"
    ]
    assert errors == [("bad.", 1)], checked["text"]

    mcp = Mcp(shop.open("mcp"))
    whole = shop.machine.spell(shop.root / user)
    assert mcp.tool("LspDiagnostics", file_path=whole).startswith("clean")
    assert f"{cart}:1:" in mcp.tool("LspGoToDefinition", file_path=user, line=3, symbol="total")
    assert "pay." in mcp.tool("LspFindReferences", file_path=cart, symbol="total")
    assert "count" in mcp.tool("LspHover", file_path=user, line=3, symbol="total")
    assert "total" in mcp.tool("LspDocumentSymbol", file_path=cart)
    assert cart in mcp.tool("LspWorkspaceSymbol", query="total")
    assert mcp.close() == 0

    renamed = shop.cli("rename", "total", "amount")
    assert renamed.returncode == 0, renamed.stdout + renamed.stderr
    for name in (cart, user):
        assert shop.read(name) == language.files[name].replace("total", "amount")
    assert shop.json("check", "src")["status"] == "clean"


def test_an_agent_hears_what_it_broke_and_may_not_stop(shop, language):
    done = shop.cli("setup", "claude")
    assert done.returncode == 0, done.stdout + done.stderr
    hooks = json.loads(shop.read(".claude/settings.local.json"))["hooks"]
    shell = "cmd" if shop.machine.is_windows else "sh"

    def hook(event, **fields):
        [[entry]] = [group["hooks"] for group in hooks[event]]
        payload = {"hook_event_name": event, "session_id": "one", **fields}
        payload["cwd"] = shop.machine.spell(shop.root)
        done = shop.machine.shell(shell, entry["command"], stdin=json.dumps(payload), cwd=shop.root)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout or "{}")

    def edit(id, text):
        given = {"file_path": shop.machine.spell(shop.root / language.cart), "content": text}
        tool = {"tool_name": "Write", "tool_input": given, "tool_use_id": id}
        assert hook("PreToolUse", **tool) == {}
        shop.write({language.cart: text})
        return str(hook("PostToolUse", **tool))

    hook("SessionStart")
    assert shop.json("check", "src")["status"] == "clean"
    told = edit("first", language.broken)
    assert f"{language.user}:3:" in told and "bad." not in told
    refusal = hook("Stop")
    assert refusal["decision"] == "block" and f"{language.user}:3:" in refusal["reason"]
    edit("second", language.files[language.cart])
    assert hook("Stop") == {}

    assert "already" in shop.cli("setup", "claude").stdout
    shop.cli("setup", "claude", "--remove")
    assert not (shop.root / ".claude").exists()


KILL = """
import json, sys, psutil
daemon = psutil.Process(int(sys.argv[1]))
family = daemon.children(recursive=True)
daemon.kill()
left = [each.pid for each in psutil.wait_procs(family, 60)[1] if each.status() != "zombie"]
print(json.dumps([[each.pid for each in family], left]))
"""


CALLS = """
import asyncio, json, lspgate
async def main():
    async with lspgate.connect() as agent:
        calls = [agent.call("LspDiagnostics", file_path="bad.py") for _ in range(12)]
        print(json.dumps([answer.status for answer in await asyncio.gather(*calls)]))
asyncio.run(main())
"""


def test_a_killed_daemon_leaves_no_server_and_its_callers_get_a_new_one(shop):
    shop.write(PYTHON.files | TYPESCRIPT.files)
    mcp = Mcp(shop.open("mcp"))
    assert mcp.tool("LspDiagnostics", file_path="src").startswith("clean")
    status = shop.json("daemon", "status")
    servers = {server["pid"] for server in status["servers"]}
    family, left = shop.python(KILL, str(status["pid"]))
    assert len(servers) >= 2 and servers < set(family)
    assert left == []
    assert shop.python(CALLS) == ["problems"] * 12
    assert "total" in mcp.tool("LspDocumentSymbol", file_path=PYTHON.cart)
    assert len(shop.json("daemon", "status")["servers"]) == 1
    assert shop.cli("daemon", "stop").stdout == "Stopped the daemon.\n"
    assert mcp.close() == 0


def test_an_editor_is_served(shop):
    shop.write(PYTHON.files)
    start = {"processId": None, "rootUri": None, "capabilities": {}}
    messages = [
        {"id": 1, "method": "initialize", "params": start},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    editor = shop.open("lsp")
    for message in messages:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        editor.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        editor.stdin.flush()
        while "id" in message:
            length = int(editor.stdout.readline().split()[1])
            while editor.stdout.readline().strip():
                pass
            if (reply := json.loads(editor.stdout.read(length))).get("id") == message["id"]:
                assert "error" not in reply
                break
    assert editor.wait() == 0
