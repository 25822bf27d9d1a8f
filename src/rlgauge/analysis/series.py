"""One algorithm's curve on one task or one suite, with the runs that stand behind it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlgauge.model.curves import Curve, Floats, Precision, Returns, group_curves
from rlgauge.model.diagnostics import Diagnostic, note, serious, warning
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol, common_protocol, filled
from rlgauge.model.text import listing
from rlgauge.model.units import Axis, Unit
from rlgauge.protocols.verdict import judge
from rlgauge.stats import suite
from rlgauge.stats.align import common_grid, on_grid
from rlgauge.stats.arrays import Ints
from rlgauge.stats.crossing import monotone_fit
from rlgauge.stats.intervals import Interval, t_quantile
from rlgauge.stats.smoothing import centred_mean
from rlgauge.suites.references import Reference

# Runs that are each logged at their own x would otherwise cost the square of their number.
_GRID_VALUES, _LEAST_POINTS = 50_000, 1_000
_PROBES = 250  # evenly spaced, and as many again for a log axis
_TELLING_VALUES = 4
_PLAINLY = 0.2
_UNLIMITED = (-math.inf, math.inf)


@dataclass(frozen=True, kw_only=True, eq=False)
class Series:
    """Runs aligned on one grid and averaged; for a suite, also aggregated over tasks.

    Attributes:
        task: The task, or for a suite the aggregate's name.
        blocks: For each task, its runs by grid points. A run is NaN before it begins, and keeps
            its last value after it ends.
        curves: The runs, after normalising and smoothing, in the order of `blocks`.
        reference: The table behind a score in percent.
        limits: The least and the most that the score can be.
        score_range: The scores that a speed-up is taken over, if the suite states them.
        deciding: The protocol fields that both sides must state to be called comparable.
    """

    algorithm: str
    task: str
    x: Floats
    score: Floats
    blocks: tuple[Floats, ...]
    aggregate: str
    curves: tuple[Curve, ...]
    unit: Unit
    returns: Returns
    protocol: Protocol
    benchmark: str | None
    reference: str | None
    precision: Precision | None
    limits: Interval = _UNLIMITED
    score_range: Interval | None = None
    lower_is_better: bool = False
    deciding: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def label(self) -> str:
        """How messages name it."""
        return f"{self.algorithm} on {self.task}"

    @property
    def sign(self) -> int:
        """The factor that makes a better score a higher one."""
        return -1 if self.lower_is_better else 1

    @property
    def runs(self) -> int | None:
        """Runs over all tasks; None for a summary that does not say."""
        counts = [1 if c.summary_runs is None else c.summary_runs for c in self.curves]
        return sum(counts) if all(counts) else None

    @property
    def distinct_runs(self) -> int | None:
        """The same, counting copies once."""
        return len(self.blocks) if self.has_copies_only else self.runs

    @property
    def seeds(self) -> int | None:
        """Distinct runs for each task, on average. A figure's caption states just that."""
        runs, tasks = self.distinct_runs, self.tasks or 1
        return runs and (round(runs / tasks) if runs >= tasks else runs)

    @property
    def tasks(self) -> int | None:
        """Tasks behind an aggregate, where known."""
        return len(self.blocks) if len(self.blocks) > 1 else self.curves[0].summary_tasks

    @property
    def is_summary(self) -> bool:
        """Whether it is a mean or a figure's line, whose runs are not here."""
        return any(curve.summary_runs is not None for curve in self.curves)

    @cached_property
    def worsens(self) -> bool:
        """Whether the curve plainly goes the wrong way, as a cost does if it is read as a score."""
        rising = self.sign * self.score
        up, down = (np.sum((y - monotone_fit(y)[0]) ** 2) for y in (rising, -rising))
        return bool(down < _PLAINLY * up)

    @cached_property
    def runs_at(self) -> Ints:
        """How many runs have begun and not yet ended, at each point."""
        begun, going = _begun_and_going(self.curves, self.x)
        return begun + going - len(self.curves)

    @cached_property
    def has_copies_only(self) -> bool:
        """Whether every task's runs are copies of one. Runs of few values may truly agree."""
        repeated = [block for block in self.blocks if len(block) > 1]
        alike = all((block == block[0]).all() for block in repeated)
        return alike and any(np.unique(block[0]).size >= _TELLING_VALUES for block in repeated)

    @property
    def can_resample(self) -> bool:
        """Whether any task has more than one distinct run."""
        return any(len(block) > 1 for block in self.blocks) and not self.has_copies_only

    @property
    def stated_interval(self) -> tuple[Floats, Floats] | None:
        """The 95% band that came with a summary curve."""
        only = self.curves[0]
        return only.band if len(self.curves) == 1 and only.band_is_interval else None

    @cached_property
    def without_ended_runs(self) -> "Series | None":
        """The same, with runs dropped once they end; None if that changes nothing.

        A task that has ended is still held: its runs are like each other, but tasks are not.
        """
        blocks, ends = [], (curve.x[-1] for curve in self.curves)
        for block in self.blocks:
            ended = np.fromiter(ends, float, len(block))[:, None] < self.x
            dropped = ended & (2 * ended.sum(axis=0) <= len(block))
            dropped &= (~ended & ~np.isnan(block)).any(axis=0)
            blocks.append(np.where(dropped, np.nan, block) if dropped.any() else block)
        if all(new is old for new, old in zip(blocks, self.blocks, strict=True)):
            return None
        return replace(self, blocks=tuple(blocks), score=suite.suite_curve(blocks, self.aggregate))

    def replicates(self, seed: int, reps: int) -> Iterator[Floats]:
        """Resampled curves, in chunks. Where one has drawn only absent runs, it is the mean."""
        for chunk in suite.replicates(self.blocks, self.aggregate, seed, reps):
            absent = np.isnan(chunk)
            yield np.where(absent, self.score, chunk) if absent.any() else chunk

    def averaged(self, starts: Ints) -> "Series":
        """With each run averaged over the stretches of points that begin at `starts`."""

        def means(block: Floats) -> Floats:
            with np.errstate(invalid="ignore"):
                total = np.add.reduceat(np.nan_to_num(block), starts, axis=1)
                return np.asarray(total / np.add.reduceat(~np.isnan(block), starts, 1, float))

        blocks = tuple(map(means, self.blocks))
        score = suite.suite_curve(blocks, self.aggregate)
        return replace(self, x=self.x[starts], score=score, blocks=blocks)

    def variance(
        self, seed: int, reps: int, statistic: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """The variance over seeds of each point, or of a function of (curves, points)."""
        total = squares = centre = np.zeros(0)
        for chunk in map(statistic, self.replicates(seed, reps)):
            if not centre.size:
                centre, total, squares = chunk[0], *np.zeros((2, chunk.shape[1]))
            distance = chunk - centre
            total, squares = total + distance.sum(axis=0), squares + (distance**2).sum(axis=0)
        # A task with one run shows no spread, and is taken to vary as the others do.
        shares = np.array([1 / len(block) for block in self.blocks])
        unseen = shares.sum() / shares[shares < 1].sum()
        return np.asarray(np.maximum(squares / reps - (total / reps) ** 2, 0) * unseen)

    @cached_property
    def probed(self) -> "Series":
        """A suite's long curve at some of its points, since each replicate of all is slow."""
        if len(self.blocks) == 1 or self.x.size <= 4 * _PROBES:
            return self
        ranks = [space(1, self.x.size, _PROBES) for space in (np.linspace, np.geomspace)]
        at = np.unique(np.round(ranks).astype(int)) - 1
        blocks = tuple(block[:, at] for block in self.blocks)
        return replace(self, x=self.x[at], score=self.score[at], blocks=blocks)

    def standard_error(self, seed: int, reps: int) -> Floats:
        """At each point, joined by straight lines between those that are probed."""
        return np.interp(self.x, self.probed.x, np.sqrt(self.probed.variance(seed, reps)))

    def freedom(self, seed: int) -> float:
        """The usual degrees of freedom along the curve."""
        probes = np.linspace(0, self.x.size - 1, 7).astype(int)[1:-1].tolist()
        return float(np.median(suite.degrees_of_freedom(self.blocks, self.aggregate, probes, seed)))

    def band(self, seed: int = 0, reps: int = 2000) -> tuple[Floats, Floats] | None:
        """A pointwise 95% band of the curve, within what the score can be."""
        band = self.stated_interval
        if self.can_resample:
            reach = t_quantile(self.freedom(seed)) * self.standard_error(seed, reps)
            band = self.score - reach, self.score + reach
        return band and (band[0].clip(*self.limits), band[1].clip(*self.limits))

    def as_curve(self, seed: int = 0, reps: int = 2000) -> Curve:
        """A summary curve with its 95% band."""
        band = self.band(seed, reps)
        return Curve(
            algorithm=self.algorithm,
            task=self.task,
            run="summary",
            x=self.x,
            score=self.score,
            unit=self.unit,
            returns=self.returns,
            protocol=self.protocol,
            benchmark=self.benchmark,
            reference=self.reference,
            summary_runs=self.runs or 0,
            summary_tasks=self.tasks,
            precision=self.precision,
            band=band,
            band_is_interval=band is not None,
        )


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
    least, most = limits or _UNLIMITED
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


def _begun_and_going(runs: Sequence[Curve], x: Floats) -> tuple[Ints, Ints]:
    """At each x, how many runs have begun, and how many have not ended."""
    starts, ends = np.sort([(run.x[0], run.x[-1]) for run in runs], axis=0).T
    return starts.searchsorted(x, "right"), len(runs) - ends.searchsorted(x)


def _covered(tasks: Sequence[Sequence[Curve]], grid: Floats, label: str) -> Ints:
    halves = np.array([2 * np.array(_begun_and_going(runs, grid)) >= len(runs) for runs in tasks])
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
