"""Python's imports after a move. The interpreter is the judge, and no server is needed."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lspgate_repairs.edits import Edit, apply_edits
from lspgate_repairs.moves.python_imports import Importer, Project
from lspgate_repairs.moves.python_modules import Modules
from lspgate_repairs.plans import Move, after_moves

SHOP = {
    "shop/__init__.py": "",
    "shop/cart.py": "x = 'cart'\n",
    "shop/tax.py": "x = 'tax'\n",
    "shop/deep/__init__.py": "",
    "shop/deep/item.py": "x = 'item'\n",
    "solo.py": "x = 'solo'\n",
}


def moved(files, old, new):
    modules, after = Modules(files, [Move(old, new)]), {}
    project = Project(modules, files)
    for importer in [Importer(project, path) for path in files]:
        path, text = importer.path, files[importer.path]
        for names, _ in importer.absolute_imports():
            importer.roots.setdefault(names[0], next(iter(modules.roots_for(names)), None))
        changes = [c for c in importer.edits() if text[c[0] : c[1]] != c[2]]
        assert not importer.gaps
        edits = [Edit.at(text, *change) for change in changes]
        after[after_moves(path, [Move(old, new)])] = apply_edits(text.encode(), edits).decode()
    return after


RENAMED, NESTED = ("shop/cart.py", "shop/basket.py"), ("shop/cart.py", "shop/deep/cart.py")
OUT, ALL = ("shop/cart.py", "cart.py"), ("shop", "store")


@pytest.mark.parametrize(
    ("move", "before", "after"),
    [
        (
            NESTED,
            "from shop.cart import (  x,\n  y)  # a",
            "from shop.deep.cart import (  x,\n  y)  # a",
        ),
        (NESTED, "from shop.cart import *", "from shop.deep.cart import *"),
        (NESTED, "from .cart import x", "from .deep.cart import x"),
        (OUT, "from .cart import x", "from cart import x"),
        (OUT, "from . import cart as c", "import cart as c"),
        (RENAMED, "import shop.cart\nshop.cart.x", "import shop.basket\nshop.basket.x"),
        (NESTED, "import shop.cart as c, os\nc.x", "import shop.deep.cart as c, os\nc.x"),
        (OUT, "import shop.cart\nshop.cart.x, shop.y", "import shop\nimport cart\ncart.x, shop.y"),
        (
            NESTED,
            "import shop\nshop.cart.x",
            "import shop.deep.cart\nimport shop\nshop.deep.cart.x",
        ),
        (
            ALL,
            "import shop\nshop.cart.x, f(shop=1).shop",
            "import store\nstore.cart.x, f(shop=1).shop",
        ),
        (ALL, "from . import cart", "from . import cart"),
        (("solo.py", "shop/solo.py"), "import solo\nsolo.x", "from shop import solo\nsolo.x"),
        (RENAMED, "from shop import cart, tax\ncart.x", "from shop import basket, tax\nbasket.x"),
        (
            RENAMED,
            "from . import cart\ndef f(cart: cart.C):\n    return [cart for cart in cart]",
            "from . import basket\ndef f(cart: basket.C):\n    return [cart for cart in cart]",
        ),
        (
            RENAMED,
            "from . import cart\nbasket = cart.x",
            "from . import basket as cart\nbasket = cart.x",
        ),
        (RENAMED, "from . import cart\nv: 'cart.C'", "from . import basket as cart\nv: 'cart.C'"),
        (
            RENAMED,
            "from . import cart\n__all__ = ['cart']",
            "from . import basket as cart\n__all__ = ['cart']",
        ),
        (
            NESTED,
            "if a:\n    from . import tax, cart  # noqa\n",
            "if a:\n    from .deep import cart  # noqa\n    from . import tax  # noqa\n",
        ),
        (
            NESTED,
            "from shop import (\r\n    cart,\r\n    tax,  # why\r\n)\r\n",
            "from shop.deep import cart\r\nfrom shop import (\r\n    tax,  # why\r\n)\r\n",
        ),
        (OUT, "if a: from shop import cart, tax", "if a: import cart; from shop import tax"),
        (
            NESTED,
            "mock.patch('shop.cart.x', 'shop.cart'); log('shop.cart') # 😀 shop.cart",
            "mock.patch('shop.deep.cart.x', 'shop.cart'); log('shop.cart') # 😀 shop.cart",
        ),
        (
            NESTED,
            "import cart, shop.carts, other.shop.cart",
            "import cart, shop.carts, other.shop.cart",
        ),
    ],
)
def test_an_importer(move, before, after):
    files = moved({**SHOP, "shop/user.py": before}, *move)
    assert files[after_moves("shop/user.py", [Move(*move)])] == after


def test_a_package_that_passes_names_on():
    files = {
        **SHOP,
        "shop/__init__.py": "from . import cart\nfrom .tax import tax\n__all__ = ['cart', 'tax']\n",
        "app.py": "from shop import cart, tax\n",
    }
    after = moved(moved(files, *RENAMED), "shop/tax.py", "shop/vat.py")
    wanted = "from . import basket\nfrom .vat import tax\n__all__ = ['basket', 'tax']\n"
    assert (after["shop/__init__.py"], after["app.py"]) == (
        wanted,
        "from shop import basket, tax\n",
    )


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("src/ns/a/m.py", "src/ns/b/m.py", "ns.b.m"),
        ("src/ns/a/m.py", "lib/two/src/two/m.py", "two.m"),
        ("src/ns/a/m.py", "src/ns/a/m/__init__.py", "ns.a.m"),
        ("src/ns", "ns", "ns.a.m"),
        ("src", "source", "ns.a.m"),
    ],
)
def test_roots_and_namespace_packages(old, new, wanted):
    files = dict.fromkeys(
        ["src/ns/a/__init__.py", "src/ns/a/m.py", "lib/two/src/two/__init__.py"], ""
    )
    files["tests/t.py"] = "from ns.a.m import x"
    assert moved(files, old, new)["tests/t.py"] == f"from {wanted} import x"


FORMS = [
    "import {m}\nseen.append({m}.x)",
    "import {m} as alias\nseen.append(alias.x)",
    "from {m} import x\nseen.append(x)",
    "from {p} import {n}\nseen.append({n}.x)",
    "def f():\n    from {p} import {n} as y\n    return y.x\nseen.append(f())",
    "from shop import tax, cart\nseen.append(cart.x + tax.x)",
    "from . import tax, cart\nseen.append(cart.x + tax.x)",
    "from .deep.item import x\nseen.append(x)",
    "from .deep import item\nseen.append(item.x)",
    "import solo\nseen.append(solo.x)",
    "import importlib\nseen.append(importlib.import_module('{m}').x)",
]
MODULES = ["shop.cart", "shop.tax", "shop.deep.item"]
TARGETS = ["new", "shop/new", "shop/more/new", "other/{}", "shop/more/{}", "other/way/new"]
RUN = "import sys, importlib\nfor name in sys.argv[1:]: print(importlib.import_module(name).seen)"


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from(FORMS), st.sampled_from(MODULES)), min_size=1, max_size=5),
    st.sampled_from([*filter(lambda p: "__" not in p, SHOP), "shop/user.py", "shop/deep", "shop"]),
    st.sampled_from(TARGETS),
)
def test_a_move_and_the_way_back_change_no_behaviour(tmp_path_factory, uses, old, target):
    def run(files):
        top = tmp_path_factory.mktemp("run")
        for path, text in files.items():
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_text(text)
        [user] = [p[:-3].replace("/", ".") for p, text in files.items() if "seen = []" in text]
        done = subprocess.run(
            [sys.executable, "-SB", "-c", RUN, user], cwd=top, capture_output=True
        )
        assert done.returncode == 0, (done.stderr, files)
        return done.stdout

    lines = [form.format(m=m, p=m.rpartition(".")[0], n=m.rpartition(".")[2]) for form, m in uses]
    files = {**SHOP, "shop/user.py": "\n".join(["seen = []", *lines, ""])}
    new = target.format(old.rpartition("/")[2].removesuffix(".py")) + ".py" * old.endswith(".py")
    if not new.startswith(f"{old}/"):
        there = moved(files, old, new)
        assert run(files) == run(there) == run(moved(there, new, old))
