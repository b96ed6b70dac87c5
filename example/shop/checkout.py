from shop.cart import Cart, Item


def receipt(cart: Cart) -> str:
    return f"{cart.total() / 100:.2f}"


def sale(cart: Cart) -> int:
    cart.items.append(Item("gift wrap", 0))
    return cart.total("10%")  # The mistake that `lspgate check` finds.
