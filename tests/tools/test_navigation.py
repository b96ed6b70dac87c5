"""The five tools that find things."""

import json

import pytest

from support.languages import PYRIGHT, TS5, TS7, TY, errors, for_dialects

SHOP = {
    ".py": {
        "cart.py": "class Cart:\n"
        "    def total(self) -> int:\n"
        '        """The price in cents."""\n'
        "        return tax()\n\n\n"
        "class Order:\n    def total(self) -> int:\n        return 2\n\n\n"
        "class BigCart(Cart):\n    pass\n\n\n"
        "def tax() -> int:\n    return 1\n",
        "pay.py": "from cart import Cart\n\n\n"
        "def pay(basket: Cart) -> int:\n    # total\n    return basket.total()\n",
    },
    ".ts": {
        "cart.ts": "export class Cart {\n"
        "  /** The price in cents. */\n"
        "  total(): number {\n    return tax();\n  }\n}\n"
        "export class Order {\n  total(): number {\n    return 2;\n  }\n}\n"
        "export class BigCart extends Cart {}\n\n\n\n"
        "export function tax(): number {\n  return 1;\n}\n",
        "pay.ts": 'import { Cart } from "./cart";\n\n\n'
        "export function pay(basket: Cart): number {\n  // total\n  return basket.total();\n}\n",
    },
}


def names(result):
    """Each location as its file's stem, its line, and the word that it points at."""
    assert result.status == "ok", result.text
    return [
        (at.file.partition(".")[0], at.line, at.source_line[at.character - 1 :][:3])
        for at in result.locations
    ]


@for_dialects()
async def test_every_kind_of_question(project, dialect):
    dialect.prepare(project)
    project.write(SHOP[dialect.suffix])
    cart, pay = "cart" + dialect.suffix, "pay" + dialect.suffix
    total = ("cart", 2 if dialect.suffix == ".py" else 3, "tot")

    found = await project.call("LspWorkspaceSymbol", query="BigCart")  # The very first call.
    assert [(s.name, s.kind, s.file, s.line) for s in found.symbols] == [
        ("BigCart", "class", cart, 12)
    ]

    async def definition(**params):
        return await project.call("LspGoToDefinition", **params)

    async def references(**params):
        return names(await project.call("LspFindReferences", **params))

    assert names(await definition(file_path=pay, symbol="total")) == [total]
    assert names(await definition(file_path=pay, symbol="Cart.total")) == [total]
    assert names(await definition(file_path=pay, line=6, character=20)) == [total]
    assert (await definition(file_path=pay, symbol="Order.total")).reason == "bad-position"
    basket = await definition(file_path=pay, symbol="basket", line=6, kind="type")
    assert names(basket) == [("cart", 1, "Car")]
    if dialect.suffix == ".ts":
        heirs = await definition(file_path=cart, symbol="Cart", kind="implementation")
        assert ("cart", 12, "Big") in names(heirs)

    assert await references(file_path=cart, symbol="Cart.total") == [total, ("pay", 6, "tot")]
    assert await references(file_path=cart, symbol="Cart.total", kind="callers") == [
        ("pay", 6, "tot")
    ]
    callees = await references(file_path=cart, symbol="Cart.total", kind="callees")
    assert callees == [("cart", 16, "tax")]

    ambiguous = await project.call("LspHover", file_path=cart, symbol="total")
    assert ambiguous.reason == "bad-position"
    assert "Cart.total" in ambiguous.text and "Order.total" in ambiguous.text
    narrowed = await project.call("LspHover", file_path=cart, symbol="total", line=total[1])
    assert "The price in cents." in narrowed.text

    outline = (await project.call("LspDocumentSymbol", file_path=cart)).symbols
    assert [symbol.name for symbol in outline] == ["Cart", "Order", "BigCart", "tax"]
    [method] = outline[0].children
    assert method.source_line[method.character - 1 :].startswith("total(")


@for_dialects()
async def test_cold_references_from_400_modules(project, dialect):
    dialect.prepare(project)
    project.write({f"user{n}{dialect.suffix}": dialect.caller for n in range(400)})
    project.write({"lib" + dialect.suffix: dialect.library})
    question = {"file_path": "lib" + dialect.suffix, "symbol": "total"}
    cold = await project.call("LspFindReferences", **question)
    assert cold.status == "ok" and len(cold.locations) == 801
    assert "771 more; ask again with offset=30" in cold.text
    last = await project.call("LspFindReferences", **question, offset=800)
    assert last.locations == cold.locations and len(last.text.splitlines()) == 2
    project.write({"late" + dialect.suffix: dialect.caller})
    assert len((await project.call("LspFindReferences", **question)).locations) == 803


