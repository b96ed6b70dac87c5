"""What one hook of a conversation leaves for the next."""

from dataclasses import dataclass, field

from lspgate.api import Conversation, Folders, Store

_MAX_STORED_MODELS = 200


@dataclass
class Memory:
    model: str | None = None
    """As named at the start."""
    workspaces: dict[str, None] = field(default_factory=dict)
    """Those in which it may have written, for the stop to look at."""
    held: list[str] = field(default_factory=list)
    """Words for the model that wait for a hook which can carry them."""
    outside: set[str] = field(default_factory=set)
    """Files outside the roots that it has been told about."""
    refusals: list[str] | None = None
    """Why its stops were refused in this turn. None before the first stop that was seen."""


class Memories:
    def __init__(self, folders: Folders) -> None:
        self._live: dict[Conversation, Memory] = {}
        # An agent may name its model only at its start, and an idle daemon leaves in between.
        self._models = Store(folders.state / "agent-models.json")

    def of(self, conversation: Conversation) -> Memory:
        if conversation.settled:
            return Memory()
        if conversation not in self._live:
            self._live[conversation] = Memory(self._models.read().get(_key(conversation)))
        return self._live[conversation]

    def keep_model(self, conversation: Conversation, model: str) -> None:
        self.of(conversation).model = model
        with self._models.edit() as models:
            models.pop(_key(conversation), None)
            models[_key(conversation)] = model
            for oldest in list(models)[:-_MAX_STORED_MODELS]:
                del models[oldest]

    def forget(self, conversation: Conversation) -> None:
        self._live.pop(conversation, None)


def _key(conversation: Conversation) -> str:
    return f"{conversation.account}:{conversation.id}"
