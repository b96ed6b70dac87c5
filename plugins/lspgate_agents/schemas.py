"""The parameters of this plugin's commands."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from lspgate.api import Params
from lspgate_agents.adapters import ADAPTERS

if TYPE_CHECKING:
    AgentName = str
else:
    AgentName = Literal[tuple(ADAPTERS)]

TRIAL, TRIAL_REPLY = "lspgate-doctor", "A hook got through as"
"""The conversation in which `doctor` fires a hook, and how the reply to that begins."""


class Mcp(Params):
    edit: bool = Field(False, description="Also offer LspEdit, which writes.")
    repairs: bool = Field(False, description="Also offer LspRepairPlan and LspRepairApply.")
    follow_hooks: bool = Field(False, description="Take each call's workspace from its hook.")
    plugin_of: AgentName | None = Field(
        None, description="Offer nothing where `setup` has given this agent the tools too."
    )


class HookEntry(Params):
    agent: AgentName = Field(description="Which agent.")
    plugin: bool = Field(False, description="This is the plugin's entry, not that of `setup`.")


class Setup(Params):
    agent: AgentName | None = Field(None, description="Default: each that is in use here.")
    remove: bool = Field(False, description="Take lspgate's entries out instead.")
    user: bool = Field(False, description="For all of your projects, not only this workspace.")
    read_only: bool = Field(False, description="Do not offer LspEdit, the tool that writes.")
    yes: bool = Field(False, description="Install the servers and checkers that are missing.")
