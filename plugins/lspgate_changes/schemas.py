"""The parameters of the `edit.*` actions."""

from pydantic import Field

from lspgate.api import Params, PlacePaths


class ByAgent(Params):
    agent: str | None = Field(None, description="The id of a subagent of the conversation.")


class Before(ByAgent):
    id: str = Field("", description="Pairs this call with its `edit.after`.")
    paths: PlacePaths | None = Field(
        None, description="The files that an edit tool names. Without them, anything may change."
    )
    command: str | None = Field(
        None, description="The text of a shell command. Other worktrees that it names are watched."
    )


class After(Before):
    deadline: float = Field(5, ge=0, le=600, description="Seconds to wait for the verdict.")
    failed: bool = Field(False, description="The tool reported a failure.")


class Report(ByAgent):
    wait: float = Field(0, ge=0, le=600, description="At a stop: seconds to wait for the rest.")
    running: list[str] | None = Field(
        None, description="At a stop: the subagents that still run. All others have ended."
    )
    here: bool = Field(False, description="Leave out the conversation's other workspaces.")
