"""One algorithm's curve on one task or one suite, with the runs that stand behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rlgauge.model.curves import Curve, Floats, Precision, Returns, group_curves
from rlgauge.model.errors import InputError, UnitError
from rlgauge.model.protocol import Protocol, common_protocol
from rlgauge.model.text import counted, format_count, listing
from rlgauge.model.units import Unit
from rlgauge.stats import suite
from rlgauge.stats.align import common_grid, on_grid
from rlgauge.stats.intervals import t_quantile
from rlgauge.stats.smoothing import centred_mean
from rlgauge.suites.references import Reference
from rlgauge.suites.suites import DECIDING_FIELDS
from rlgauge.suites.tasks import parse_task

# Resampling costs grid points x tasks x replicates.
_MOST_POINTS_TASK = 50_000
_MOST_POINTS_SUITE = 1_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Series:
    """Runs aligned on one grid and averaged; for a suite, also aggregated over tasks.

    Attributes:
        task: The task, or for a suite the aggregate's name.
        blocks: For each task, its runs by grid points; NaN beyond a run's ends.
        curves: The runs, after normalising and smoothing.
        reference: The table behind a score in percent.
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
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """How messages name it."""
        return f"{self.algorithm} on {self.task}"

    @property
    def runs(self) -> int | None:
        """Runs over all tasks; None for a summary that does not say."""
        counts = [1 if c.summary_runs is None else c.summary_runs for c in self.curves]
        return sum(counts) if all(counts) else None

    @property
    def tasks(self) -> int | None:
        """Tasks behind an aggregate, where known."""
        return len(self.blocks) if len(self.blocks) > 1 else self.curves[0].summary_tasks

    @property
    def runs_at(self) -> NDArray[np.int64]:
        """How many curves stand behind each point."""
        return np.asarray(sum((~np.isnan(block)).sum(axis=0) for block in self.blocks))

    @property
    def tasks_at(self) -> NDArray[np.int64]:
        """How many tasks stand behind each point."""
        return _tasks_at(self.blocks)

    @property
    def well_covered(self) -> NDArray[np.bool_]:
        """The trained points that have every task and at least half of the runs."""
        trained = self.x > 0
        kept = (
            trained & (self.tasks_at == len(self.blocks)) & (2 * self.runs_at >= len(self.curves))
        )
        return kept if kept.any() else trained

    @property
    def can_resample(self) -> bool:
        """Whether any task has more than one run."""
        return any(len(block) > 1 for block in self.blocks)

    @property
    def stated_interval(self) -> tuple[Floats, Floats] | None:
        """The 95% band that came with a summary curve."""
        only = self.curves[0]
        return only.band if len(self.curves) == 1 and only.band_is_interval else None

    def draw(self, seed: int, reps: int) -> suite.Draws:
        """Which runs each replicate takes."""
        return suite.draw_runs(self.blocks, reps, np.random.default_rng(seed))

    def replicates(self, draws: suite.Draws) -> Iterator[Floats]:
        """The curve of each replicate, in chunks."""
        return suite.suite_curves(self.blocks, draws, self.aggregate)

    def band(self, seed: int = 0, reps: int = 2000) -> tuple[Floats, Floats] | None:
        """A pointwise 95% band of the curve; it has no width where only one run is left."""
        if not self.can_resample:
            return self.stated_interval
        draws = self.draw(seed, reps)
        count, total, squares = np.zeros((3, self.x.size))
        for chunk in self.replicates(draws):
            distance = chunk - self.score
            count += (~np.isnan(distance)).sum(axis=0)
            total += np.nansum(distance, axis=0)
            squares += np.nansum(distance**2, axis=0)
        count = np.maximum(count, 1)
        error = np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))
        probes = np.linspace(0, self.x.size - 1, 7).astype(int)[1:-1]
        freedom = np.median(
            [suite.degrees_of_freedom(self.blocks, draws, self.aggregate, i) for i in probes]
        )
        reach = t_quantile(float(freedom)) * error
        return self.score - reach, self.score + reach

    def as_curve(self, seed: int = 0, reps: int = 2000) -> Curve:
        """A summary curve with its 95% band, up to the last well-covered point."""
        kept = slice(0, int(np.flatnonzero(self.well_covered)[-1]) + 1)
        band = self.band(seed, reps)
        return Curve(
            algorithm=self.algorithm,
            task=self.task,
            run="summary",
            x=self.x[kept],
            score=self.score[kept],
            unit=self.unit,
            returns=self.returns,
            protocol=self.protocol,
            benchmark=self.benchmark,
            reference=self.reference,
            summary_runs=self.runs or 0,
            summary_tasks=self.tasks,
            precision=self.precision,
            band=band and (band[0][kept], band[1][kept]),
            band_is_interval=band is not None,
        )