@for_dialects(TS5, TS7)
async def test_references_across_typescript_projects(project, dialect):
    dialect.prepare(project)
    options = {"composite": True, "strict": True, "module": "preserve", "outDir": "out"}
    joined = {"compilerOptions": options, "references": [{"path": "../core"}]}
    user = dialect.caller.replace("./lib", "../core/lib")
    project.write(
        {
            "tsconfig.json": None,
            "core/tsconfig.json": json.dumps({"compilerOptions": options}),
            "core/lib.ts": dialect.library,
            "app/tsconfig.json": json.dumps(joined),
            "app/main.ts": user,
            "scripts/loose.ts": user,
        }
    )
    result = await project.call("LspFindReferences", file_path="core/lib.ts", symbol="total")
    assert {at.file for at in result.locations} == {
        "core/lib.ts",
        "app/main.ts",
        "scripts/loose.ts",
    }


@for_dialects()
async def test_files_as_people_save_them(project, dialect):
    dialect.prepare(project)
    wide = '"😀漢字"'
    line = f"{wide}; {dialect.caller.splitlines()[0]}; {wide}; total(1, 2)"
    plain, odd = "plain" + dialect.suffix, "my café/thé 1+@" + dialect.suffix
    project.write({"lib" + dialect.suffix: dialect.library, plain: f"{line}\n\n"})
    moved = line.replace("./lib", "../lib")
    project.write({odd: f"\ufeff{moved}\r\n\r\n"})
    project.write({"latin" + dialect.suffix: b'"caf\xe9"\n' + dialect.caller.encode()})

    found = await project.call(
        "LspFindReferences", file_path="lib" + dialect.suffix, symbol="total"
    )
    for name, text in ((plain, line), (odd, moved)):
        columns = [at.character for at in found.locations if at.file == name]
        assert columns == [text.index("total") + 1, text.rindex("total") + 1]
        [error] = errors(await project.call("LspDiagnostics", file_path=name))
        assert (error.file, error.line, text[error.character - 1 :]) == (name, 1, "2)")
        at = {"file_path": name, "line": 1, "character": columns[1]}
        assert names(await project.call("LspGoToDefinition", **at)) == [("lib", 1, "tot")]
    if dialect is not TY:  # ty does not read a file that is not UTF-8.
        assert [at.line for at in found.locations if at.file.startswith("latin")] == [2, 4]


async def test_a_location_outside_the_roots_has_no_source_line(project):
    PYRIGHT.prepare(project)
    project.write({"main.py": "print(len([]))\n"})
    result = await project.call("LspGoToDefinition", file_path="main.py", symbol="len")
    assert result.locations and all(at.source_line is None for at in result.locations)
    assert "def len" not in result.text


@pytest.mark.parametrize(
    ("tool", "params", "more"),
    [
        ("LspDocumentSymbol", {"file_path": "many.py"}, "70 more; ask again with offset=50"),
        ("LspWorkspaceSymbol", {"query": "item_"}, "ask again with offset=30"),
        ("LspHover", {"file_path": "long.py", "symbol": "f"}, "ask again with offset=4000"),
    ],
)
async def test_cut_text_says_how_to_go_on(project, tool, params, more):
    project.write({"many.py": "".join(f"item_{n} = 1\n" for n in range(120))})
    project.write({"long.py": f'def f():\n    """{"word " * 1000}"""\n'})
    first = await project.call(tool, **params)
    assert more in first.text
    second = await project.call(tool, **params, offset=int(more.rpartition("=")[2]))
    assert second.status == "ok" and second.text.splitlines()[0] != first.text.splitlines()[0]


@for_dialects(TY, PYRIGHT)
async def test_a_cold_search_finds_a_name_that_an_alias_quotes(project, dialect):
    dialect.prepare(project)
    alias = 'from typing import Union\n\nfrom lib import Text\n\nWords = Union[str, "Text"]\n'
    project.write({"lib.py": "class Text: ...\n", "alias.py": alias})
    found = await project.call("LspFindReferences", file_path="lib.py", symbol="Text")
    assert names(found) == [("alias", 3, "Tex"), ("alias", 5, "Tex"), ("lib", 1, "Tex")]
