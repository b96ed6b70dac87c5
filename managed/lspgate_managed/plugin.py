"""Offers `--on sandbox` and `--on sandbox:NAME`, and the commands that attach containers."""

import asyncio
from functools import cached_property
from typing import Any

from lspgate.api import (
    Action,
    Call,
    Command,
    Failure,
    Host,
    Params,
    Place,
    PlaceKind,
    PlaceRequest,
    Result,
    hookimpl,
)
from lspgate.remote.targets import Named
from lspgate.system.paths import ON_LINUX
from lspgate_managed.bubblewrap.sandboxes import Sandboxes
from lspgate_managed.containers import Attach, Containers


class SandboxPlugin:
    kind = "sandbox"

    def __init__(self, host: Host) -> None:
        self._host = host
        self._sandboxes = Sandboxes(host)
        self._containers = Containers(host, self._on_host)

    async def open(self, request: PlaceRequest) -> Place:
        if request.name is not None:
            return await self._containers.open(request)
        if not ON_LINUX:
            raise Failure(
                "unavailable",
                "On macOS and Windows a sandbox is a container. Start one with the project in it, "
                "run `lspgate sandbox add NAME --container ID`, and use `--on sandbox:NAME`.",
            )
        return await self._sandboxes.open(request, await self._on_host(request))

    async def _on_host(self, request: PlaceRequest) -> Place:
        """bubblewrap and the engines' clients are programs on the host."""
        return await self._host_kind.open(request)

    @cached_property
    def _host_kind(self) -> PlaceKind:
        kinds: list[PlaceKind] = self._host.collect("lspgate_place")
        return next(found for found in kinds if found.kind == "host")

    @hookimpl
    def lspgate_place(self) -> PlaceKind:
        return self

    @hookimpl
    def lspgate_actions(self) -> list[Action[Any]]:
        examples = [
            "sandbox add dev --container shop-dev",
            "sandbox add pod --engine kubectl --container shop-0 --namespace agents --dir /src",
        ]
        return [
            Action(
                "sandbox.add",
                "Attach a running container or pod. An old one of that name is replaced.",
                Attach,
                self._add,
                "admin",
                "write",
                Command("sandbox add", ["name"], examples=examples),
                scoped=False,
                policy="human-only",
            ),
            Action(
                "sandbox.list",
                "List the attached containers.",
                Params,
                self._list,
                command=Command("sandbox list"),
                scoped=False,
            ),
            Action(
                "sandbox.remove",
                "Detach a container, and end the servers that run in it.",
                Named,
                self._remove,
                "admin",
                "write",
                Command("sandbox remove", ["name"]),
                scoped=False,
                policy="human-only",
            ),
        ]

    @hookimpl
    def lspgate_tick(self) -> None:
        self._sandboxes.sweep()
        self._containers.sweep()

    @hookimpl
    async def lspgate_shutdown(self) -> None:
        await asyncio.gather(self._sandboxes.close(), self._containers.close())

    async def _add(self, call: Call, params: Attach) -> Result:
        added = await self._containers.attach(call, params)
        text = (
            f"Attached {params.name}: {added.dir} in {added.container}, through {added.engine}.\n"
            f"Use it with --on sandbox:{params.name}."
        )
        return Result(text=text, data={"name": params.name, "dir": added.dir})

    async def _list(self, call: Call, _: Params) -> Result:
        rows = self._containers.rows(call.account, ("engine", "container", "dir", "flags"))
        lines = [
            "{name}  {engine}  {container}  {dir}".format(**row) + "  connected" * row["connected"]
            for row in rows
        ]
        none = "No containers. Attach one with `lspgate sandbox add`; --on sandbox needs none."
        return Result(text="\n".join(lines) or none, data={"sandboxes": rows})

    async def _remove(self, call: Call, params: Named) -> Result:
        await self._containers.remove(params.name)
        return Result(text=f"Removed {params.name}. The container itself is still running.")
