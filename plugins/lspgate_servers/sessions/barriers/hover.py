"""The latest push when a hover has been answered, for Dart's server.

To answer, it resolves the file, and it pushes the findings of each file that it resolves. Of a file
that stays clean it says nothing, nor of one that the project excludes. So where it has never spoken
of a file, a fault tells the two apart.
"""

from lspgate.api import Failure, SourceFile
from lspgate_paths import folders_up
from lspgate_servers.sessions.barriers import Barrier
from lspgate_servers.sessions.notifications import Raw
from lspgate_servers.sessions.server import Server
from lspgate_servers.sessions.sync import DocumentSync

_PACKAGES = ".dart_tool/package_config.json"


async def hover(server: Server, sync: DocumentSync, file: SourceFile) -> list[Raw]:
    notifications = server.notifications
    await _resolve(server, sync, file)
    if notifications.pushed(file.path) is None:
        await _resolve(server, sync, SourceFile(file.path, f"{file.text}\n)".encode()))
        await _resolve(server, sync, file)
    latest = notifications.pushed(file.path)
    if latest is None:
        raise Failure(
            "unconfirmed",
            f"{server.id} passes over this file. See `exclude` in analysis_options.yaml.",
            outside_project=True,
        )
    if any(map(_lacks_package, latest.diagnostics)) and not _has_packages(server, sync, file):
        raise Failure("incomplete", "The project's packages are not fetched. Run `dart pub get`.")
    return latest.diagnostics


async def _resolve(server: Server, sync: DocumentSync, file: SourceFile) -> None:
    sync.documents.send(file)
    subject, start = sync.documents.identify(file.path), {"line": 0, "character": 0}
    await server.ask("textDocument/hover", {"textDocument": subject, "position": start})


def _lacks_package(found: Raw) -> bool:
    return found.get("code") == "uri_does_not_exist" and "'package:" in found["message"]


def _has_packages(server: Server, sync: DocumentSync, file: SourceFile) -> bool:
    rules, journal = server.rules, sync.journal
    above = folders_up(rules, file.path, journal.root)
    return any(rules.join(folder, _PACKAGES) in journal.files for folder in above)


BARRIER = Barrier(hover, by_request=True)
