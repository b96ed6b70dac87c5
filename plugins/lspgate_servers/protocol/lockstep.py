"""A connection to a server that handles the messages of a burst in any order.

There a question can overtake the change that was sent before it, and be answered for the old text.
"""

from collections import deque
from functools import cached_property
from typing import Any

from lspgate_servers.protocol.connection import Connection

_CHANGES = ("textDocument/", "workspace/", "notebookDocument/")
_PROBE = {"id": "lockstep", "method": "textDocument/hover"}
_NOWHERE = {"textDocument": {"uri": "untitled:lockstep"}, "position": {"line": 0, "character": 0}}


class LockstepConnection(Connection):
    """After each change it asks an idle question, and holds the rest until that has any reply."""

    _is_waiting = False

    @cached_property
    def _held(self) -> deque[tuple[dict[str, Any], Any]]:
        return deque()

    def hear_reply(self, message: dict[str, Any]) -> None:
        if message["id"] != _PROBE["id"]:
            return super().hear_reply(message)
        self._is_waiting = False
        return self._go_on()

    def _send(self, head: dict[str, Any], params: Any) -> None:
        self._held.append((head, params))
        self._go_on()

    def _go_on(self) -> None:
        while self._held and not self._is_waiting:
            head, params = self._held.popleft()
            super()._send(head, params)
            if "id" not in head and head["method"].startswith(_CHANGES):
                self._is_waiting = True
                super()._send(_PROBE, _NOWHERE)
