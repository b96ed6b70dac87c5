"""What this plugin adds to the host."""

import asyncio
import json
import logging
from typing import Any

from lspgate.api import Action, Call, Caller, Command, Failure, Host, Notice, hookimpl
from lspgate.api.law import AxisStatus
from lspgate_repairs import applying, commands, journal, planning
from lspgate_repairs.schemas import Choice, Plan, Rename

log = logging.getLogger(__name__)


def _parse_range(given: dict[str, Any]) -> dict[str, Any]:
    try:
        return {**given, "range": json.loads(given["range"])} if "range" in given else given
    except ValueError as error:
        raise ValueError(f"--range is not JSON ({error}), and --line is simpler") from error


_ACTIONS: list[Action[Any]] = [
    Action(
        "repair.plan",
        "Stage the fix for a finding, or a rename across the project, and show its diff. "
        "Nothing is written until the plan is applied.",
        Plan,
        planning.plan,
        command=Command(
            "repair plan",
            ["uri", "diagnosticCode"],
            rewrite=_parse_range,
            examples=["repair plan shop/cart.py F401", "repair plan app.ts 2552 --line 12"],
        ),
        method="max/repairPlan",
    ),
    Action(
        "repair.rename",
        "Stage a rename across the project, and show its diff.",
        Rename,
        planning.rename,
        command=Command(
            "repair rename",
            ["uri", "symbol", "new_name"],
            examples=["repair rename shop/cart.py Cart.total subtotal"],
        ),
    ),
    Action(
        "repair.show",
        "Print the whole diff of a staged plan.",
        Choice,
        planning.show,
        command=Command("repair show", ["plan_id", "transaction_index"]),
    ),
    Action(
        "repair.apply",
        "Apply a staged plan to all of its files or none, and report any new findings.",
        Choice,
        applying.apply_plan,
        effect="write",
        command=Command("repair apply", ["plan_id", "transaction_index"]),
        method="max/applyRepairTransaction",
        policy="recovery",
        receipt="own",
    ),
]


class RepairsPlugin:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._start_up: asyncio.Task[None] | None = None
        self._notices: dict[tuple[str, str], str] = {}
        """What a recovery has to tell the next caller, by place and workspace."""

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        return [*commands.ACTIONS, *_ACTIONS]

    @hookimpl
    def lspgate_tick(self) -> None:
        if self._start_up is None:
            self._start_up = asyncio.create_task(self._recover_on_host())

    @hookimpl(tryfirst=True)
    async def lspgate_gate(self, call: Call) -> Notice | None:
        """No call sees a repair half applied: it waits for one that runs, or undoes a dead one."""
        try:
            if journal.is_half_applied(call):
                await asyncio.shield(self._recover(call))
        except Failure as failure:
            return Notice(f"A repair is half applied and could not be undone: {failure.message}")
        message = self._notices.pop((call.place.name, call.workspace), None)
        return Notice(message) if message else None

    @hookimpl
    def lspgate_axes(self, call: Call) -> list[AxisStatus]:
        if journal.is_half_applied(call):
            reason = "A repair is half applied. The next call undoes it, or says why it cannot."
            return [AxisStatus("Repair", "refused", reason)]
        return [AxisStatus("Repair", "admitted", "No repair is half applied.")]

    async def _recover(self, call: Call) -> None:
        async with journal.exclusively(call):
            if call.account.role == "reader" and journal.is_half_applied(call):
                raise Failure("not-authorized", "a call by an account that may write will undo it.")
            if message := await journal.recover(call):
                self._notices[call.place.name, call.workspace] = message

    async def _recover_on_host(self) -> None:
        """Other places are not opened unasked. Their first call recovers them."""
        for path in (self._host.folders.state / "repairs").glob(f"*/{journal.NAME}"):
            try:
                record = journal.read_journal(path)
                if record.get("place") == "host":
                    await self._recover(
                        await self._host.enter(Caller(workspace=record["workspace"]))
                    )
            except Failure as failure:
                log.warning("%s was not recovered: %s", path, failure.message)
