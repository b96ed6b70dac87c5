"""Which Java files a change can affect. Each case names all of them."""

import pytest

from lspgate_changes.workspace import Workspace

CART = """\
package shop;
import a.Item;
import b.Tax;
public class Cart {
    static final String OPEN = "{";
    public Cart() {}
    @Marked({"a", "b"}) public int total(Item item) { return Tax.of('}'); }  // }
    public java.util.Iterator<Item> iterator() { return null; }
}
"""
FILES = {
    "shop/Cart.java": CART,
    "shop/Store.java": "class Store { Cart cart() { return null; } }",
    "shop/Caller.java": "class Caller { void f(Store s) { s.cart().total(null); } }",
    "shop/Mapper.java": "class Mapper { Object f() { return map(of::total); } }",
    "shop/Basket.java": "class Basket extends Cart {}",
    "shop/Bag.java": "class Bag extends Basket implements Summed {}",
    "shop/Body.java": "class Body { void f() { Cart cart = null; } }",
    "shop/Far.java": 'class Far { Body body; /* Cart */ void f() { say("Cart.total()"); } }',
    "Star.java": "import fresh.*; class Star {}",
}
METHOD = ["Bag", "Basket", "Caller", "Mapper"]
CLASS = ["Bag", "Basket", "Body", "Caller", "Store"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (("return Tax", "return 1 + Tax"), []),
        (("b.Tax", "c.Tax"), []),
        (("// }", "/** Sums. */"), []),
        (("int total", "long total"), METHOD),
        (('"b"', '"c"'), METHOD),
        (('"{"', '"("'), CLASS),
        (("Cart()", "Cart(int size)"), CLASS),
        (("iterator", "items"), CLASS),
        (("a.Item", "c.Item"), CLASS),
        ({"shop/Cart.java": None}, CLASS),
        ({"shop/Summed.java": "interface Summed {}"}, ["Bag"]),
        ({"shop/Other.java": "class Other {} interface Summed {}"}, ["Bag"]),
        ({"fresh/New.java": "package fresh; class New {}"}, ["Star"]),
        (("class Cart {", "class Cart {{"), sorted({*METHOD, *CLASS, "Far", "Star"})),
    ],
)
async def test_a_change_reaches_the_files_that_can_see_it(project, change, expected):
    change = change if isinstance(change, dict) else {"shop/Cart.java": CART.replace(*change)}
    project.write(FILES)
    workspace, call = Workspace(project.state / "log"), await project.kernel.enter(project.caller())
    before = await workspace.look(call)
    project.write(change)
    after = await workspace.look(call.renewed())
    impact = await after.graph.impact(call, before.now, after.now)
    await workspace.close()
    names = (path.rpartition("/")[2][:-5] for path in {*impact.files()} - change.keys())
    assert sorted(names) == expected
