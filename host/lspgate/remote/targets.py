"""The named places of one kind: their stored records, and their links while they are in use."""

import asyncio
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import Field, ValidationError

from lspgate.api import Account, Failure, Host, Params, Place, PlaceRequest, Store, Table
from lspgate.api.place_settings import PLACES
from lspgate.remote.link import Link, Transport
from lspgate.remote.place import RemotePlace

_GONE = "was removed or replaced. Ask again."


class Named(Params):
    name: str = Field(
        pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$", description="Its name, as in --on KIND:NAME."
    )


class Record(Table):
    id: str = Field(default_factory=lambda: secrets.token_hex(16))
    """New each time that the name is given out."""
    dir: str


R = TypeVar("R", bound=Record)


@dataclass
class _Target(Generic[R]):
    record: R
    request: PlaceRequest
    """The latest, for connecting again when no call does."""
    link: Link | None = None
    connecting: "asyncio.Task[Link] | None" = None
    is_for_clean_up: bool = False
    """No call began that attempt."""
    used: float = field(default_factory=time.monotonic)


class Targets(ABC, Generic[R]):
    kind: str
    record_type: type[R]
    place_type: type[RemotePlace] = RemotePlace
    adding: str
    """The command that makes a record."""

    def __init__(self, host: Host, file: str) -> None:
        self.host = host
        self._file = host.folders.state / file
        self._store = Store(self._file)
        self._live: dict[str, _Target[R]] = {}
        self._closing: set[asyncio.Task[None]] = set()

    @abstractmethod
    async def connect(self, name: str, record: R, request: PlaceRequest) -> Link:
        """A link to the very place that the record means, ready to serve files."""

    def key(self, record: R, link: Link) -> str:
        return f"{link.name}:{record.id}"

    async def start_link(self, name: str, transport: Transport) -> Link:
        settings = self.host.user_config().table(PLACES)
        return await Link(f"{self.kind}:{name}", transport, settings).connect()

    async def open(self, request: PlaceRequest) -> Place:
        name = request.name or ""
        record = self.record(name)
        if name in self._live and self._live[name].record.id != record.id:
            await self._end(name)  # Another installation's daemon replaced it.
        target = self._live.setdefault(name, _Target(record, request))
        target.request, target.used = request, time.monotonic()
        if target.is_for_clean_up and target.connecting and not self.linked(name):
            await asyncio.wait([target.connecting])  # It may have begun before the place was back.
        link = await self._link(name, target)

        def recheck() -> None:
            request.recheck()
            target.used = time.monotonic()
            if self._store.read().get(name, {}).get("id") != record.id:
                raise Failure("unavailable", f"{link.name} {_GONE}")

        return self.place_type(link, self.key(record, link), record.dir, recheck)

    def record(self, name: str) -> R:
        records = self._store.read()
        if name not in records:
            known = ", ".join(f"{self.kind}:{known}" for known in sorted(records)) or "none"
            raise Failure(
                "unavailable",
                f"There is no place {self.kind}:{name} (known: {known}). "
                f"Add it with `lspgate {self.adding}`.",
            )
        try:
            return self.record_type.model_validate(records[name])
        except ValidationError as error:
            message = f"{name} in {self._file} is damaged. Run `lspgate {self.adding}` again."
            raise Failure("bad-state", message) from error

    def rows(self, account: Account, keys: Sequence[str]) -> list[dict[str, Any]]:
        """These keys of each record that the account may know of."""
        return [
            {"name": name, "connected": self.linked(name) is not None}
            | self.record(name).model_dump(include=set(keys))
            for name in sorted(self._store.read())
            if account.role == "admin" or f"{self.kind}:{name}" in (account.places or ())
        ]

    def linked(self, name: str) -> Link | None:
        link = self._live[name].link if name in self._live else None
        return None if link is None or link.is_lost else link

    async def put(self, name: str, record: R) -> None:
        with self._store.edit() as records:
            replaced, records[name] = name in records, record.model_dump()
        if replaced:
            await self._end(name)

    async def remove(self, name: str) -> None:
        with self._store.edit() as records:
            if records.pop(name, None) is None:
                message = f"There is no {self.kind} {name}. See `lspgate {self.kind} list`."
                raise Failure("bad-request", message)
        await self._end(name)

    def sweep(self) -> None:
        """Close the links that nothing has used for a while."""
        for name, target in self._live.items():
            link = self.linked(name)
            if link and not link.processes and is_idle(self.host, target.used):
                target.link = None
                task = asyncio.create_task(link.close())
                self._closing.add(task)
                task.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        targets, self._live = self._live.values(), {}
        await asyncio.gather(*self._closing, *map(_close, targets))

    async def _link(self, name: str, target: _Target[R], for_clean_up: bool = False) -> Link:
        if target.link is not None and not target.link.is_lost:
            return target.link
        if target.connecting is None or target.connecting.done():
            if self._live.get(name) is not target:
                raise Failure("unavailable", f"{self.kind}:{name} {_GONE}")
            target.is_for_clean_up = for_clean_up
            target.connecting = asyncio.create_task(self._renew(name, target))
            target.connecting.add_done_callback(lambda task: task.cancelled() or task.exception())
        # `wait` neither cancels the attempt that others share, nor passes on its cancellation.
        connecting = target.connecting
        await asyncio.wait([connecting])
        if connecting.cancelled():
            raise Failure("unavailable", f"{self.kind}:{name} {_GONE}")
        return connecting.result()

    async def _renew(self, name: str, target: _Target[R]) -> Link:
        async def successor() -> Link | None:
            return await self._link(name, target, True) if self._live.get(name) is target else None

        link = await self.connect(name, target.record, target.request)
        old, target.link, link.successor = target.link, link, successor
        if old is not None and self.key(target.record, old) != self.key(target.record, link):
            await self.host.notify("lspgate_place_ended", name=link.name)
        return link

    async def _end(self, name: str) -> None:
        target = self._live.pop(name, None)
        try:
            await self.host.notify("lspgate_place_ended", name=f"{self.kind}:{name}")
        finally:
            if target is not None:
                await _close(target)


def is_idle(host: Host, used: float) -> bool:
    with suppress(Failure):
        return time.monotonic() - used > host.user_config().limits.idle_seconds
    return False


async def _close(target: _Target[Any]) -> None:
    if target.connecting is not None:
        target.connecting.cancel()
        await asyncio.wait([target.connecting])
    if target.link is not None:
        await target.link.close("it was removed, or the daemon stopped")
