"""What a hook answers when it could not do its work, in the daemon or for want of one."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from lspgate.api import WORKSPACE_FILE, Failure
from lspgate_agents.adapters.events import Event, Reply
from lspgate_agents.hooks.exchange import Exchange, read_exchange
from lspgate_agents.switch import is_off

# A denial must leave the way out open.
_REMEDY = re.compile(r"\s*lspgate +(doctor|daemon +(status|stop))\s*")


def could_not_check(event: Event, why: str) -> Reply:
    """Say so, and let the agent go on. A tool that only reads left nothing to check."""
    if event.tool and not event.tool.may_write:
        return Reply()
    words = f"lspgate could not check: {why}"
    if event.phase == "after":
        return Reply(to_model=f"{words}\nThis change is unchecked, which does not mean clean.")
    return Reply(to_model=words, to_person=words)


def could_not_ask_gate(exchange: Exchange, config_folder: Path, why: str) -> Reply:
    """The same, except that strict mode lets no change and no first stop pass unjudged."""
    event, tool = exchange.event, exchange.event.tool
    if event.phase == "before":
        guarded = tool is None or (tool.writes and not _REMEDY.fullmatch(tool.command or ""))
    else:
        guarded = event.phase == "stop" and not (event.loops or event.abandoned or event.fault)
    if guarded and _is_strict(config_folder, exchange.workspace):
        words = (
            f"lspgate could not ask its gate, and the law is strict here: {why}\n"
            "Tell the user, who can fix that or run `lspgate off`."
        )
        return Reply(words, words, refuse=True)
    return could_not_check(event, why)


def _is_strict(config_folder: Path, workspace: str) -> bool:
    """Read leniently, since a mistake elsewhere in these files may be the very trouble."""
    for file in (Path(workspace, WORKSPACE_FILE), config_folder / "config.toml"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if file.is_file():
                return tomllib.loads(file.read_bytes().decode("utf-8-sig"))["law"]["strict"] is True
    return False


def answer(
    agent: str, data: bytes, start: str, workspace: str | None, state: str | None, why: str
) -> tuple[bytes, bytes]:
    """The client calls this, through an entry point, when no daemon gave a reply."""
    config_folder = Path(state) if state else user_config_path("lspgate", appauthor=False)
    exchange = read_exchange(agent, data, os.environ, start, workspace)
    with suppress(Failure):
        if is_off(config_folder, exchange.workspace):
            return exchange.output(Reply())
    return exchange.output(could_not_ask_gate(exchange, config_folder, why))
