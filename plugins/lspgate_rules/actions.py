"""`rules list`, `rules status` and `rules diff`."""

from typing import Any

from pydantic import Field

from lspgate.api import Action, Call, Command, Failure, Params, Result, counted
from lspgate.api.law import LAW
from lspgate_rules.model import Pack
from lspgate_rules.packs import FOLDER
from lspgate_rules.source import SOURCE_ID, loaded_packs
from lspgate_rules.versions import versions_of


class Listing(Params):
    server_id: str | None = Field(None, description="Only this checker's packs, such as `rules`.")


class PackId(Params):
    pack_id: str = Field(description="An id from `lspgate rules list`.")


class TwoVersions(PackId):
    version_a: str = Field(description="The older version.")
    version_b: str = Field(description="The newer version.")


async def list_packs(call: Call, params: Listing) -> Result:
    packs = (await loaded_packs(call)).packs if params.server_id in (None, SOURCE_ID) else []
    text = "\n".join(map(_headline, packs)) or f"{params.server_id} runs no rule pack."
    return Result(text=text, data={"packs": [_describe(call, pack) for pack in packs]})


async def pack_status(call: Call, params: PackId) -> Result:
    packs = (await loaded_packs(call)).packs
    named = [pack for pack in packs if pack.id == params.pack_id]
    if not named:
        known = ", ".join(pack.id for pack in packs)
        raise Failure(
            "bad-request", f"There is no pack `{params.pack_id}` in {FOLDER}. The packs: {known}."
        )
    pack = max(named, key=lambda pack: pack.error is not None)
    described = _describe(call, pack)
    lines = [
        f"  {rule['code']}  {rule['severity']}  {rule['axis']}  {rule['message']}"
        for rule in described["rules"]
    ]
    return Result(
        text="\n".join([_headline(pack), *lines]),
        data={"pack": described, "pack_status": described["status"]},
        exit=int(pack.error is not None),
    )


async def diff_packs(call: Call, params: TwoVersions) -> Result:
    wanted = {params.version_a, params.version_b}
    packs = (await loaded_packs(call)).packs
    known = await versions_of(call, params.pack_id, wanted)
    known |= {p.version: p.definitions for p in packs if p.id == params.pack_id and p.version}
    if missing := sorted(wanted - known.keys()):
        raise Failure(
            "bad-request",
            f"Version {missing[0]} of the pack `{params.pack_id}` was never loaded here and is "
            f"not in git. The known versions: {', '.join(sorted(known)) or 'none'}.",
        )
    old, new = known[params.version_a], known[params.version_b]
    added, removed = sorted(new.keys() - old.keys()), sorted(old.keys() - new.keys())
    changes = {
        code: {
            key: {"from": old[code].get(key), "to": value}
            for key, value in new[code].items()
            if old[code].get(key) != value
        }
        for code in sorted(old.keys() & new.keys())
        if old[code] != new[code]
    }
    lines = [f"+ {code}  {new[code]['message']}" for code in added]
    lines += [f"- {code}  {old[code]['message']}" for code in removed]
    for code, keys in changes.items():
        lines += [f"~ {code}  {key}: {to['from']!r} → {to['to']!r}" for key, to in keys.items()]
    return Result(
        text="\n".join(lines) or "The two versions have the same rules.",
        data={"added": added, "removed": removed, "changed": list(changes), "changes": changes},
    )


def _headline(pack: Pack) -> str:
    if pack.error:
        return f"{pack.id}: error. {pack.error}"
    rules = counted(len(pack.rules), "rule")
    return f"{pack.id} {pack.version}: loaded, {rules} ({pack.file or 'built in'})"


def _describe(call: Call, pack: Pack) -> dict[str, Any]:
    severity = call.config.table(LAW).severity
    return {
        "id": pack.id,
        "version": pack.version,
        "file": pack.file,
        "server_id": SOURCE_ID,
        "status": "error" if pack.error else "loaded",
        "error": pack.error,
        "rules": [
            {**vars(rule), "severity": severity.get(rule.code, rule.severity)}
            for rule in pack.rules
        ],
    }


ACTIONS: list[Action[Any]] = [
    Action(
        "rules.list",
        "List the rule packs, and say why one did not load.",
        Listing,
        list_packs,
        command=Command("rules list"),
        method="max/rulePacks",
    ),
    Action(
        "rules.status",
        "Show a pack's rules, or its error.",
        PackId,
        pack_status,
        command=Command("rules status", ["pack_id"], examples=["rules status canary"]),
        method="max/rulePackStatus",
    ),
    Action(
        "rules.diff",
        "Show the rules added, removed and changed between two versions of a pack.",
        TwoVersions,
        diff_packs,
        command=Command(
            "rules diff",
            ["pack_id", "version_a", "version_b"],
            examples=["rules diff house 1.0.0 1.1.0"],
        ),
        method="max/rulePackDiff",
    ),
]
