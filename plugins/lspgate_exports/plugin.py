"""What this plugin adds to the host. Each handler's module loads when it is first called."""

import gc
from collections.abc import Awaitable, Callable
from typing import Any

from lspgate.api import Action, Call, Command, Host, Params, hookimpl
from lspgate.api.lazy import lazy
from lspgate_exports import params

_OUTPUT = {"output": ("-o", "--output")}
_LOG = {"ocel_path": ("--ocel",)}


class ExportsPlugin:
    def __init__(self, _: Host) -> None:
        pass

    @hookimpl
    async def lspgate_write_output(self, call: Call, path: str, text: str) -> bool:
        from lspgate_exports.output import output_to

        async with output_to(call, path) as output:
            await output.write([text, "\n"])
        return True

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return [
            Action(
                "ocel.events",
                "List what happened in this workspace, as process events.",
                params.Events,
                _on_log("events:list_events"),
                command=Command("ocel events", examples=["ocel events --since 1h"]),
            ),
            Action(
                "ocel.export",
                "Write the event log as OCEL 2.0 JSON.",
                params.ToFile,
                _on_log("events:export"),
                command=_writing("ocel export", "-o log.jsonocel"),
            ),
            Action(
                "process.models",
                "List the Declare models and their constraints.",
                Params,
                _on_log("process:models"),
                command=Command("process models"),
            ),
            Action(
                "process.variants",
                "Group the cases by the way they went, and name what each violates.",
                params.OfLog,
                _on_log("process:variants"),
                command=Command(
                    "process variants", flags=_LOG, examples=["process variants --model anti-llm"]
                ),
            ),
            Action(
                "process.replay",
                "Check an event log against the Declare models.",
                params.OfLog,
                _on_log("process:check"),
                command=Command(
                    "process replay", ["ocel_path"], examples=["process replay log.jsonocel"]
                ),
                method="max/replay",
            ),
            Action(
                "process.dfg",
                "Draw the directly-follows graph, with its fitness and precision.",
                params.Dfg,
                _on_log("process:dfg"),
                command=Command(
                    "process dfg",
                    flags=_LOG,
                    examples=["process dfg --format mermaid", "process dfg --case conversation"],
                ),
            ),
            Action(
                "export.lsif",
                "Write an LSIF 0.6 index of the code, from its language servers.",
                params.Lsif,
                lazy("lspgate_exports.lsif.actions:export"),
                command=_writing("export lsif", "-o dump.lsif", "project_root"),
                method="max/lsif",
            ),
            Action(
                "export.bundle",
                "Write the vector, graph, Declare result and receipts as one signed file.",
                params.Bundle,
                _on_log("bundle:export"),
                command=_writing("export bundle", "-o bundle.json", "project_root"),
                method="max/exportAnalysisBundle",
            ),
            Action(
                "export.document",
                "The text of lsif://workspace or anti-llm://process-model.",
                params.Document,
                _on_log("documents:show"),
            ),
            Action(
                "report",
                "Write one HTML page on the gate and on what each conversation did.",
                params.ToFile,
                _on_log("report.page:export"),
                command=_writing("report", "-o report.html"),
            ),
        ]


def _writing(words: str, example: str, *positional: str) -> Command:
    def dash_is_no_file(given: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in given.items() if (key, value) != ("output", "-")}

    return Command(words, positional, _OUTPUT, dash_is_no_file, [f"{words} {example}"])


def _on_log(name: str) -> Callable[[Call, Any], Awaitable[Any]]:
    """A log has no cycles, yet the collector would walk all of it again and again as it grows."""
    handler = lazy(f"{__package__}.{name}")

    async def handle(call: Call, given: Any) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return await handler(call, given)
        finally:
            if was_enabled:
                gc.enable()

    return handle
