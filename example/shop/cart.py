from dataclasses import dataclass, field


@dataclass
class Item:
    name: str
    cents: int


@dataclass
class Cart:
    items: list[Item] = field(default_factory=list)

    def total(self, discount: float = 0.0) -> int:
        """The price in cents, after a discount between 0 and 1."""
        return round(sum(item.cents for item in self.items) * (1 - discount))
