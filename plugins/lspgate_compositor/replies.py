"""Making one server's reply fit for an editor that believes it talks to a single server."""

import itertools
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from lspgate.api import Failure
from lspgate.api.editors import Child, Raw
from lspgate.api.nested import dig
from lspgate_compositor.documents import Documents
from lspgate_compositor.features import Feature
from lspgate_compositor.tokens import renumber

RUN = "lspgate.run"
"""The command that stands for any command of a server's. Its one argument is a ticket."""

_TICKETS_PER_KIND = 10_000


@dataclass(frozen=True)
class Origin:
    """An item as its server sent it, and the file that the request was about."""

    child: Child
    path: str
    item: Raw


class Replies:
    """An item that may come back carries a ticket in place of its `data`. The ticket finds the
    server again, and leaves a client no way to pass that server a path behind the guard's back.
    """

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._numbers = itertools.count(1)
        self._origins: dict[str, OrderedDict[int, Origin]] = {}

    def redeem(self, kind: str, ticket: int) -> Origin:
        """`kind` is a feature's provider, or `RUN`."""
        if origin := self._origins.get(kind, OrderedDict()).get(ticket):
            return origin
        raise Failure("bad-request", "This item is from no recent reply. Ask for the list again.")

    def adapt(self, feature: Feature, child: Child, path: str, reply: Any) -> Any:
        try:
            if not reply:
                return reply
            if feature.provider == "hover":
                return _signed(reply, child.id)
            if feature.provider == "semanticTokens":
                legend = child.capabilities["semanticTokensProvider"]["legend"]
                return {"data": renumber(reply["data"], legend)}
            if feature.tickets:
                if feature.route != "origin":
                    self._forget_oldest(feature.provider)
                reply = self._with_tickets(feature.provider, child, path, reply)
            return self._documents.for_editor(reply) if feature.uris else reply
        except (AttributeError, KeyError, TypeError) as error:
            cause = f"{child.id} sent a malformed reply to {feature.method}. Tell its makers."
            raise Failure("server-error", cause) from error

    def _forget_oldest(self, kind: str) -> None:
        """Before a new list gets its tickets, so that all of even a huge one can be resolved."""
        for origins in (self._origins[key] for key in (kind, RUN) if key in self._origins):
            while len(origins) > _TICKETS_PER_KIND:
                origins.popitem(last=False)

    def _with_tickets(self, kind: str, child: Child, path: str, reply: Any) -> Any:
        own_commands = dig(child.capabilities, "executeCommandProvider", "commands") or ()

        def ticket(kind: str, item: Raw) -> Raw:
            number = next(self._numbers)
            self._origins.setdefault(kind, OrderedDict())[number] = Origin(child, path, item)
            return {"lspgate": number}

        def command(given: Raw) -> Raw:
            if given.get("command") not in own_commands:
                return given  # One that the editor itself carries out.
            return {**given, "command": RUN, "arguments": [ticket(RUN, given)]}

        def one(item: Raw) -> Raw:
            if isinstance(item.get("command"), str):
                return command(item)
            if end := next((key for key in ("from", "to") if key in item), None):
                return {**item, end: one(item[end])}
            copy = {**item, "data": ticket(kind, item)}
            return copy | {"command": command(item["command"])} if item.get("command") else copy

        if isinstance(reply, list):
            return [one(item) for item in reply]
        if "items" in reply:
            return {**reply, "items": [one(item) for item in reply["items"] or ()]}
        return one(reply)


def is_empty(reply: Any) -> bool:
    """Whether a reply says nothing, in any of the forms that LSP has for that."""
    if isinstance(reply, dict):
        keys = reply.keys() & {"items", "contents", "value", "signatures"}
        return any(is_empty(reply[key]) for key in keys) if keys else not reply
    return not reply


def _signed(hover: Raw, server_id: str) -> Raw:
    contents = hover["contents"]
    if is_empty(contents):
        return hover
    if isinstance(contents, dict) and "kind" in contents:
        contents = {**contents, "value": f"{contents['value'].rstrip()}\n\n({server_id})"}
    elif isinstance(contents, str):
        contents = f"{contents.rstrip()}\n\n({server_id})"
    else:
        contents = [*(contents if isinstance(contents, list) else [contents]), f"({server_id})"]
    return {**hover, "contents": contents}
