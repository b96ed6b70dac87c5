"""Whether a build works. It counts only once it has shown that."""

import asyncio
from dataclasses import replace

from lspgate.api import Call, Failure
from lspgate_lsp.manage.verification import verify
from lspgate_servers.catalog.installs import Installed
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.catalog.locator import Locator
from lspgate_servers.catalog.records import built_in
from lspgate_servers.catalog.schema import ServerRecord
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.server import Server


async def prove(services: LspServices, call: Call, record: ServerRecord, build: Installed) -> str:
    """By its verdicts on the record's sample, or else by starting it. Says which."""
    # A first start is the slowest, and giving up on it throws the whole build away.
    patience = call.caller.timeout or 5 * call.config.limits.first_answer_seconds
    call = replace(call, caller=replace(call.caller, timeout=patience))
    place, original = call.place, built_in().get(record.id)
    if original and original.samples and original.samples == record.samples:
        # The user's settings may turn off what the sample's fault breaks.
        keys = ("settings", "initialization_options")
        record = record.model_copy(update={key: getattr(original, key) for key in keys})
    launch = await _launch(call, record, build)
    if isinstance(launch, Failure):
        # It can start without what it `requires`, and the install's notes tell of that.
        launch = await _launch(call, record.model_copy(update={"requires": []}), build)
        if isinstance(launch, Failure):
            raise launch
    elif record.samples:
        await verify(services, call, launch, record.samples[0], edits=0)
        return "It found a planted error, and none once that was mended."
    call.progress(f"Checking that {record.id} starts…")
    if record.check:
        return "Its verdicts were not tried."
    server = Server(launch, place, call.config.limits)
    try:
        await asyncio.wait_for(server.ready(), patience)
    except TimeoutError:
        raise server.last_words(f"did not start within {patience:g} s") from None
    finally:
        await asyncio.shield(server.close())
    return "It starts. Its verdicts were not tried."


async def holds(services: LspServices, call: Call, record: ServerRecord, build: Installed) -> bool:
    try:
        await prove(services, call, record, build)
    except Failure as failure:
        if failure.reason == "unavailable":
            raise
        return False
    return True


async def _launch(call: Call, record: ServerRecord, build: Installed) -> Launch | Failure:
    place = call.place
    empty = place.rules.join(build.folder, "handshake")
    await place.write(place.rules.join(empty, ".keep"), b"")
    locator = Locator.at(place, empty, [record])
    executable = await locator.installed_program(record, build)
    if executable is None:
        return Failure("install-failed", f"The packages hold no program {record.command[0]}.")
    return await locator.launch_with(record, executable, build)
