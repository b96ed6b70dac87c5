"""The text of a replaced, added or deleted declaration. The spans are the product's own."""

import asyncio
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lspgate.api import SourceFile
from lspgate_lsp.declarations.tree import declarations_of
from lspgate_lsp.tools.definitions import _declaration
from lspgate_repairs.edits import apply_edits
from lspgate_repairs.symbols import edit_for


def declarations(name, data):
    file = SourceFile(name, data)
    return [_declaration(file, each) for each in asyncio.run(declarations_of(file)).all]


def edited(found, kind, content=""):
    return apply_edits(found.file.data, filter(None, [edit_for(found, kind, content)]))


CART = "class Cart:\n    def a(self):\n        return 1\n\n    def b(self):\n        return 2\n"
B = "    def b(self):\n        return 2\n"
TWO = "def a():\n    pass\n\n\ndef b():\n    pass\n"
GO = "package a\n\nfunc a() {\n\treturn\n}\n"


@pytest.mark.parametrize(
    ("name", "old", "symbol", "kind", "content", "new"),
    [
        *(
            ("a.py", CART, "Cart.b", "replace", content, CART.replace("2", "3"))
            for content in (
                "def b(self):\n    return 3",
                "\n        def b(self):\r\n            return 3\r\n\r\n",
                "def b(self):\n        return 3\n",
                "def b(self):\n\treturn 3\n",
            )
        ),
        (
            "a.py",
            CART,
            "Cart.b",
            "replace",
            'def b(self):\n    """One.\n\n    Two.\n    """\n    return """\nx\n  y"""\n',
            CART.replace(
                "return 2", '"""One.\n\n        Two.\n        """\n        return """\nx\n  y"""'
            ),
        ),
        (
            "a.py",
            CART,
            "Cart.b",
            "before",
            "def c(self): ...\n",
            CART.replace(B, f"    def c(self): ...\n\n{B}"),
        ),
        ("a.py", CART[:-1], "Cart.b", "after", "x = 1\n", f"{CART}\n    x = 1"),
        ("a.py", TWO, "b", "after", "def c(): ...", f"{TWO}\n\ndef c(): ...\n"),
        ("a.py", "a = 1\nb = 2\n", "a", "after", "c = 3\n", "a = 1\nc = 3\nb = 2\n"),
        ("a.py", CART, "Cart.b", "delete", "", CART.replace(f"\n{B}", "")),
        ("a.py", CART, "Cart.a", "delete", "", f"class Cart:\n{B}"),
        (
            "a.py",
            f"class Cart:\n{B}x = 1\n",
            "Cart.b",
            "delete",
            "",
            "class Cart:\n    pass\nx = 1\n",
        ),
        ("a.py", f"import a\n\n\n{TWO}", "a", "delete", "", "import a\n\n\ndef b():\n    pass\n"),
        ("a.py", "a = 1\nb = 2", "b", "delete", "", "a = 1\n"),
        (
            "a.go",
            GO,
            "a",
            "replace",
            "func a() {\n    if x {\n        y()\n    }\n}",
            GO.replace("return", "if x {\n\t\ty()\n\t}"),
        ),
        (
            "a.ts",
            "class A {\n  /** Doc. */\n  m() {}\n}\n",
            "A.m",
            "replace",
            "/**\n * New.\n */\nm() {\n  return `\na`;\n}\n",
            "class A {\n  /**\n   * New.\n   */\n  m() {\n    return `\na`;\n  }\n}\n",
        ),
        (
            "a.ts",
            "class A { m() {} n() {} }\n",
            "A.m",
            "replace",
            "k() {}\n",
            "class A { k() {} n() {} }\n",
        ),
        ("a.rs", "enum E {\n    A,\n    B,\n}\n", "E.A", "delete", "", "enum E {\n    B,\n}\n"),
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_an_edit(name, old, symbol, kind, content, new, windows):
    def saved(text):
        return ("\ufeff" + text.replace("\n", "\r\n") if windows else text).encode()

    [found] = [each for each in declarations(name, saved(old)) if each.name == symbol]
    assert edited(found, kind, content) == saved(new)


BODIES = [
    "return '😀'",
    'return """\nleft\n{i}{i}{i}right  \n\n"""',
    'return """\n{i}{i}{i}deep\n{i}{i}"""',
    '"""Doc.\n\n{i}{i}More.\n  \n{i}{i}"""',
    "x = (1,\n  2)\n# far left\n{i}{i}return x  # last",
    "if self:\n{i}{i}{i}pass\n{i}\n{i}{i}return \\\n1",
]
HEADS = ["", "@cache\n{i}", "# Why.\n{i}@a\n{i}@b(\n{i}{i}1)\n{i}", "async "]


@given(
    st.lists(st.tuples(st.sampled_from(HEADS), st.sampled_from(BODIES)), min_size=1, max_size=3),
    st.sampled_from(["    ", "  ", "\t"]),
    st.randoms(use_true_random=False),
)
def test_replacing_a_symbol_by_its_own_body_changes_no_byte(methods, step, random):
    parts = (f"{{i}}{h}def m{n}(self):\n{{i}}{{i}}{body}" for n, (h, body) in enumerate(methods))
    lines = ("class A:\n" + "\n\n".join(parts)).format(i=step).split("\n")
    ends = random.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    text = random.choice(["", "\ufeff"]) + "".join(line + random.choice(ends) for line in lines)
    data = (text.rstrip() if random.random() < 0.3 else text).encode()
    found = declarations("a.py", data)
    assert len(found) > len(methods)
    for each in found:
        body = "\n".join(each.lines)
        for content in (body, f"{body}\n", body.lstrip(), textwrap.dedent(body)):
            assert edited(each, "replace", content) == data
        # The same with one name changed, so that the text is really placed.
        if "def m0" in body:
            assert edited(each, "replace", body.replace("m0", "k")) == data.replace(b"m0", b"k")
