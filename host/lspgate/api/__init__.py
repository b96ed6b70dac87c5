"""Everything that plugins build on and share. docs/plugins.md names the stable part."""

from lspgate import __version__ as VERSION
from lspgate.api.actions import (
    Action,
    Attempt,
    Command,
    Denial,
    Door,
    HostPath,
    Notice,
    Params,
    PlacePath,
    PlacePaths,
    Terminal,
    explain,
)
from lspgate.api.callers import Account, Caller, Conversation, Scope
from lspgate.api.calls import Call, Folders, Host
from lspgate.api.changes import ChangeSet, Finding, Judgement, PathChange, Snapshot
from lspgate.api.checkers import Changes, FileKinds, LanguageServers, Source
from lspgate.api.config import WORKSPACE_FILE, Config, Limits, Section, Table
from lspgate.api.hookspecs import hookimpl
from lspgate.api.journal import Change, Journal
from lspgate.api.places import Completed, Kind, Place, PlaceKind, PlaceRequest, Process
from lspgate.api.results import Diagnostic, Failure, Location, Result, Severity, Symbol, counted
from lspgate.api.store import Store, write_atomically
from lspgate.api.text import SourceFile
from lspgate.api.verdicts import Part, Verdict

__all__ = [
    "VERSION",
    "WORKSPACE_FILE",
    "Account",
    "Action",
    "Attempt",
    "Call",
    "Caller",
    "Change",
    "ChangeSet",
    "Changes",
    "Command",
    "Completed",
    "Config",
    "Conversation",
    "Denial",
    "Diagnostic",
    "Door",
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
    "Symbol",
    "Table",
    "Terminal",
    "Verdict",
    "counted",
    "explain",
    "hookimpl",
    "write_atomically",
]
