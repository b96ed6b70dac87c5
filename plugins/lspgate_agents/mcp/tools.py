"""What a model is offered and what it gets back, in MCP's shapes, on either transport."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from lspgate.api import Caller, Failure, Host
from lspgate_agents import instructions

_APPLY_COMMAND = re.compile(r"(?<=To apply it: )`lspgate repair apply (plan-\w+)`")
_OPTIONAL = {
    "--edit": {"LspEdit": "LspEdit"},
    "--repairs": {"LspRepairPlan": "repair.plan", "LspRepairApply": "repair.apply"},
}

Json = dict[str, Any]


class Tools:
    def __init__(self, host: Host, repairs: bool = False, edit: bool = False) -> None:
        self._host = host
        self.actions = {name: action for name, action in host.actions.items() if action.tool}
        """By the names that a model sees."""
        for flag in ["--edit"] * edit + ["--repairs"] * repairs:
            for name, action in _OPTIONAL[flag].items():
                if action not in host.actions:
                    raise Failure("unavailable", f"No plugin offers {action}. Leave out {flag}.")
                self.actions[name] = host.actions[action]

    @property
    def instructions(self) -> str:
        return instructions.of_tools("LspEdit" in self.actions)

    def listing(self) -> Json:
        tools = [
            {
                "name": name,
                "description": action.summary,
                "inputSchema": action.schema(),
                "annotations": {"readOnlyHint": action.effect == "read"},
            }
            for name, action in self.actions.items()
        ]
        return {"tools": tools}

    async def call(
        self, name: str, arguments: Mapping[str, Any], who: Callable[[], tuple[Caller, str]]
    ) -> Json:
        """`who` gives the caller, and any note to add to its answer."""
        try:
            if name not in self.actions:
                message = f"There is no tool {name}. The tools are: {', '.join(self.actions)}."
                raise Failure("bad-request", message)
            caller, note = who()
            result = await self._host.call(caller, self.actions[name].name, arguments)
        except Failure as failure:
            result, note = failure.to_result(), ""
        text = _APPLY_COMMAND.sub(r"LspRepairApply with the `plan_id` \1", result.text)
        # A file name that is not UTF-8 could not be sent as it is.
        text = (text + f"\n{note}" * bool(note)).encode(errors="replace").decode()
        return {"content": [{"type": "text", "text": text}], "isError": result.failed}
