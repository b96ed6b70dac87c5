"""Asking by name alone, and reading whole declarations."""

import pytest

from catalog.test_compiled import hide_rusts_library
from lspgate.api import Failure, servers_of
from support.languages import PYRIGHT, TS5, TS7, TY
from support.verified import GO, RUST, C

CART = """\
class Cart:
    # In cents.
    @staticmethod
    def total():
        return 1


class BigCart(Cart): ...


if Cart:
    def tax(): ...
else:
    def tax(): ...
"""


async def define(project, symbol, caller=None, **params):
    return await project.call("LspGoToDefinition", caller, symbol=symbol, **params)


def places(result):
    assert result.status == "ok", result.text
    return [(at.file, at.line, at.container) for at in result.locations]


async def test_a_name_alone(project):
    order = "from shop.cart import tax as vat\n\n\ndef total(due):\n    return vat() + due\n"
    project.write({"shop/cart.py": CART, "shop/my order.py": order, "shop/cart.pyi": CART})
    project.write({"web/other.ts": "export const other = 1;\n", "notes.md": "total"})
    total = ("shop/cart.py", 4, "Cart")
    for name in ("Cart.total", "shop.Cart.total", "Cart::total()", "shop/cart.py:Cart.total"):
        assert places(await define(project, name)) == [total], name
    assert [line for _, line, _ in places(await define(project, "tax"))] == [12, 14]

    several = await define(project, "total")
    assert several.data["candidates"] == ["shop/cart.py:Cart.total", "shop/my order.py:total"]
    below = project.caller(directory=str(project.root / "shop"))
    found = [places(await define(project, name, below)) for name in several.data["candidates"]]
    assert found == [[total], [("shop/my order.py", 4, None)]]
    whole = await define(project, "Cart.total", body=True)
    assert whole.text.splitlines()[:2] == ["shop/cart.py:2-5 Cart.total", "2\t    # In cents."]
    assert whole.data["body"] == "\n".join(CART.splitlines()[1:5])
    folder = await project.call("LspDocumentSymbol", file_path=".", depth=2)
    assert "shop/cart.py (14): Cart{total} BigCart tax" in folder.text.splitlines()
    assert project.servers() == []

    project.write({"shop/cart.pyi": None})
    assert places(await define(project, "BigCart.total")) == [total]
    assert "shop/cart.py:Cart.total" in (await define(project, "Basket.total")).text
    for name, reason in [
        ("nowhere", "bad-position"),
        ("+", "bad-position"),
        (" ", "bad-request"),
        ("a\0.py:b", "bad-request"),
        ("a" * 5000, "bad-request"),
        ("shop/cart.py", "bad-request"),
        ("../secret.py:key", "not-authorized"),
    ]:
        assert (await define(project, name)).reason == reason, name
    uses = await project.call("LspFindReferences", symbol="due")
    assert places(uses) == [("shop/my order.py", 4, "total"), ("shop/my order.py", 5, "total")]
    [symbol] = (await project.call("LspWorkspaceSymbol", query="Cart.total")).symbols
    assert (symbol.container, symbol.line, symbol.end_line) == ("Cart", 4, 5)
    top = await project.call("LspDocumentSymbol", file_path="shop/cart.py", depth=1)
    assert (top.symbols[0].end_line, top.symbols[0].children) == (5, [])
    assert [server["id"] for server in project.servers()] == ["ty"]

    # What an edit goes by is never a guess.
    call = await project.kernel.enter(project.caller())
    declaration = servers_of(call).declaration
    for name, candidates in [("tax", ["12:tax", "14:tax"]), ("BigCart.total", ["Cart.total"])]:
        with pytest.raises(Failure) as raised:
            await declaration(call, name)
        assert raised.value.data["candidates"][: len(candidates)] == [
            f"shop/cart.py:{each}" for each in candidates
        ]
    assert (await declaration(call, "shop/cart.py:14:tax")).span == ((14, 1), (14, 19))
    for name in ("vat", "due"):
        local = await declaration(call, name, call.locate("shop/my order.py"))
        assert (local.name, local.span) == (name, None)


async def test_a_long_body_is_paged_and_a_broken_file_is_read(project):
    body = "def long():\n" + "".join(f"    print({n}, 'some words')\n" for n in range(600))
    project.write({"a.py": body, "b.py": "def good():\n    return 1\n\n\ndef bad(:\n"})
    lines, offset = [], 0
    while offset is not None:
        *page, last = (await define(project, "long", body=True, offset=offset)).text.splitlines()
        offset = int(last.rpartition("=")[2][:-1]) if last.startswith("…") else None
        lines += page if offset else [*page, last]
    assert [line.partition("\t")[2] for line in lines[1:]] == body.splitlines()
    assert (await define(project, "good", body=True)).data["body"] == "def good():\n    return 1"


