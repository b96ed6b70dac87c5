"""Refresh the parts of the manual that come from the code. `make docs` runs this.

A part stands between `<!-- generated: NAME -->` and `<!-- end -->`. In a table of settings the keys
and defaults come from the schema, and the last column is written in the page and kept.
"""

import json
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from lspgate.api import Action, Section, Table
from lspgate.api.config import LIMITS
from lspgate.core.commands import GLOBAL_FLAGS, CommandLine, synopsis
from lspgate.core.folders import find_folders
from lspgate.core.kernel import Kernel
from lspgate.core.settings import ALLOWED_ROOTS
from lspgate.daemon.server import Daemon
from lspgate_agents.adapters import ADAPTERS
from lspgate_compositor.reference import reference
from lspgate_servers.catalog.records import ServerRecord, built_in

CHECKOUT = Path(__file__).resolve().parents[1]
DOCS = CHECKOUT / "docs"

_PART = re.compile(r"(<!-- generated: (.+?) -->\n)(.*?)(?=<!-- end -->)", re.DOTALL)
_OWN_TABLES = ("limits", "law", "server")
"""The sections that have a table to themselves. All others share one."""
_CATALOG_GROUPS = (
    "Verified, and `server install` fetches them",
    "Verified, for you to install",
    "Only for navigation",
    "Not verified, for you to install",
)


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    with tempfile.TemporaryDirectory() as state:
        # The daemon is itself the plugin that declares `daemon status` and `daemon stop`.
        kernel = Kernel(find_folders(state), [Daemon("", "", state)])

    def refresh(part: re.Match[str]) -> str:
        return part[1] + "".join(f"{line}\n" for line in _lines(kernel, part[2], part[3]))

    fresh = {page: _PART.sub(refresh, page.read_text()) for page in DOCS.rglob("*.md")}
    return fresh | {DOCS / "reference/methods.md": reference(kernel).text + "\n"}


def _lines(kernel: Kernel, name: str, before: str) -> Iterable[str]:
    match name.split():
        case ["commands"]:
            return _commands(kernel.command_line)
        case ["actions"]:
            return _actions(kernel.actions.values())
        case ["flags"]:
            return (f"- `{flag}`: {about}" for flag, about in GLOBAL_FLAGS.items())
        case ["catalog"]:
            return _catalog()
        case ["settings"]:
            return _settings(_shared_defaults(kernel), before)
        case ["settings", "server"]:
            return _server_keys(before)
        case ["settings", key]:
            return _settings(_defaults(_sections(kernel)[key].shape), before)
    raise ValueError(f"Nothing generates `{name}`.")


def _commands(commands: CommandLine) -> Iterator[str]:
    """Without their summaries, which `--help` has."""
    for command, entry in commands:
        notes = []
        if isinstance(entry, Action):
            if entry.name != command.words.replace(" ", "."):
                notes.append(f"`{entry.name}`")
            if entry.access == "admin" or entry.effect == "write":
                notes.append("admin" if entry.access == "admin" else "writes")
        note = f" ({', '.join(notes)})" if notes else ""
        yield f"- `{synopsis(command, entry).replace('|'.join(ADAPTERS), 'AGENT')}`{note}"


def _actions(actions: Iterable[Action[Any]]) -> Iterator[str]:
    for action in sorted(actions, key=lambda action: action.name):
        if not action.command and not action.tool and action.name != "LspEdit":
            yield f"- `{action.name}({', '.join(action.params.model_fields)})`: {action.summary}"


def _catalog() -> Iterator[str]:
    sys.path.append(str(CHECKOUT / "tests"))  # Only the tests know which of them are extended.
    from support.verified import VERIFIED

    groups: dict[str, list[str]] = {heading: [] for heading in _CATALOG_GROUPS}
    for record in sorted(built_in().values(), key=lambda record: record.language):
        samples = [sample for sample in VERIFIED if sample.server == record.id]
        languages = dict.fromkeys(s.language + "*" * s.is_extended for s in samples)
        if samples:
            group = 0 if record.install.packages else 1
        else:
            group = 2 if record.barrier == "navigation-only" else 3
        named = f"`{record.id}` ({', '.join(languages) or record.language})"
        groups[_CATALOG_GROUPS[group]].append(named)
    for heading, names in groups.items():
        yield from _paragraph(f"**{heading}:** {', '.join(names)}.")


def _server_keys(before: str) -> Iterator[str]:
    """A key without a row describes a quirk, and the schema explains it."""
    defaults, rows = _defaults(ServerRecord), _meanings(before)
    yield from _settings({key: value for key, value in defaults.items() if key in rows}, before)
    quirks = ", ".join(f"`{key}`" for key in defaults if key not in rows)
    schema = "[The schema](../../plugins/lspgate_servers/catalog/schema.py)"
    yield from _paragraph(f"{schema} explains the keys for a server's quirks: {quirks}.")


def _paragraph(text: str) -> list[str]:
    return ["", *textwrap.wrap(text, 100, break_on_hyphens=False, break_long_words=False)]


def _sections(kernel: Kernel) -> dict[str, Section[Any]]:
    groups: list[list[Section[Any]]] = [[LIMITS, ALLOWED_ROOTS]]
    groups += kernel.collect("lspgate_sections")
    return {section.key: section for group in groups for section in group}


def _shared_defaults(kernel: Kernel) -> dict[str, object]:
    defaults: dict[str, object] = {}
    for key, section in _sections(kernel).items():
        if key in _OWN_TABLES:
            continue
        if isinstance(section.shape(), Table):
            defaults |= {f"{key}.{name}": value for name, value in _defaults(section.shape).items()}
        else:
            defaults[key] = section.shape()
    return defaults


def _defaults(shape: Any) -> dict[str, object]:
    table = ServerRecord if shape == list[ServerRecord] else shape
    return {name: field.default for name, field in table.model_fields.items()}


def _meanings(table: str) -> dict[str, str]:
    return dict(re.findall(r"^\| `(\S+?)[` ].*\| (.+) \|$", table, re.MULTILINE))


def _settings(defaults: dict[str, object], before: str) -> Iterator[str]:
    meanings = _meanings(before)
    yield "| Key and default | Meaning |"
    yield "|---|---|"
    for key, default in defaults.items():
        if not meanings.get(key, "").strip():
            raise ValueError(f"The setting `{key}` needs a row that says what it means.")
        yield _row([f"`{key}`{_default(default)}", meanings[key]])


def _default(value: object) -> str:
    """Nothing for a value that is empty or unset."""
    if isinstance(value, int) and value >= 2**20:
        return f" ({value // 2**20} MiB)"
    is_shown = isinstance(value, int | float) or (isinstance(value, str | list) and value)
    return f" (`{json.dumps(value)}`)" if is_shown else ""


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    for path, text in pages().items():
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
            print(f"Refreshed {path.relative_to(CHECKOUT)}")
