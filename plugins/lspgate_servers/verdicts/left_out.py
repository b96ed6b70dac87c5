"""Findings in a file that the project's own checker would not take up. They never block."""

from contextlib import suppress
from dataclasses import replace

from lspgate.api import Call, CheckerResult, Failure, SourceFile
from lspgate_projects.compile_flags import why_guessed
from lspgate_projects.model import checker_of
from lspgate_servers.services import LspServices
from lspgate_servers.sessions.session import ServerSession


async def by_project(
    services: LspServices, call: Call, session: ServerSession, file: SourceFile, part: CheckerResult
) -> CheckerResult:
    """A server's share of a verdict, as the file's project sees it."""
    launch, path = session.server.launch, file.path
    record = launch.record
    projects = services.selector.projects.of(call.place, await call.journal(launch.tree))
    membership = await projects.membership(path, record)
    if (faulty := membership.faulty) and not record.data:
        if not faulty.is_broken:
            return replace(part, notes=[f"{faulty.fault}, so it was left to {record.id}."])
        failure = Failure("unconfirmed", f"{faulty.fault}. Mend that file first.")
        return replace(part, failure=part.failure or failure, left_out=True)
    if record.language == "c" and part.diagnostics:
        cause = await why_guessed(call.place, launch.tree, path, launch.values.get("build"))
        return aside(part, cause) if cause else part
    if not (membership.left_out_by and part.diagnostics):
        return part
    if record.project_files and await _is_imported(session, file):
        return part
    source = call.show(membership.left_out_by.scopes[checker_of(record)].source)
    where = "is in no project, as" if record.project_files else "is outside the project, as"
    return aside(part, f"This file {where} {source} leaves it out.")


def aside(part: CheckerResult, cause: str) -> CheckerResult:
    """The remark follows a message's first line, since a long one is cut."""
    found = []
    for each in part.diagnostics:
        first, *rest = each.message.split("\n", 1)
        lines = (first, f"({cause} This does not block.)", *rest)
        found.append(replace(each, message="\n".join(lines)))
    return replace(part, diagnostics=found, left_out=True)


async def _is_imported(session: ServerSession, file: SourceFile) -> bool:
    """A TypeScript project also holds all that its files import, which only the server knows."""
    with suppress(Failure, KeyError, TypeError):
        if session.server.launch.record.barrier != "tsserver":
            return bool((await session.ask("custom/projectInfo", {}, file))["configFilePath"])
        session.open(file)
        subject = {"file": session.server.rules.to_uri(file.path), "needFileNameList": False}
        info = await session.server.ask_tsserver("projectInfo", subject)
        return str(info["body"]["configFileName"]).endswith(".json")
    return False
