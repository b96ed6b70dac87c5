"""`lspgate off` and `lspgate on`."""

from pathlib import Path

from lspgate.api import Call, Params, Result, Store


def _store(config_folder: Path) -> Store:
    return Store(config_folder / "hooks-off.json")


def is_off(config_folder: Path, workspace: str) -> bool:
    return workspace in _store(config_folder).read()


async def turn_off(call: Call, _: Params) -> Result:
    with _store(call.host.folders.config).edit() as silenced:
        silenced[call.workspace] = True
    text = f"The hooks are off in {call.workspace}. `lspgate on` brings them back."
    return Result(text=text, data={"off": True})


async def turn_on(call: Call, _: Params) -> Result:
    with _store(call.host.folders.config).edit() as silenced:
        silenced.pop(call.workspace, None)
    return Result(text=f"The hooks are on in {call.workspace}.", data={"off": False})
