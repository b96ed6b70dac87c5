"""Offers `--on computer:NAME`, and the commands that pair computers."""

from typing import Any

from lspgate.api import Action, Call, Command, Host, Params, PlaceKind, Result, Section, hookimpl
from lspgate.api.place_settings import PLACES
from lspgate.remote.targets import Named
from lspgate_local_target.computers import Computers
from lspgate_local_target.pairing import Pair


class ComputerPlugin:
    def __init__(self, host: Host) -> None:
        self._computers = Computers(host, "computers.json")

    @hookimpl
    def lspgate_place(self) -> PlaceKind:
        return self._computers

    @hookimpl
    def lspgate_sections(self) -> list[Section[Any]]:
        return [PLACES]

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        example = "computer pair build me@build.example.com --dir src/shop"
        return [
            Action(
                "computer.pair",
                "Pair a computer over SSH and pin its host key. An old pairing is replaced.",
                Pair,
                self._pair,
                "admin",
                "write",
                Command("computer pair", ["name", "address"], examples=[example]),
                scoped=False,
                policy="human-only",
            ),
            Action(
                "computer.list",
                "List the paired computers.",
                Params,
                self._list,
                command=Command("computer list"),
                scoped=False,
            ),
            Action(
                "computer.unpair",
                "Forget a computer, and end the servers that run there.",
                Named,
                self._unpair,
                "admin",
                "write",
                Command("computer unpair", ["name"]),
                scoped=False,
                policy="human-only",
            ),
        ]

    @hookimpl
    def lspgate_tick(self) -> None:
        self._computers.sweep()

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        await self._computers.close()

    async def _pair(self, call: Call, params: Pair) -> Result:
        pairing, fingerprint = await self._computers.pair(params, call.caller.env)
        text = (
            f"Paired {params.name}: {pairing.dir} on {pairing.address} ({pairing.system}).\n"
            f"Pinned its host key {fingerprint}.\nUse it with --on computer:{params.name}."
        )
        data = {"name": params.name, "dir": pairing.dir, "system": pairing.system}
        return Result(text=text, data={**data, "fingerprint": fingerprint})

    async def _list(self, call: Call, _: Params) -> Result:
        rows = self._computers.rows(call.account, ("address", "dir", "system", "host_key"))
        lines = [
            "{name}  {address}  {dir}  {system}".format(**row) + "  connected" * row["connected"]
            for row in rows
        ]
        text = "\n".join(lines) or "No computers. Pair one with `lspgate computer pair`."
        return Result(text=text, data={"computers": rows})

    async def _unpair(self, call: Call, params: Named) -> Result:
        await self._computers.unpair(params.name)
        return Result(text=f"Unpaired {params.name}.")
