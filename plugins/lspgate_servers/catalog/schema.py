"""A server as data. The built-in catalog and the user's `[[server]]` tables share this schema."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lspgate.api import Table
from lspgate_servers.catalog.endings import extension
from lspgate_servers.catalog.recipes import Install
from lspgate_servers.catalog.samples import Sample

Tier = Literal["primary", "secondary", "checker", "diagnostics-only"]
Barrier = Literal[
    "auto",
    "pull",
    "push",
    "reopen",
    "next-push",
    "tsserver",
    "flycheck",
    "hover",
    "clangd",
    "command",
    "none",
    "navigation-only",
]
Extension = Annotated[str, AfterValidator(lambda text: "." + text.lstrip("."))]


class Package(Table):
    """An npm package that the server runs on. The project's own copy is preferred."""

    name: str
    versions: str
    """A range such as `>=5.4,<7`."""
    only_own: bool = False
    """No other copy will do."""

    def admits(self, version: str) -> bool:
        from packaging.specifiers import SpecifierSet

        return version in SpecifierSet(self.versions)


class Check(Table):
    """How to run a checker that is a command, and to read what it prints."""

    scope: Literal["files", "file", "project"] = "files"
    """What one run judges. The names of files follow the command."""
    stdin: list[str] = []
    """What follows it instead, for the text of `{file}` on standard input."""
    exit_codes: list[int] = [0, 1]
    format: Literal["eslint", "github"] | None = None
    pattern: re.Pattern[str] | None = None
    columns: Literal["characters", "utf-8", "utf-16"] = "characters"
    ignore: re.Pattern[str] | None = None
    """The lines that are no finding. Any other that is not understood voids the run."""
    judged: re.Pattern[str] | None = None
    """The lines that name a `file` which the run got to. Where it is set, no other is clean."""
    finished: re.Pattern[str] | None = None
    """Where it is set, `judged` counts only if the output holds this."""

    @property
    def skips_text(self) -> bool:
        return bool(self.pattern and self.pattern.flags & re.MULTILINE)

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if (self.format is None) == (self.pattern is None):
            raise ValueError("give either `format` or `pattern`")
        if self.pattern and not {"file", "line", "message"} <= self.pattern.groupindex.keys():
            raise ValueError("`pattern` needs the groups (?P<file>), (?P<line>) and (?P<message>)")
        if self.skips_text and not self.judged:
            raise ValueError("a `pattern` with (?m) skips other text, so it needs `judged`")
        if self.judged and "file" not in self.judged.groupindex:
            raise ValueError("`judged` needs the group (?P<file>)")
        return self


class Component(Table):
    """How files such as Vue's join the projects of another server, whose scripts import them."""

    host: str
    """That server's id."""
    plugin: str | None = None
    """The npm package with which it understands them. With none, this server replaces it in the
    projects that hold such files."""
    shared: bool = False
    """With the plugin, the host also judges and navigates the components themselves."""
    framework: Package | None = None
    """The versions of the framework that this server understands."""


class Territory(Table):
    """The folders that a server has to itself, down to the next `border`."""

    markers: list[str]
    border: str
    ties: dict[str, bool] = {}
    """For a folder with both: the first of these files that is in or above it says if it counts."""


