"""Putting a question about one file to its servers: the primary first, then the secondaries."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from lspgate.api import Call, Failure, SourceFile
from lspgate_servers.catalog.launch import Launch
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.session import DocumentSet, ServerSession

T = TypeVar("T")

_MAX_ATTEMPTS = 4


@dataclass
class FileRequest:
    """A question under way, in a session on one server."""

    services: LspServices
    call: Call
    session: ServerSession
    file: SourceFile
    notes: list[str] = field(default_factory=list)
    gap: str | None = None
    """Why the answer may be partial."""


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    server_id: str
    notes: Sequence[str]
    gap: str | None


async def ask(
    services: LspServices,
    call: Call,
    path: str,
    method: str,
    question: Callable[[FileRequest], Awaitable[T]],
    server_id: str | None = None,
) -> Answer[T]:
    """The first answer that is not empty, from a server that offers `method`."""
    for _ in range(_MAX_ATTEMPTS):
        tree = call.place.boundary(path) or call.place.rules.parent(path)
        read_at = (await call.journal(tree)).cursor
        # Read first, so that a bad path is named before anything is said of its language.
        file = await call.read(path)
        selection = await services.selector.select(call, path)
        launches = [
            launch
            for launch in selection.launches
            if (launch.record.id == server_id if server_id else launch.record.navigates)
        ]
        if server_id and not launches:
            others = await services.selector.substitutes(call, path, selection)
            launches = [launch for launch in others if launch.record.id == server_id]
        failures = [failure for _, failure in selection.missing]
        answer, may_substitute = None, not server_id
        for launch in launches:
            try:
                answer = await _ask_one(services, call, launch, file, read_at, method, question)
                if answer.value:
                    break
            except Failure as failure:
                failures.append(failure)
            is_unoffered = not answer and all(f.reason == "unsupported-language" for f in failures)
            if may_substitute and launch is launches[-1] and is_unoffered:
                launches += await services.selector.substitutes(call, path, selection)
                may_substitute = False
        real = [failure for failure in failures if failure.reason != "unsupported-language"]
        if answer is None or (not answer.value and real):
            raise next(iter(real or failures), _unsupported(call.show(path), method))
        if (await call.read(path)).data == file.data:
            return answer
        call = call.renewed()
    raise Failure("no-response", f"{call.show(path)} kept changing meanwhile. Ask again.")


async def _ask_one(
    services: LspServices,
    call: Call,
    launch: Launch,
    file: SourceFile,
    read_at: int,
    method: str,
    question: Callable[[FileRequest], Awaitable[T]],
) -> Answer[T]:
    async def work(session: ServerSession) -> Answer[T]:
        if not session.server.offers(method):
            raise _unsupported(f"{call.show(file.path)} ({launch.record.id})", method)
        request = FileRequest(services, call, session, file, list(call.config.notes))
        value = await question(request)
        return Answer(value, launch.record.id, request.notes, request.gap)

    return await services.pool.run(call, launch, work, DocumentSet([file], read_at))


def _unsupported(whose: str, method: str) -> Failure:
    return Failure(
        "unsupported-language",
        f"No server for {whose} offers {method}. Search the text, or add a server that does.",
    )
