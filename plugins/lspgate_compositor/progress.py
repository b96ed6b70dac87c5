"""A call's progress, shown under the token that its client gave for that."""

from typing import Any

from lspgate_compositor.peer import Peer


class Progress:
    def __init__(self, peer: Peer, token: Any, title: str) -> None:
        self._peer = peer
        self._token = token
        self._title = title
        self._begun = False

    def __call__(self, message: str) -> None:
        stage = {"kind": "report"} if self._begun else {"kind": "begin", "title": self._title}
        self._send(**stage, message=message)
        self._begun = True

    def end(self) -> None:
        if self._begun:
            self._send(kind="end")

    def _send(self, **value: str) -> None:
        self._peer.notify("$/progress", {"token": self._token, "value": value})
