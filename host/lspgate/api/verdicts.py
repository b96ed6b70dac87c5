"""What the checkers of one file said about one version of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lspgate.api.results import Diagnostic, Failure

_NO_SERVER = ("disabled", "not-a-known-language", "no-server-installed", "unreadable")


@dataclass(frozen=True)
class CheckerResult:
    """One checker's share of a verdict. With a `failure`, its list may be incomplete."""

    server_id: str
    diagnostics: Sequence[Diagnostic] = ()
    failure: Failure | None = None
    language_server: bool = True
    """False for a `Source`, whose silence does not make a file clean."""
    stand_in: bool = False
    """The project configures another checker, which is not installed."""
    andon_code_prefixes: Sequence[str] = ()
    notes: Sequence[str] = ()
    """What the answer should pass on, such as a rule pack that did not load."""
    left_out: bool = False
    """The project's own checker would not take the file up, so no finding here may block."""


@dataclass(frozen=True)
class Verdict:
    """All findings for the content with this digest. `file` is as shown, `path` absolute."""

    path: str
    file: str
    digest: str | None
    parts: Sequence[CheckerResult] = ()
    failure: Failure | None = None
    """Why no language server could be asked at all."""
    notes: Sequence[str] = ()
    is_code: bool = True
    """False for data, prose and unknown kinds of file, which need no language server."""
    lacks: Sequence[str] = ()
    """Those of `notes` that name a checker which the project configures and does not have."""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        merged = dict.fromkeys(found for part in self.parts for found in part.diagnostics)
        return sorted(merged, key=Diagnostic.rank)

    @property
    def failures(self) -> list[Failure]:
        """Empty only when every checker of the file finished."""
        failures = (self.failure, *(part.failure for part in self.parts))
        return [failure for failure in failures if failure is not None]

    @property
    def gaps(self) -> list[Failure]:
        """The failures, but for the lack of a server that the file does not need."""
        excused = ("disabled",) if self.is_code else _NO_SERVER
        return [failure for failure in self.failures if failure.reason not in excused]
