"""Everything that plugins build on. docs/reference/python.md names the stable part."""

from lspgate import __version__ as VERSION
from lspgate.api.actions import (
    Attempt,
    Command,
    Denial,
    HostPath,
    Notice,
    Params,
    PlacePath,
    PlacePaths,
    StreamCommand,
    Terminal,
    explain,
)
from lspgate.api.callers import Account, Caller, Conversation, Scope
from lspgate.api.calls import Action, Call, Folders, Host
from lspgate.api.changes import ChangeReport, ChangeSet, Finding, PathChange, Snapshot
from lspgate.api.checkers import Changes, FileKinds, LanguageServers, Source, changes_of, servers_of
from lspgate.api.config import WORKSPACE_FILE, Config, Limits, Section, Table
from lspgate.api.declarations import Declaration
from lspgate.api.hookspecs import hookimpl
from lspgate.api.journal import Change, Journal
from lspgate.api.places import Completed, Kind, Place, PlaceKind, PlaceRequest, Process
from lspgate.api.results import Diagnostic, Failure, Location, Result, Severity, Symbol, counted
from lspgate.api.store import Store
from lspgate.api.text import SourceFile
from lspgate.api.verdicts import CheckerResult, Verdict
from lspgate.system.files import write_atomically

# Older names.
Part, Judgement = CheckerResult, ChangeReport

__all__ = [
    "VERSION",
    "WORKSPACE_FILE",
    "Account",
    "Action",
    "Attempt",
    "Call",
    "Caller",
    "Change",
    "ChangeReport",
    "ChangeSet",
    "Changes",
    "CheckerResult",
    "Command",
    "Completed",
    "Config",
    "Conversation",
    "Declaration",
    "Denial",
    "Diagnostic",
    "Failure",
    "FileKinds",
    "Finding",
    "Folders",
    "Host",
    "HostPath",
    "Journal",
    "Judgement",
    "Kind",
    "LanguageServers",
    "Limits",
    "Location",
    "Notice",
    "Params",
    "Part",
    "PathChange",
    "Place",
    "PlaceKind",
    "PlacePath",
    "PlacePaths",
    "PlaceRequest",
    "Process",
    "Result",
    "Scope",
    "Section",
    "Severity",
    "Snapshot",
    "Source",
    "SourceFile",
    "Store",
    "StreamCommand",
    "Symbol",
    "Table",
    "Terminal",
    "Verdict",
    "changes_of",
    "counted",
    "explain",
    "hookimpl",
    "servers_of",
    "write_atomically",
]
