"""What a check says of the files that it could not check."""

from collections.abc import Sequence

from lspgate.api import Failure, Verdict, counted

PAGE = 20
_MAX_CAUSES = 5


def gaps_of(verdict: Verdict, is_named: bool) -> list[Failure]:
    """Whoever names a file wants to know why nothing is said of it."""
    has_problems = any(found.severity in ("error", "warning") for found in verdict.diagnostics)
    return verdict.failures if is_named and not has_problems else verdict.gaps


def causes(gaps: Sequence[tuple[Verdict | None, Failure]], many: bool) -> str:
    files: dict[str, list[str]] = {}
    for verdict, failure in gaps:
        files.setdefault(failure.message, []).extend([verdict.file] if verdict and many else [])
    lines = []
    for message, own in list(files.items())[:_MAX_CAUSES]:
        others = f" and {len(own) - 1:,} more" if len(own) > 1 else ""
        lines.append(f"Not checked: {own[0]}{others}. {message}" if own else message)
    if len(files) > _MAX_CAUSES:
        lines.append(f"… and {counted(len(files) - _MAX_CAUSES, 'more cause')}.")
    return "\n".join(lines)
