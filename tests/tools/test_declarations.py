"""Names and spans, as the syntax tree gives them. `«` and `»` mark the span that a name means."""

import pytest

from lspgate.api import Declaration, SourceFile
from lspgate_lsp.declarations.names import meant_in_file
from lspgate_lsp.declarations.tree import grammar_of, may_declare, read

SPANS = [
    ("py", "LIMIT", "# Far.\n\n«# Near.\nLIMIT: int = (\n    3\n)  # Beside.»\nx = 1\n"),
    ("py", "b", "«a = b = c = 1»\n"),
    ("py", "a", "«(\n    a,\n    [b, *c],\n) = f()»\n"),
    ("py", "y", "x = 1; «y = 2»\n"),
    ("py", "f", "#!/bin/python\n«def f(): ...»\n"),
    ("py", "g", "def f():\n    pass\n    # Of f.\n«def g(): ...»\n"),
    ("py", "g", 'x = """\n# Text."""\n«def g(): ...»\n'),
    ("py", "C.m", "class C:\n«    # Why.\n    @a\n    @b(1)\n    def m(self):\n        '😀'»\n"),
    ("py", "C.x", "class C:\n    def m(self):\n«        self.x = 1»\n        self.x = 2\n"),
    ("py", "f", "«@overload\ndef f(a): ...\n\n# Or.\n@overload\ndef f(): ...\ndef f(*a): ...»\n"),
    ("py", "f", "class C:\n    def f(self): ...\n«def f(): ...»\n"),
    ("py", "shop.cart.f", "«def f():\n    def f(): ...»\n"),
    ("ts", "f", "«/**\n * Why.\n */\nexport const f = () => {\n  const f = 1;\n};»\n"),
    ("ts", "f", "«export function f(a: 1): 1;\nexport function f(a: any) {}»\n"),
    ("ts", "C", "«@a\nexport default abstract class C {}»\n"),
    ("ts", "C.x", "class C {\n«  // Why.\n  @a\n  get x() {}\n  set x(v) {}»\n}\n"),
    ("ts", "C#x", "class C {\n«  @a() #x = 1;»\n}\n"),
    ("ts", "E.A", "enum E {\n«  A, // First.»\n  B = 2,\n}\n"),
    ("ts", "N.M.f", "declare namespace N.M {\n«  function f(): void;»\n}\n"),
    ("tsx", "View", "«export const View = () => <a>it's</a>;»\n"),
    ("js", "C.m", "«C.prototype.m = function () {};»\n"),
    ("go", "(*C).M", "package p\n\n«// Why.\n//\n//go:noinline\nfunc (c *C[T]) M() {}»\n"),
    ("go", "p.A", "package p\n\n// All.\nconst (\n«\t// Why.\n\tA = iota»\n\tB\n)\n"),
    ("go", "V", "package p\n\nvar (\n«\tV = 1»\n)\n"),
    ("go", "T", "package p\n\n«// Why.\ntype T struct{ V int }»\n"),
    ("rs", "C", "//! All.\n«/// Why.\n\n#[derive(Debug)]\npub struct C;»\nimpl C {}\n"),
    ("rs", "C::f", "impl<T> C<T> {\n«    #[inline] pub fn f() {}»\n}\n"),
    ("rs", "Debug::fmt", "impl Debug for C { «fn fmt() {}» }\nimpl Show for C { fn fmt() {} }\n"),
    ("rs", "C::f", "impl C {\n    cfg_unix! {\n«        /// Why.\n        fn f() {}»\n    }\n}\n"),
    ("rs", "impl C", "«impl<T> C<T> {}»\nimpl Debug for C {}\n"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_name_means_its_whole_declaration(line_end):
    for suffix, name, marked in SPANS:
        text = marked.replace("«", "").replace("»", "").replace("\n", line_end)
        file = SourceFile(f"/shop/cart.{suffix}", text.encode("utf-8-sig"))
        declarations = read(file, grammar_of(file.path))
        found = meant_in_file(name, file.path, declarations)
        assert declarations.is_whole and len(found) == 1, marked
        assert all(may_declare(file, each.chain[-1].lstrip("#")) for each in declarations.all)
        whole = Declaration(file, name, "", 1, 1, (found[0].start, found[0].end))
        assert "\n".join(whole.lines) == marked.partition("«")[2].partition("»")[0]


def test_containers_and_shared_statements():
    text = "a, b = 1, f()\nclass C:\n    def m(self):\n        self.x = y = f()\n"
    declarations = read(SourceFile("a.py", text.encode()), "python")
    points = [(2, 7), (3, 9), (3, 11), (4, 22)]
    assert [declarations.container(point) for point in points] == [None, "C", "C.m", "C.m"]
    assert [each.shared_with for each in declarations.all[:3]] == [("b",), ("a",), ()]
