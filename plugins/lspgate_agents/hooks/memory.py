"""What one hook of a conversation leaves for the next."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from lspgate.api import Conversation, Folders, Store
from lspgate.api.recent import Recent

_MAX_STORED_STARTS = 200
_MAX_EVENTS = 200


@dataclass
class Memory:
    model: str | None = None
    project: str | None = None
    """These two are as the start hook told them."""
    held: list[str] = field(default_factory=list)
    """Words for the model that wait for a hook which can carry them."""
    unchecked: list[str] = field(default_factory=list)
    """What its last stop could not check, until the model has heard it."""
    outside: set[str] = field(default_factory=set)
    """Files outside the roots that it has been told about."""
    told_person: set[str] = field(default_factory=set)
    """What the person has heard of missing checkers, also from a subagent's stop."""
    refusals: list[str] | None = None
    """Why its stops were refused in this turn. None before the first stop that was seen."""
    was_refused: bool = False
    """At its last stop."""
    is_greeted: bool = False
    subagents: dict[str, "Memory"] = field(default_factory=dict)

    def of_agent(self, agent: str | None) -> "Memory":
        """A subagent hears and stops by itself."""
        if agent is None:
            return self
        fresh = Memory(self.model, self.project, told_person=self.told_person)
        return self.subagents.setdefault(agent, fresh)


class Memories:
    def __init__(self, folders: Folders) -> None:
        self._live: dict[str, Memory] = {}
        self._entries: Recent[Hashable, set[Hashable]] = Recent(_MAX_EVENTS)
        # What an agent tells only at its start must outlive a daemon that left while it was idle.
        self._starts = Store(folders.state / "agent-starts.json")

    def recall(self, account: str, conversation: str) -> Memory:
        key = f"{account}:{conversation}"
        return self._live.get(key) or Memory(*self._starts.read().get(key, ()))

    def of(self, conversation: Conversation) -> Memory:
        """The same, kept until the conversation has ended."""
        memory = self.recall(conversation.account, conversation.id)
        if not conversation.ended:
            self._live[_key(conversation)] = memory
        return memory

    def keep_start(self, conversation: Conversation, model: str | None, project: str) -> None:
        memory = self.of(conversation)
        memory.model, memory.project = model or memory.model, project
        with self._starts.edit() as starts:
            starts.pop(_key(conversation), None)
            starts[_key(conversation)] = [memory.model, project]
            for oldest in list(starts)[:-_MAX_STORED_STARTS]:
                del starts[oldest]

    def is_copy(self, event: Hashable, entry: Hashable) -> bool:
        """Whether another entry has just brought this event. From the same entry it is a new one.

        So a hook stays silent only where another has really answered, whatever the settings say.
        """
        entries = self._entries.get(event) or set()
        is_copy = bool(entries) and entry not in entries
        self._entries.put(event, {entry, *entries} if is_copy else {entry})
        return is_copy

    def forget(self, conversation: Conversation) -> None:
        self._live.pop(_key(conversation), None)


def _key(conversation: Conversation) -> str:
    return f"{conversation.account}:{conversation.id}"