async def test_beyond_the_roots_only_the_owner_reads_and_only_libraries(project):
    packages, private = project.home / "site-packages", project.home / "private"
    for file, text in {
        packages / "tool.py": "def run():\n    return 'the source'\n",
        packages / "tool.pyi": "def run() -> str: ...\n",
        private / "keys.py": "def key():\n    return 'secret'\n",
    }.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    (packages / "linked.py").symlink_to(private / "keys.py")
    settings = f'[environment]\nextra-paths = ["{packages}", "{private}"]\n'
    main = "import linked, keys\nfrom tool import run\n\nkeys.key()\nlinked.key()\n"
    project.write({"ty.toml": settings, "main.py": main})
    for name in ("run", "tool.run"):
        assert "the source" in (await define(project, name, body=True)).text
    added = await project.call("account.add", name="ann", role="user", root=[str(project.root)])
    ann = project.caller(token=added.data["token"])
    for name, caller in [("run", ann), ("keys.key", None), ("linked.key", None)]:
        hidden = await define(project, name, caller, body=True)
        assert hidden.locations and "outside the allowed roots" in hidden.text
        assert "return" not in str(hidden.to_json())


SLOW = pytest.mark.extended
PYTHON = "# Why.\n@staticmethod\ndef total(a):\n    return a", "lib.py", "main.py", "total"
TYPESCRIPT = "/** Why. */\nexport const total = (a: number) => a;", "lib.ts", "main.ts", "total"


@pytest.mark.parametrize(
    ("sample", "text", "file", "user", "name"),
    [
        pytest.param(TY, *PYTHON, id="ty"),
        pytest.param(TS7, *TYPESCRIPT, id="typescript-7"),
        pytest.param(PYRIGHT, *PYTHON, id="pyright", marks=SLOW),
        pytest.param(TS5, *TYPESCRIPT, id="typescript-5", marks=SLOW),
        pytest.param(
            *(GO, "// Why.\nfunc Total(a int) int { return a }", "lib/lib.go", GO.file, "Total"),
            id="go",
            marks=SLOW,
        ),
        pytest.param(
            *(RUST, "/// Why.\n#[inline]\npub fn total(a: i32) -> i32 { a }"),
            *("src/sums.rs", RUST.file, "total"),
            id="rust",
            marks=SLOW,
        ),
        pytest.param(
            *(C, "// Why.\nstatic int total(int a) { return a; }", "lib.h", C.file, "total"),
            id="c",
            marks=SLOW,
        ),
    ],
)
async def test_a_use_and_the_name_alone_give_one_body(project, sample, text, file, user, name):
    sample.prepare(project)
    hide_rusts_library(project)
    project.write({file: "package lib\n" * (sample is GO) + f"\n{text}\n"})
    if hasattr(sample, "caller"):
        project.write({user: sample.caller})
    for params in ({}, {"file_path": user}, {"file_path": file}):
        result = await define(project, name, body=True, **params)
        assert result.data.get("body") == text, result.text
    outline = await project.call("LspDocumentSymbol", file_path=file)
    assert outline.symbols[-1].end_line == result.symbols[0].end_line


CALLS = {
    ".py": "def a():\n    return b() + c() + len('')\n\n\ndef b():\n    return c()\n\n\n"
    "def c():\n    return d()\n\n\ndef d():\n    return a()\n",
    ".ts": "function a(): number {\n  return b() + c() + parseInt('');\n}\n\n"
    "const b = (): number => {\n  return c();\n};\n\nfunction c(): number {\n  return d();\n}\n\n"
    "function d(): number {\n  return a();\n}\n",
    ".go": "package main; func a() int {\n\treturn b() + c()\n}\n\nfunc b() int {\n\treturn c()\n}"
    "\n\nfunc c() int {\n\treturn d()\n}\n\nfunc d() int {\n\treturn a()\n}\n",
    ".rs": "fn a() -> i32 {\n    b() + c()\n}\n\nfn b() -> i32 {\n    c()\n}\n\n"
    "fn c() -> i32 {\n    d()\n}\n\nfn d() -> i32 {\n    a()\n}\n",
}


@pytest.mark.parametrize(
    ("sample", "file"),
    [
        pytest.param(TY, "calls.py", id="ty"),
        pytest.param(TS7, "calls.ts", id="typescript-7", marks=SLOW),
        pytest.param(PYRIGHT, "calls.py", id="pyright", marks=SLOW),
        pytest.param(TS5, "calls.ts", id="typescript-5", marks=SLOW),
        pytest.param(GO, GO.file, id="go", marks=SLOW),
        pytest.param(RUST, RUST.file, id="rust", marks=SLOW),
    ],
)
async def test_calls_form_a_tree_without_repeats(project, sample, file):
    sample.prepare(project)
    hide_rusts_library(project)
    project.write({file: CALLS[file[file.rindex(".") :]]})

    def shape(nodes):
        return [(node["line"], *shape(node["children"])) for node in nodes]

    async def tree(symbol, kind, depth):
        result = await project.call("LspFindReferences", symbol=symbol, kind=kind, depth=depth)
        assert result.status == "ok", result.text
        return shape(result.data["tree"])

    assert await tree("a", "callees", 2) == [(5,), (9, (13,))]
    assert await tree("d", "callers", 2) == [(10, (2,), (6,))]
    assert await tree("d", "callers", 9) == [(10, (2, (14,)), (6, (2,)))]


async def test_symbols_asks_only_the_projects_that_declare_the_name(project):
    manifest, text = TY.manifest
    project.write({f"{name}/{manifest}": text for name in ("core", "app", "docs")})
    project.write({"core/lib.py": TY.library, "app/main.py": TY.caller, "docs/conf.py": TY.good})
    found = await project.call("LspWorkspaceSymbol", query="tota")
    assert [symbol.file for symbol in found.symbols] == ["core/lib.py"]
    assert len(project.servers()) == 1
