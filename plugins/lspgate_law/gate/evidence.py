"""What plugins, hooks and evidence commands say of the axes."""

from lspgate.api import Call
from lspgate.api.law import LAW, AxisStatus
from lspgate_law.conformance import canonical_axis
from lspgate_law.contents import content_hashes
from lspgate_law.hashing import fingerprint
from lspgate_law.law import Law
from lspgate_law.state import State


async def outside_statuses(law: Law, call: Call) -> list[AxisStatus]:
    """What can change while no file does."""
    statuses = await law.extensions.axis_statuses(call)
    if "Hook" in map(canonical_axis, call.config.table(LAW).axes):
        hooks = await call.invoke("agent.hooks")
        if dangling := law.extensions.dangling():
            cause = f"a law hook waits for `{dangling[0]}`, which nothing raises. Fix that plugin."
            statuses.append(AxisStatus("Hook", "refused", cause))
        elif hooks.data.get("installed"):
            statuses.append(AxisStatus("Hook", "admitted", "an agent's hooks are installed"))
        else:
            cause = "no agent's hooks are installed and on; see `lspgate setup --help`"
            statuses.append(AxisStatus("Hook", "unknown", cause))
    return statuses


async def evidence_statuses(law: Law, call: Call, state: State) -> list[AxisStatus]:
    statuses = []
    for name, argv in call.config.table(LAW).evidence.items():
        axis, again = canonical_axis(name), "Run `lspgate release attempt`."
        run = state.evidence.get(axis)
        if run is None or run["command_hash"] != fingerprint(argv):
            statuses.append(AxisStatus(axis, "unknown", f"its command has not been run. {again}"))
        elif run["content_hash"] != content_hashes(await law.contents.tree(call))["content_hash"]:
            statuses.append(AxisStatus(axis, "unknown", f"files changed since its run. {again}"))
        else:
            way = "" if run["status"] == "admitted" else f". Fix that. {again}"
            statuses.append(AxisStatus(axis, run["status"], f"its command {run['ending']}{way}"))
    return statuses
