"""One adapter per agent. Nothing outside this folder knows a vendor's names or shapes."""

from lspgate_agents.adapters.base import Adapter
from lspgate_agents.adapters.claude import Claude
from lspgate_agents.adapters.codex import Codex
from lspgate_agents.adapters.cursor import Cursor
from lspgate_agents.adapters.gemini import Gemini

ADAPTERS: dict[str, Adapter] = {
    adapter.name: adapter for adapter in (Claude(), Codex(), Gemini(), Cursor())
}
