"""A replay, told as text."""

from collections.abc import Sequence

from lspgate.api import counted
from lspgate.api.results import some_of
from lspgate_exports.mining.declare import Replay, Variant
from lspgate_exports.mining.graph import one_line

_SHOWN_CASES = 5
_SHOWN_VARIANTS = 30
_SHOWN_STEPS = 40


def measures(replay: Replay) -> str:
    model = replay.model
    return one_line(
        f"{model.name}: {counted(replay.case_count, f'{model.case} case')}, "
        f"fitness {share(replay.fitness)}, precision {share(replay.precision)}"
    )


def share(value: float | None) -> str:
    """Never rounded up to 1, which would say that nothing is wrong."""
    return "none" if value is None else f"{value if value == 1 else min(value, 0.999):.3f}"


def violations(replay: Replay) -> str:
    lines = [measures(replay)]
    for constraint, cases in replay.violations.items():
        lines.append(f"  violated: {constraint}: {constraint.sentence}")
        lines.append(f"    in {counted(len(cases), 'case')}: {some(cases)}")
    if replay.case_count and not replay.violations:
        lines.append(
            f"  No violation of its {counted(len(replay.model.constraints), 'constraint')}."
        )
    return "\n".join(map(one_line, lines))


def variants(replay: Replay) -> str:
    lines = [measures(replay)]
    # What went wrong is shown however rare it is.
    broken_first = sorted(replay.variants, key=lambda variant: not variant.violated)
    shown = {id(variant) for variant in broken_first[:_SHOWN_VARIANTS]}
    for variant in replay.variants:
        if id(variant) in shown:
            lines.append(f"{len(variant.cases):>8,}  {_steps(variant)}")
            for constraint in variant.violated:
                lines.append(f"{'':>10}violated: {constraint} in {some(variant.cases)}")
    if left := len(replay.variants) - len(shown):
        lines.append(f"… {counted(left, 'more variant')}; --json lists all.")
    return "\n".join(map(one_line, lines))


def some(cases: Sequence[str]) -> str:
    return some_of(cases, _SHOWN_CASES)


def _steps(variant: Variant) -> str:
    left = len(variant.trace) - _SHOWN_STEPS
    return " -> ".join(variant.trace[:_SHOWN_STEPS]) + (f" -> … {left:,} more" if left > 0 else "")
