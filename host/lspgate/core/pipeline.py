"""The second half of every call's path, for actions, agents' hooks and editors alike:

gate → handler → record
"""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import pluggy

from lspgate.api import Attempt, Call, Denial, Failure, Notice, Result
from lspgate.api.actions import Amend, Run
from lspgate.core.plugins import call_each

log = logging.getLogger(__name__)


@asynccontextmanager
async def run(
    plugins: pluggy.PluginManager, call: Call, attempt: Attempt, amend: Amend | None
) -> AsyncIterator[Run]:
    """See `Host.run`."""

    async def record(result: Result) -> None:
        await call.host.notify("lspgate_record", call=call, attempt=attempt, result=result)

    ruling = await ask_gate(plugins, call, attempt)
    ruling = amend(ruling) if amend else ruling
    if isinstance(ruling, Denial):
        denied = Failure("gate", ruling.message, **ruling.data)
        try:
            await record(denied.to_result())
        except Exception as error:
            # An action is not run either way. An agent goes ahead on anything but a denial.
            if attempt.kind == "action":
                raise
            raise denied from error
        raise denied from None
    running = Run(ruling)
    try:
        yield running
    except Failure as failure:
        await record(failure.to_result())
        raise
    await record(running.result)


async def ask_gate(
    plugins: pluggy.PluginManager, call: Call, attempt: Attempt
) -> Denial | Notice | None:
    denials, notices = [], []
    for answer in await call_each(plugins, "lspgate_gate", call=call, attempt=attempt):
        if isinstance(answer, Notice):
            notices.append(answer.message)
        else:
            denials.append(answer if isinstance(answer, Denial) else _broken_gate(answer))
    if denials:
        data = {key: value for denial in denials for key, value in denial.data.items()}
        return Denial("\n".join(denial.message for denial in denials), data)
    return Notice("\n".join(notices)) if notices else None


def _broken_gate(answer: object) -> Denial:
    if isinstance(answer, Exception):
        log.error("a gate failed", exc_info=answer)
    where = " ".join(getattr(answer, "__notes__", ()))
    return Denial(f"A gate failed {where} with {answer!r}. Fix or uninstall that plugin.")
