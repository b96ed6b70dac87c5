"""Names for the spans that have phases: this run of the daemon, and each conversation's."""

import uuid
from weakref import WeakKeyDictionary

from lspgate.api import Conversation
from lspgate_law.state import State


class Runs:
    def __init__(self) -> None:
        self.daemon = uuid.uuid4().hex
        self._names: WeakKeyDictionary[Conversation, str] = WeakKeyDictionary()

    def of(self, conversation: Conversation) -> str:
        """Not its id, which may have been used before."""
        if conversation not in self._names:
            self._names[conversation] = uuid.uuid4().hex
        return self._names[conversation]

    def applying(self, own: str, state: State) -> str:
        """Whose phases apply: the conversation's if it has its own, or else the daemon's."""
        return own if own in state.phases else self.daemon
