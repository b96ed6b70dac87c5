"""The `[law]` table."""

from typing import Any, Literal

from lspgate.api import Section, Severity, Table


class LawSettings(Table):
    judge: Literal["changes", "all"] = "changes"
    strict: bool = False
    andon: Literal["deny", "report"] = "deny"
    exclude: list[str] = []
    axes: list[str] = ["Protocol", "Type", "Receipt", "Security", "Domain"]
    andon_code_prefixes: list[str] = ["ANTI-LLM-", "WASM4PM-", "GGEN-"]
    forbidden: list[str] = []
    version_scheme: Literal["semver", "calver"] | None = None
    read_only_models: list[str] = []
    severity: dict[str, Severity] = {}
    evidence: dict[str, list[str]] = {}


def _without_evidence(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != "evidence"}


LAW = Section("law", LawSettings, without_programs=_without_evidence)
