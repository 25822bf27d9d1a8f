"""From one algorithm's runs to its series: check that they are alike, align and average them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rlgauge.analysis.series import UNLIMITED, Series, begun_and_going
from rlgauge.model.curves import Curve, Floats, Precision, group_curves
from rlgauge.model.diagnostics import Diagnostic, note, serious, warning
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.options import option
from rlgauge.model.protocol import common_protocol, filled
from rlgauge.model.text import listing
from rlgauge.model.units import Axis
from rlgauge.protocols.verdict import judge
from rlgauge.stats import suite
from rlgauge.stats.align import common_grid, on_grid
from rlgauge.stats.arrays import Ints
from rlgauge.stats.intervals import Interval
from rlgauge.stats.smoothing import centred_mean
from rlgauge.suites.references import Reference

# Runs that are each logged at their own x would otherwise cost the square of their number.
_GRID_VALUES, _LEAST_POINTS = 50_000, 1_000


def make_series(
    curves: Sequence[Curve],
    *,
    aggregate: str | None = None,
    reference: Reference | None = None,
    smooth: int | None = None,
    limits: Interval | None = None,
    score_range: Interval | None = None,
    lower_is_better: bool = False,
    deciding: Sequence[str] = (),
) -> Series:
    """Align and average one algorithm's runs.

    The curve runs from when half of every task's runs have begun, until more than half of the
    tasks have ended. A task has ended when more than half of its runs have.

    Args:
        curves: Runs on one task or, with `aggregate`, on several.
        aggregate: `median`, `mean` or `iqm`, over tasks.
        reference: Normalise each run with this table first.
        smooth: Points in a centred moving mean of each run.
        limits: The least and the most that the score can be, after normalising.
        score_range: The scores that a speed-up is taken over; by default those reached.
        lower_is_better: The score is a cost or an error.
        deciding: The protocol fields that decide comparability.
    """
    first = curves[0]
    task = aggregate or first.task
    label = f"{first.algorithm} on {task}"
    unit = one_axis(curves).unit
    (by_task,) = group_curves(_prepared(curve, reference, smooth) for curve in curves).values()
    for name, runs in by_task.items():
        require_one_protocol(runs, f"{first.algorithm} on {name}")
    curves = [run for runs in by_task.values() for run in runs]
    points = max(_GRID_VALUES // len(curves), _LEAST_POINTS)
    grid, _ = common_grid([curve.x for curve in curves], points)
    x = grid[_covered(list(by_task.values()), grid, label)]
    if x[-1] <= 0:
        raise InputError(
            f"{label} has no score after x = 0, where the policy is untrained",
            f"Check {option('x')}, or give a longer log.",
            first.origin.path or None,
        )
    blocks = tuple(
        on_grid(x, [run.x for run in runs], [run.score for run in runs], hold=True)
        for runs in by_task.values()
    )
    score = suite.suite_curve(blocks, aggregate or "mean")
    least, most = limits or UNLIMITED
    kinds = {curve.returns for curve in curves}
    return Series(
        algorithm=first.algorithm,
        task=task,
        x=x,
        score=score,
        blocks=blocks,
        aggregate=aggregate or "mean",
        curves=tuple(curves),
        unit=unit,
        returns=first.returns if len(kinds) == 1 else "unknown",
        protocol=common_protocol(curve.protocol for curve in curves),
        benchmark=first.benchmark,
        reference=curves[0].reference,
        precision=_coarsest([curve.precision for curve in curves if curve.precision]),
        limits=(min(least, float(score.min())), max(most, float(score.max()))),
        score_range=score_range,
        lower_is_better=lower_is_better,
        deciding=tuple(deciding),
        diagnostics=tuple(item.about(label) for item in _how_averaged(curves, x, len(by_task))),
    )


def one_axis(curves: Sequence[Curve]) -> Axis:
    """What x counts in all curves. Unknown counters agree only if their fields do."""
    examples = {curve.axis: curve for curve in reversed(curves)}
    if len(examples) > 1:
        found = " but ".join(
            f"{curve.origin.path or curve.algorithm} counts {axis.noun}"
            for axis, curve in examples.items()
        )
        raise UnitError(
            f"mixed units: {found}",
            f"Choose among them with {option('algorithm')} or {option('task')}, or say what x"
            f" counts with {option('unit')} and {option('action_repeat')}.",
        )
    return curves[0].axis


def require_one_protocol(curves: Sequence[Curve], label: str) -> None:
    """Refuse to average runs on one task whose protocols differ in what moves scores."""
    first, *others = dict.fromkeys(curve.protocol for curve in curves)
    for other in others:
        if differences := judge(first, other).differences:
            raise InputError(
                f"the runs of {label} differ in {listing(differences)}, so their average would"
                " mean nothing",
                f"Select one kind, as in {option('task', 'Hopper-v4')}, or measure them apart.",
            )
        first = filled(first, other)


def _prepared(curve: Curve, reference: Reference | None, smooth: int | None) -> Curve:
    if reference and curve.reference is None:
        curve = _normalised(curve, reference)
    if smooth:
        band = curve.band and tuple(centred_mean(edge, smooth) for edge in curve.band)
        curve = replace(curve, score=centred_mean(curve.score, smooth), band=band)  # type: ignore[arg-type]
    return curve


def _normalised(curve: Curve, reference: Reference) -> Curve:
    def percent(raw: Floats) -> Floats:
        return reference.normalise(curve.task, raw)

    def level(raw: float | None) -> float | None:
        return None if raw is None else float(percent(np.array(raw)))

    precision = curve.precision and replace(
        curve.precision,
        score=float(np.ptp(percent(np.array([0, curve.precision.score])))),
        score_floor=level(curve.precision.score_floor),
        score_ceiling=level(curve.precision.score_ceiling),
    )
    return replace(
        curve,
        score=percent(curve.score),
        band=curve.band and (percent(curve.band[0]), percent(curve.band[1])),
        precision=precision,
        reference=reference.name,
    )


def _covered(tasks: Sequence[Sequence[Curve]], grid: Floats, label: str) -> Ints:
    halves = np.array([2 * np.array(begun_and_going(runs, grid)) >= len(runs) for runs in tasks])
    covered = np.flatnonzero(halves[:, 0].all(axis=0) & (halves[:, 1].mean(axis=0) >= 0.5))
    if not covered.size:
        raise InputError(
            f"the tasks of {label} have no x in common",
            f"Measure each with {option('per_task', True)}, or use `scores` for final scores.",
        )
    return covered


def _how_averaged(curves: Sequence[Curve], x: Floats, tasks: int) -> Iterator[Diagnostic]:
    if {"training", "evaluation"} <= {curve.returns for curve in curves}:
        text = "training returns are averaged with evaluation returns"
        yield serious("mixed-returns", text, f"Choose one with {option('y')}.")
    if tasks == 1 and len(curves) > 1 and any(c.summary_runs is not None for c in curves):
        yield warning("summaries-as-runs", "curves that are already means each count as one run")
    spanned = (x.searchsorted(c.x[-1], "right") - x.searchsorted(c.x[0]) for c in curves)
    if any(size > curve.x.size for size, curve in zip(spanned, curves, strict=True)):
        yield note("interpolated", "runs were logged at different x, and joined by straight lines")
    if held := sum(bool(curve.x[-1] < x[-1]) for curve in curves):
        yield note("runs-held", "runs that end early and keep their last value", count=held)
    if any(curve.x[-1] > x[-1] for curve in curves):
        yield note("curve-ends", "the curve stops where more than half of the runs have ended")


def _coarsest(precisions: Sequence[Precision]) -> Precision | None:
    if not precisions:
        return None
    return Precision(
        x=max(p.x for p in precisions),
        x_fraction=max(p.x_fraction for p in precisions),
        score=max(p.score for p in precisions),
        score_floor=max(
            (p.score_floor for p in precisions if p.score_floor is not None), default=None
        ),
        score_ceiling=min(
            (p.score_ceiling for p in precisions if p.score_ceiling is not None), default=None
        ),
    )
