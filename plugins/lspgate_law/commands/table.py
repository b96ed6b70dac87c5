"""The law's rows of the action table. A handler's module is loaded when it is first called."""

from collections.abc import Sequence
from typing import Any, Literal

from lspgate.api import Action, Command, Params
from lspgate.api.actions import Effect, Policy
from lspgate.api.lazy import lazy
from lspgate_law.commands import params as p

_FLAGS = {
    "strict_mode": ["--strict", "--strict-mode"],
    "gate_id": ["--gate", "--gate-id"],
    "since_seq": ["--since", "--since-seq"],
    "axes": ["--axis", "--axes"],
    "output": ["-o", "--output"],
}


def _row(
    usage: str,
    handler: str,
    params: type[Params],
    method: str | None,
    summary: str,
    writes: Policy | None = None,
    examples: Sequence[str] = (),
    access: Literal["user", "admin"] = "user",
    scoped: bool = True,
    everyday: bool = False,
) -> Action[Any]:
    """`usage` is the noun, the verb and the positional parameters.

    `writes` is the policy of one that writes. No row waits: each weighs the gate by itself.
    """
    noun, verb, *positional = usage.split()
    command = Command(f"{noun} {verb}", positional, _FLAGS, examples=examples, everyday=everyday)
    effect: Effect = "write" if writes else "read"
    return Action(
        f"{noun}.{verb}",
        summary,
        params,
        lazy(f"{__package__}.{handler}"),
        access,
        effect,
        command,
        method=method,
        scoped=scoped,
        policy=writes,
        receipt="own",
    )


ACTIONS = [
    _row(
        "gate check",
        "gate:check",
        p.GateCheck,
        "max/runGate",
        "Judge what changed. Exits 0 when clear, 1 blocked, 2 unknown, 3 with a refusal on record.",
        examples=["gate check --base origin/main --format github", "gate check --all"],
        everyday=True,
    ),
    _row(
        "gate list", "gate:list_gates", Params, None, "List the gates, and whether each is clear."
    ),
    _row(
        "gate path",
        "gate:path",
        Params,
        None,
        "Print the path of the file that holds the andon's state.",
    ),
    _row(
        "agent context",
        "gate:context",
        Params,
        None,
        "Say what blocks the gate, and which repairs are ready.",
    ),
    _row(
        "conformance vector uri",
        "conformance:vector",
        p.VectorOf,
        "max/conformanceVector",
        "Show which axes are admitted, refused or unknown, for the workspace or a file.",
    ),
    _row(
        "conformance score",
        "conformance:score",
        p.Score,
        "max/workspaceConformance",
        "Show the workspace's vector, and whether it admits a release.",
    ),
    _row(
        "conformance delta",
        "conformance:delta",
        p.Delta,
        "max/conformanceDelta",
        "List the changes of the vector after a `seq`.",
        examples=["conformance delta --since 12"],
    ),
    _row(
        "admission status uri",
        "admission:status",
        p.AdmissionStatus,
        "max/admission",
        "Show each axis's status and the reason for it.",
    ),
    _row(
        "admission refuse uri axis",
        "admission:refuse",
        p.Refusal,
        "max/refusal",
        "Put a refusal on record. It pulls the andon until it is lifted.",
        "open",
        ['admission refuse auth.py Security --reason "needs a second look"'],
    ),
    _row(
        "admission lift uri axis",
        "admission:lift",
        p.Lift,
        None,
        "Take a refusal off the record.",
        "human-only",
    ),
    _row(
        "diagnostics list uri",
        "diagnostics:list_findings",
        p.Listing,
        None,
        "List the findings that the law counts, with their axes, and the waivers.",
    ),
    _row(
        "diagnostics explain uri code",
        "diagnostics:explain",
        p.Explain,
        "max/explainDiagnostic",
        "Say why a finding matters, which law it breaks and how to clear it.",
    ),
    _row(
        "diagnostics clear uri code",
        "diagnostics:clear",
        p.Waiver,
        "max/clearDiagnostic",
        "Waive a finding for the file's present content, with a receipt. For people only.",
        "human-only",
        ['diagnostics clear cli.py HOUSE-001 --reason "it is the usage text"'],
    ),
    _row(
        "receipt list",
        "receipts:list_receipts",
        p.ReceiptList,
        None,
        "Tell the newest receipts, one a line.",
    ),
    _row(
        "receipt show receipt_id",
        "receipts:show",
        p.ReceiptId,
        "max/receipt",
        "Print one receipt in a form that can be checked alone.",
    ),
    _row(
        "receipt export discipline_id",
        "receipts:export",
        p.Export,
        "max/chain",
        "Print the whole chain as JSON.",
    ),
    _row(
        "receipt validate",
        "receipts:validate",
        p.Validate,
        None,
        "Check the chain or a file. Exits 0, or 1 and names the first bad link.",
        examples=["receipt validate --file chain.json --public-key HEX"],
    ),
    _row(
        "receipt reseal",
        "receipts:reseal",
        Params,
        None,
        "Archive a damaged chain, and start a new one that names it.",
        "human-only",
        access="admin",
    ),
    _row(
        "snapshot create",
        "snapshots:create",
        p.Snapshot,
        "max/snapshot",
        "Name the law's state, now or at an earlier time.",
    ),
    _row(
        "snapshot show id",
        "snapshots:show",
        p.Show,
        None,
        "Print a snapshot or a virtual document.",
        examples=["snapshot show --uri max://gate"],
    ),
    _row(
        "snapshot restore id",
        "snapshots:restore",
        p.SnapshotId,
        None,
        "Bring a snapshot's waivers and refusals back, under a new receipt.",
        "human-only",
    ),
    _row(
        "state show",
        "state:show",
        Params,
        None,
        "Show the law's recorded state, without checking any file.",
    ),
    _row(
        "state transition from_state to_state",
        "state:transition",
        p.Transition,
        "max/lawfulTransition",
        "Move the law to a later phase.",
        "human-only",
    ),
    _row(
        "workspace list",
        "state:list_workspaces",
        Params,
        None,
        "List the workspaces that have a law.",
        scoped=False,
    ),
    _row(
        "mesh fire event_type payload",
        "mesh:fire",
        p.Fire,
        "max/hook",
        "Raise an event, and show the effects that the law's hooks applied.",
        "human-only",
        ["""mesh fire diagnostic '{"file": "a.py", "code": "GGEN-007", "message": "Stale."}'"""],
    ),
    _row(
        "mesh graph",
        "mesh:graph",
        Params,
        "max/hookGraph",
        "Show each event, the hooks that hear it and their effects.",
    ),
    _row(
        "mesh propagate source_uri target_uri",
        "mesh:propagate",
        p.Propagate,
        "max/propagate",
        "Carry a file's refused and unknown axes over to a dependent.",
        "open",
    ),
    _row(
        "mesh run action",
        "mesh:run",
        p.Maintenance,
        "max/autonomicLoop",
        "Run one step of the law's housekeeping.",
        "open",
    ),
    _row(
        "mesh show",
        "mesh:show",
        p.Overview,
        "max/manifoldSnapshot",
        "Show the workspaces, servers, hooks and phases.",
    ),
    _row(
        "release attempt",
        "release:attempt",
        p.Release,
        "max/releaseActuation",
        "Run the evidence commands, and sign for a release of this content or refuse it.",
        "open",
    ),
]
