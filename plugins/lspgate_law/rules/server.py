"""The older name of `lspgate_rules.server`."""

from lspgate_rules.server import Document, Hit, RulePackServer

__all__ = ["Document", "Hit", "RulePackServer"]
