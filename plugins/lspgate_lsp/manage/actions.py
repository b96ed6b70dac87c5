"""The `server` commands and `doctor` as rows of the action table."""

from functools import partial
from typing import Any

from lspgate.api import Action, Command, Params
from lspgate_lsp.manage import control
from lspgate_lsp.manage.control import Logs, ServerId, describe
from lspgate_lsp.manage.doctor import doctor, lacks
from lspgate_lsp.manage.install.installer import Installer, ServerIds
from lspgate_lsp.manage.verify import verify_server
from lspgate_servers.services import LspServices

__all__ = ["describe", "manage_actions"]


def manage_actions(services: LspServices) -> list[Action[Any]]:
    installer = Installer(services)
    return [
        Action(
            "server.list",
            "List the catalog's servers, and which are installed and running.",
            Params,
            partial(control.list_servers, services),
            command=Command("server list"),
        ),
        Action(
            "server.health",
            "Have a server check a file of the workspace, and say how that went.",
            ServerId,
            partial(control.health, services),
            command=Command("server health", ["id"]),
        ),
        Action(
            "server.verify",
            "Put faults into a scratch project and take them out, and judge a server's verdicts.",
            ServerId,
            partial(verify_server, services),
            command=Command("server verify", ["id"]),
        ),
        Action(
            "server.start",
            "Start a server for the workspace, and wait until it is ready.",
            ServerId,
            partial(control.start, services),
            command=Command("server start", ["id"]),
        ),
        Action(
            "server.stop",
            "Stop this account's processes of a server.",
            ServerId,
            partial(control.stop, services),
            command=Command("server stop", ["id"]),
        ),
        Action(
            "server.reload",
            "Stop this account's servers, forget their crashes, and look for programs anew.",
            Params,
            partial(control.reload, services),
            command=Command("server reload"),
        ),
        Action(
            "server.logs",
            "Show what a running or crashed server logged and wrote to stderr.",
            Logs,
            partial(control.logs, services),
            command=Command("server logs", ["id"]),
        ),
        Action(
            "server.install",
            "Install servers into lspgate's own folder, at pinned versions.",
            ServerIds,
            installer.install,
            access="admin",
            effect="write",
            command=Command(
                "server install", ["ids"], examples=["server install pyright ruff"], everyday=True
            ),
        ),
        Action(
            "server.uninstall",
            "Stop and remove servers that lspgate installed.",
            ServerIds,
            installer.uninstall,
            access="admin",
            effect="write",
            command=Command("server uninstall", ["ids"]),
            policy="open",
        ),
        Action(
            "server.warm",
            "Start the servers of the workspace's main languages, without waiting for them.",
            Params,
            partial(control.warm, services),
        ),
        Action(
            "server.lacks",
            "Say which checkers the workspace's code lacks, without starting any.",
            Params,
            partial(lacks, services),
        ),
        Action(
            "doctor",
            "Say which server each language of the workspace gets, and whether it works.",
            Params,
            partial(doctor, services),
            command=Command("doctor", everyday=True),
        ),
    ]
