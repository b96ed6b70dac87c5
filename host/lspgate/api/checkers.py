"""How plugins offer each other findings and language servers without importing each other."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, cast

from lspgate.api.calls import Call
from lspgate.api.changes import ChangeReport, Snapshot, Unsaved
from lspgate.api.declarations import Declaration
from lspgate.api.editors import Editor, PrivateServers
from lspgate.api.results import Diagnostic
from lspgate.api.text import SourceFile
from lspgate.api.verdicts import CheckerResult, Verdict


class Source(Protocol):
    """Findings that come from no language server. They appear wherever diagnostics do."""

    async def examine(self, call: Call, file: SourceFile) -> CheckerResult | None:
        """The findings in this content, or None when the source does not cover the file."""


class FileKinds(Protocol):
    """What the server records say of a file's name."""

    def counts_as(self, name: str, data: bytes) -> str:
        """The name to ask by: a script's or a notebook's has its language's extension added."""

    def may_be_script(self, name: str) -> bool:
        """Whether the content matters to `counts_as`."""

    def claim(self, name: str) -> str | None:
        """Something where any record claims the file, be it code or data."""

    def language_of_code(self, name: str) -> str | None:
        """None for what is not code. Files of one server, such as C and its headers, share one."""

    def configures(self, name: str) -> frozenset[str]:
        """The languages whose verdicts such a file can change throughout."""

    def needs_disk(self, name: str) -> bool:
        """Whether its server judges only what is saved, and so no overlay."""


class LanguageServers(Protocol):
    """The call's own language servers, in step with the disk. Paths must be admitted."""

    def language_of(self, call: Call, path: str) -> str | None:
        """The LSP language id of a file, or None when no server record claims it."""

    def kinds(self, call: Call) -> FileKinds: ...

    async def environment(self, call: Call) -> Hashable:
        """Differs once anything beside the workspace's files may have changed a verdict."""

    async def extended(self, call: Call) -> Mapping[str, Collection[str]]:
        """The files that a configuration extends, each with the names of those that lead to it."""

    def venvs(self, call: Call) -> Mapping[str, str]:
        """The Python environment of each project that has been asked about, by its folder."""

    async def confirm(self, call: Call) -> bool:
        """Hold quick verdicts against the checker's own command, before they decide anything.

        False if they were withdrawn, which changes `environment`. Then ask for them again.
        """

    async def apart(self, call: Call, family: str, paths: Sequence[str]) -> Collection[str]:
        """A family's files in projects that hold none of these paths, and need none that does."""

    async def stop_in(self, place_key: str) -> None:
        """End the servers of the place with this key."""

    def for_editor(self, editor: Editor) -> PrivateServers:
        """Servers that see this editor's unsaved buffers, and serve nobody else."""

    async def files(self, call: Call, folder: str) -> list[str]:
        """The files below a folder, without those that git ignores."""

    async def slow_at_first(self, call: Call) -> list[str]:
        """The largest project's files, if checking them ahead spares the first edit a long wait."""

    async def verdicts(self, call: Call, paths: Sequence[str]) -> list[Verdict]:
        """Each file's merged verdict for its bytes on disk, in the order given."""

    async def server_verdicts(
        self, call: Call, paths: Sequence[str], overlays: Sequence[SourceFile] = ()
    ) -> list[Verdict]:
        """What the servers alone say with `overlays` in place of the disk. Nobody else hears it."""

    async def declaration(
        self, call: Call, symbol: str, path: str | None = None, line: int | None = None
    ) -> Declaration:
        """What a name means: in a file that declares or uses it, or else in the workspace.

        `symbol` may carry its own file, as `PATH:NAME` or `PATH:LINE:NAME`. Raises
        `Failure("bad-position")` for none or several, with `candidates` in that form.
        """

    async def request(
        self,
        call: Call,
        path: str,
        method: str,
        params: Mapping[str, Any],
        server_id: str | None = None,
        also_open: Sequence[str] = (),
    ) -> Any:
        """The raw reply of the file's main server, or the named one, with the file open in it.

        A rename or a search for references waits for the whole project, or fails as `incomplete`.
        Raises `Failure`, with the reason `unsupported-language` when no server offers `method`.
        """

    async def requests(
        self, call: Call, file: SourceFile, method: str, batch: Sequence[Mapping[str, Any]]
    ) -> list[Any]:
        """Like `request` for many `textDocument/` requests, sent without waiting for each other.

        One that the server rejects has a `Failure` as its reply. Raises `Failure("incomplete")`
        while the server is indexing, and once the disk no longer holds `file`.
        """


class Changes(Protocol):
    """Tells what a change broke."""

    async def snapshot(self, call: Call) -> Snapshot:
        """The workspace as it is now, without what git ignores."""

    async def merge_base(self, call: Call, ref: str = "HEAD") -> Snapshot | None:
        """The merge base of HEAD and a git ref, with its submodules. None outside git.

        Raises `Failure`: `bad-request` for a ref that git lacks, `unreadable` where git refuses.
        """

    async def content(self, call: Call, snapshot: Snapshot, file: str) -> bytes | None:
        """A file's bytes then: empty if it was absent, None if they are not known."""

    async def judge(
        self, call: Call, baseline: Snapshot, skip: Callable[[str], bool] = ...
    ) -> ChangeReport:
        """Check every file that the changes since then can affect, and say what is new."""

    def own_edit(self, call: Call, files: Sequence[str]) -> AbstractAsyncContextManager[None]:
        """What the block writes to these files, as shown, is the calling agent's own edit."""

    async def judge_own(self, call: Call, before: Snapshot, files: Sequence[str]) -> ChangeReport:
        """`judge` for such an edit alone. The caller tells the agent, so no report repeats it."""

    async def what_if(self, call: Call, files: Unsaved) -> ChangeReport:
        """What `judge` would say once these files were saved.

        The workspace, the law and other callers see nothing of it. A file that could not be
        checked that way has a verdict with `gaps`.
        """

    async def describe(
        self, call: Call, found: Sequence[Diagnostic], limit: int, files: Unsaved | None = None
    ) -> list[str]:
        """At most `limit` findings with their source lines, those of one cause together."""


def servers_of(call: Call) -> LanguageServers:
    return cast(LanguageServers, call.offered("lspgate_language_servers"))


def changes_of(call: Call) -> Changes:
    return cast(Changes, call.offered("lspgate_changes"))
