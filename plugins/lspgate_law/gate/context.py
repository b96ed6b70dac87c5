"""What an agent needs in order to get past the gate."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from lspgate_law.conformance import by_findings, by_refusals, merge
from lspgate_law.gate.findings import shortened
from lspgate_law.state import RecordedFinding


def agent_context(
    errors: Sequence[RecordedFinding], refusals: Sequence[Mapping[str, Any]], seq: int
) -> dict[str, Any]:
    fixable = dict.fromkeys((f["file"], f["code"]) for f in errors if f["fixable"])
    return {
        "active_andon_codes": sorted({finding["code"] for finding in errors if finding["andon"]}),
        "governing_axes": list(merge([*by_findings(errors), *by_refusals(refusals)])),
        "available_repairs": [
            {"file": file, "code": code, "command": command("repair plan", file, code)}
            for file, code in fixable
        ],
        "since_seq": seq,
    }


def repair_lines(context: Mapping[str, Any]) -> list[str]:
    repairs = context["available_repairs"]
    return shortened([f"A repair is ready: `{repair['command']}`" for repair in repairs], 3)


def refusal_lines(refusals: Sequence[Mapping[str, Any]]) -> list[str]:
    lines = [
        f"{found['file']}: {found['axis']} is refused by {found['account']}: {found['reason']} "
        f"(a person lifts it with `{command('admission lift', found['file'], found['axis'])}`)"
        for found in refusals
    ]
    return shortened(lines, 10)


def waiver_lines(waivers: Sequence[Mapping[str, Any]]) -> list[str]:
    return ["{file}: {code} is waived by {account}: {reason}".format(**one) for one in waivers]


def command(words: str, *arguments: str) -> str:
    """A command line that can be pasted, whatever a file is called."""
    fence = ["--"] if any(argument.startswith("-") for argument in arguments) else []
    return f"lspgate {words} {shlex.join([*fence, *arguments])}"
