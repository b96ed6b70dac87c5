"""How plugins lend each other findings and language servers without importing each other."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from lspgate.api.calls import Call
from lspgate.api.changes import FileChange, Judgement
from lspgate.api.editors import Editor, PrivateServers
from lspgate.api.text import SourceFile
from lspgate.api.verdicts import Part, Verdict


class Source(Protocol):
    """Findings that come from no language server. They appear wherever diagnostics do."""

    async def examine(self, call: Call, file: SourceFile) -> Part | None:
        """The findings in this content, or None when the source does not cover the file."""


class LanguageServers(Protocol):
    """The call's own language servers, in step with the disk. Paths must be admitted."""

    def language_of(self, call: Call, path: str) -> str | None:
        """The LSP language id of a file, or None when no server record claims it."""

    def for_editor(self, editor: Editor) -> PrivateServers:
        """Servers that see this editor's unsaved buffers, and serve nobody else."""

    async def files(self, call: Call, folder: str) -> list[str]:
        """The files below a folder, without those that git ignores."""

    async def verdicts(self, call: Call, paths: Sequence[str]) -> list[Verdict]:
        """Each file's merged verdict for its bytes on disk, in the order given."""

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


class Judge(Protocol):
    """Tells new findings from old debt."""

    async def changes(self, call: Call, base: str = "HEAD") -> list[FileChange] | None:
        """What differs from the merge base with a git ref, untracked files included.

        None outside git. A ref that git does not know raises `Failure("bad-request")`.
        """

    async def judge(self, call: Call, changes: Sequence[FileChange]) -> Judgement:
        """Check the changed files and all their dependents, and say which findings are new."""
