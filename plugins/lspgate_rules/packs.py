"""The format of a pack file."""

import tomllib
from pathlib import PurePosixPath
from typing import Any

from pydantic import Field, ValidationError

from lspgate.api import Table, explain
from lspgate.api.config import WORKSPACE_FOLDER
from lspgate_rules.model import Pack, Rule, RuleTable

FOLDER = f"{WORKSPACE_FOLDER}/rules"
FORMAT = 1
MAX_BYTES = 2**20


class PackTable(Table):
    format: int = FORMAT
    id: str = Field(pattern=r"^\w[\w.-]*$")
    version: str = Field(min_length=1)
    rule: list[RuleTable] = []


def parse_pack(file: str, data: bytes, language: str | None = None) -> Pack:
    """The pack, or one whose `error` says why not. `language` serves patterns that name none."""
    raw: dict[str, Any] = {}
    try:
        raw = tomllib.loads(data.decode("utf-8-sig"))
        if raw.get("format", FORMAT) != FORMAT:
            raise ValueError(f"it has format {raw['format']!r}, which needs a newer lspgate")
        if language is not None and isinstance(raw.get("rule"), list):
            for rule in raw["rule"]:
                if isinstance(rule, dict) and "pattern" in rule:
                    rule.setdefault("language", language)
        return _compile(file, PackTable.model_validate(raw))
    except ValidationError as error:
        cause = explain(error, "key")
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    return broken_pack(file, cause, raw.get("id"))


def broken_pack(file: str, cause: str, pack_id: object = None) -> Pack:
    name = pack_id if isinstance(pack_id, str) else PurePosixPath(file).stem
    error = f"The rule pack {file} did not load: {cause.rstrip('.')}. Fix or remove the file."
    return Pack(name, None, file, error=error)


def _compile(file: str, table: PackTable) -> Pack:
    from lspgate_rules.matching import compile_rule

    rules, matchers, definitions = [], [], {}
    for given in table.rule:
        if given.code in definitions:
            raise ValueError(f"two rules have the code {given.code}")
        try:
            matchers.append(compile_rule(given))
        except ValueError as error:
            raise ValueError(f"{given.code}: {error}") from error
        why = given.why or given.message
        rules.append(
            Rule(given.code, given.severity, given.axis, given.message, why, table.id, given.fix)
        )
        definitions[given.code] = given.model_dump(mode="json")
    return Pack(table.id, table.version, file, rules, matchers, definitions)
