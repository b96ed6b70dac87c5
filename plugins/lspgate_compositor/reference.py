"""The reference page of the `max/*` methods, drawn from the action table."""

import json
from typing import Any

from lspgate.api import Action, Host, Result
from lspgate.api.editors import Raw
from lspgate_compositor.projection import methods_of, takes_uri

_INTRODUCTION = """\
# The `max/*` methods

<!-- Generated: lspgate metamodel reference > docs/methods.md -->

`lspgate lsp` serves these requests beside standard LSP ([editors.md](editors.md)). Each is the same
action as its command, and replies with the object that the command prints under `--json`. A
parameter marked *URI* takes the editor's `file:` URI, or a path in the place.
`lspgate metamodel reference --json` gives each method's JSON Schema.

| Error | When |
|---|---|
| -32602 | A parameter is missing, unknown or of the wrong type, or names nothing. |
| -32803 | The account or the gate refuses, or there is no answer. |
| -32601 | There is no such method. |

With the first two, the error's `data` is the whole result, and `data.reason` says why. A ruling
is a reply and no error: `max/runGate` answers when the gate is blocked."""


def reference(host: Host) -> Result:
    actions = dict(sorted(methods_of(host).items()))
    sections = [_section(method, action) for method, action in actions.items()]
    methods = [
        {"method": method, "action": action.name, "params": action.schema()}
        for method, action in actions.items()
    ]
    return Result(text="\n\n".join([_INTRODUCTION, *sections]), data={"methods": methods})


def _section(method: str, action: Action[Any]) -> str:
    who = "an admin" if action.access == "admin" else "any account"
    if action.access == "user" and action.effect == "write":
        who = "any account but a reader"
    command = f"`lspgate {action.command.words}`" if action.command else "none"
    lines = [f"## `{method}`", "", action.summary, "", f"Command: {command}. For {who}."]
    schema = action.schema()
    if schema["properties"]:
        lines += ["", "| Parameter | Type | Default | Meaning |", "|---|---|---|---|"]
    for name, part in schema["properties"].items():
        default = f"`{json.dumps(part['default'])}`" if "default" in part else ""
        cells = [
            f"`{name}`",
            "*URI*" if takes_uri(name) else _type(part),
            "required" if name in schema.get("required", ()) else default,
            part.get("description", "").replace("|", "\\|"),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _type(part: Raw) -> str:
    if "enum" in part:
        return ", ".join(f"`{value}`" for value in part["enum"])
    if "anyOf" in part:
        return " or ".join(map(_type, part["anyOf"]))
    if "items" in part:
        return f"list of {_type(part['items'])}"
    return str(part.get("$ref", "").rpartition("/")[2] or part.get("type", "any"))