class ServerRecord(Table):
    """Strings in `command`, `env`, options and settings may hold `{root}`, `{cache}`, `{python}`,
    `{venv}` (also as `{virtualenv}` or `{conda}`, by its kind), `{package}`, `{adapter}` and
    `{build}`. A key whose placeholder has no value is left out."""

    id: str = Field(pattern=r"^\w[\w.+-]*$")
    command: list[str] = Field([], min_length=1)
    extensions: list[Extension] = []
    filenames: list[str] = []
    also_checks: list[Extension] = []
    """Other extensions of its language that its command line takes up. Only there it can block."""
    language: str = ""
    language_ids: dict[str, str] = {}
    """LSP's id for the extensions and patterns of file names where it is not `language`."""
    tier: Tier = "primary"
    root_markers: list[str] = []
    barrier: Barrier = "auto"
    initialization_options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    env: dict[str, str] = {}
    andon_code_prefixes: list[str] = []
    enabled: bool = True
    samples: list[Sample] = Field([], exclude=True)
    """What `server verify` tries it on. A built-in record that has any is verified."""
    on_trial: bool = False
    """Each of its clean verdicts must be earned. See `sessions.trial`."""
    check: Check | None = None
    """Set for a command that prints its findings and ends."""
    adapter: (
        Literal[
            "compilers",
            "java_server",
            "lua_pull",
            "mypy_server",
            "ruby_syntax",
            "svelte_preload",
        ]
        | None
    ) = None
    """The one of `lspgate_servers.adapters` that `{adapter}` is the folder of."""
    launcher: list[str] = []
    """A script, with arguments, that Python runs in place of `command`, which follows them.
    `{shared}` is lspgate's cache folder."""

    install: Install = Install()
    install_hint: str = ""
    """How to get what `install` does not bring: the server itself, or what it `requires`."""
    checks_only: str = ""
    """Set where that is less than one would expect. Each verdict then says so."""
    probe: list[str] = []
    """Arguments with which the program must succeed, where a stub may bear its name."""
    prepare: list[str] = []
    """A command that runs before each start, and may fail."""
    wrappers: list[str] = []
    """Programs that it would run if the project ships them. It then waits for `lspgate trust`."""
    data: bool = False
    """Its files are data or prose: a folder's check does not need this server."""
    chosen_by: list[str] = []
    """Files by which a project chooses it: `NAME`, or `NAME:table.key` for a table or section."""
    workspace_markers: list[str] = []
    """Such files, where they join projects into one root. They go before `root_markers`."""
    restart_on: list[str] = []
    """Patterns of file names whose change needs a fresh process."""
    requires: list[str] = []
    """Other programs, without which it would call everything clean."""
    package: Package | None = None
    project_files: list[str] = []
    """Set where the server searches only the projects that have an open file."""
    searches_open_files: bool = False
    """It knows only the files that it has checked, so a search first checks those with the name."""
    searches_excluded: bool = False
    """It also searches the files that the project's configuration leaves out."""
    reads_disk: bool = False
    """Its findings come from the saved files, so it cannot judge other content."""
    keeps_findings: bool = False
    """What it met in a file while checking another outlives its cause, until the file is sent."""
    slow_at_first: bool = False
    """It reads only what it is asked about, so the start hook has it check the project ahead."""
    single_threaded: bool = False
    """It checks one file at a time, so it is asked in that way, and questions can go between."""
    trusts_mtime: bool = False
    """It rereads a closed file or a folder only when its time differs."""
    watches_itself: bool = False
    """It takes no word of changes on disk, and its own watcher may be later than the question."""
    reads_late: bool = False
    """It lists files first and reads them later. A change in between is no news to it."""
    needs_reopening: bool = False
    """It cannot take a whole new text for a file that is open."""
    reorders: bool = False
    """It handles a burst of messages in any order, so each change is waited for."""
    keeps_opened_text: bool = False
    """After a close it takes the text with which a file was opened for the file's."""
    indexes_late: bool = False
    """It withholds findings while it takes in watched-file events, so it is sent none. With
    `keeps_opened_text`, each changed file is opened instead."""
    keeps_resolutions: bool = False
    """It never forgets where an import led, so a deleted source needs a fresh process."""
    skips_silently: bool = False
    """It calls a file that the project excludes clean, but answers other requests with null."""
    component: Component | None = None
    territory: Territory | None = None
    """There it is the only primary, and it serves nothing else."""
    imports: list[Extension] = []
    """Files that it is never sent, but reads from the disk."""
    internal_paths: list[str] = []
    """Parts of the paths of its own declarations, which no one who seeks a definition means."""
    declines: dict[str, str] = {}
    """Notifications that ask for help, each with the one that answers them with nothing."""
    unready: dict[re.Pattern[str], str] = {}
    """Patterns of `CODE: message` that mean that the project is not set up, with the next step."""
    ready_log: re.Pattern[str] | None = None
    """The log message that ends a scan of the project."""
    fail_log: re.Pattern[str] | None = None
    """A log message after which its verdicts mean nothing."""
    crash_log: re.Pattern[str] | None = None
    """A log message that counts as a crash, from a server that outlives its own worker."""

    @model_validator(mode="before")
    @classmethod
    def _as_command(cls, table: Any) -> Any:
        if not isinstance(table, dict) or not table.get("check"):
            return table
        if table.get("tier") in ("primary", "secondary"):
            raise ValueError("with `check`, the `tier` is `checker` or `diagnostics-only`")
        return {"tier": "diagnostics-only", **table, "barrier": "command"}

    @property
    def navigates(self) -> bool:
        return self.tier in ("primary", "secondary")

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys([self.language or self.id, *self.language_ids.values()]))

    def only_reads(self, path: str) -> bool:
        """Sent such a file, it would take the text for one in its own language."""
        return extension(path) in self.imports

    def serves(self, name: str) -> bool:
        return name in self.filenames or extension(name) in map(str.lower, self.extensions)

    def language_id(self, name: str) -> str:
        ids = self.language_ids
        patterns = (ids[key] for key in ids if "*" in key and fnmatchcase(name, key))
        special = ids.get(name) or next(patterns, None) or ids.get(extension(name))
        return special or self.language or self.id