def make_series(
    curves: Sequence[Curve],
    *,
    aggregate: str | None = None,
    reference: Reference | None = None,
    smooth: int | None = None,
) -> Series:
    """Align and average one algorithm's runs.

    Args:
        curves: Runs on one task or, with `aggregate`, on several.
        aggregate: `median`, `mean` or `iqm`, over tasks.
        reference: Normalise each run with this table first.
        smooth: Points in a centred moving mean of each run.
    """
    first = curves[0]
    task = aggregate or first.task
    label = f"{first.algorithm} on {task}"
    unit = one_unit(curves)
    _require_one_protocol(curves, label)
    curves = [_prepared(curve, reference, smooth) for curve in curves]
    (by_task,) = group_curves(curves).values()
    grid, thinned = common_grid(
        [curve.x for curve in curves], _MOST_POINTS_SUITE if len(by_task) > 1 else _MOST_POINTS_TASK
    )
    blocks = [
        on_grid(grid, [run.x for run in runs], [run.score for run in runs])
        for runs in by_task.values()
    ]
    kept = _suite_range(blocks, label)
    x, blocks = grid[kept], [block[:, kept] for block in blocks]
    if x[-1] <= 0:
        raise InputError(
            f"{label} has no score after x = 0, where the policy is untrained",
            "Check --x, or give a longer log.",
            first.origin.path or None,
        )
    how = aggregate or "mean"
    kinds = {curve.returns for curve in curves}
    warnings, notes = [], _alignment_notes(curves, grid, x, thinned, label)
    if {"training", "evaluation"} <= kinds:
        warnings.append(f"{label} averages training with evaluation returns; choose one with --y.")
    if len(by_task) == 1 and len(curves) > 1 and any(c.summary_runs is not None for c in curves):
        warnings.append(f"{label} averages curves that are already summaries, each as one run.")
    return Series(
        algorithm=first.algorithm,
        task=task,
        x=x,
        score=next(suite.suite_curves(blocks, suite.every_run(blocks), how))[0],
        blocks=tuple(blocks),
        aggregate=how,
        curves=tuple(curves),
        unit=unit,
        returns=first.returns if len(kinds) == 1 else "unknown",
        protocol=common_protocol(curve.protocol for curve in curves),
        benchmark=first.benchmark,
        reference=curves[0].reference,
        precision=_coarsest([curve.precision for curve in curves if curve.precision]),
        warnings=tuple(warnings),
        notes=tuple(notes),
    )


def one_unit(curves: Sequence[Curve]) -> Unit:
    """The unit that all curves share."""
    examples = {curve.unit: curve for curve in reversed(curves)}
    if len(examples) > 1:
        found = " but ".join(
            f"{curve.origin.path or curve.algorithm} counts {unit.noun}"
            for unit, curve in examples.items()
        )
        raise UnitError(
            f"mixed units: {found}",
            "Choose among them with --algorithm or --task, or say what x counts with --unit and"
            " --action-repeat.",
        )
    return curves[0].unit


def _require_one_protocol(curves: Sequence[Curve], label: str) -> None:
    family = parse_task(curves[0].task).family
    protocols = {curve.protocol for curve in curves}
    for name in DECIDING_FIELDS[family] if family else ():
        values = {getattr(protocol, name) for protocol in protocols} - {None}
        if len(values) > 1:
            raise InputError(
                f"the runs of {label} differ in {name} ({listing(sorted(values))}), so their"
                " average would mean nothing",
                "Select one kind with --task (such as Hopper-v4), or measure them apart.",
            )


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


def _tasks_at(blocks: Sequence[Floats]) -> NDArray[np.int64]:
    return np.asarray(sum((~np.isnan(block)).any(axis=0) for block in blocks))


def _suite_range(blocks: Sequence[Floats], label: str) -> NDArray[np.bool_]:
    """From when every task has begun, for as long as half remain: less is not the suite."""
    tasks = _tasks_at(blocks)
    begun = np.maximum.accumulate(tasks == len(blocks))
    if not begun.any():
        raise InputError(
            f"the tasks of {label} have no x in common",
            "Measure each with --per-task, or use `rlgauge scores` for final scores.",
        )
    return begun & (2 * tasks >= len(blocks))


def _alignment_notes(
    curves: Sequence[Curve], grid: Floats, x: Floats, thinned: bool, label: str
) -> list[str]:
    notes = []
    ends = sorted(curve.x[-1] for curve in curves)
    spanned = (grid.searchsorted(c.x[-1], "right") - grid.searchsorted(c.x[0]) for c in curves)
    if thinned or any(size > curve.x.size for size, curve in zip(spanned, curves, strict=True)):
        onto = f"{counted(grid.size, 'point')} spread over theirs" if thinned else "all their x"
        notes.append(f"{label}: runs were logged at different x, and interpolated onto {onto}.")
    if ends[0] < ends[-1]:
        notes.append(
            f"{label}: runs end between {format_count(ends[0], 4)} and {format_count(ends[-1], 4)};"
            " each point averages those still going."
        )
    if x.size < grid.size:
        notes.append(
            f"{label}: the curve covers {format_count(x[0])} to {format_count(x[-1])}, from when"
            " every task has begun until half have ended."
        )
    return notes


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
