"""One algorithm's curve on one task or one suite, with the runs that stand behind it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rlgauge.model.curves import Curve, Floats, Precision, Returns
from rlgauge.model.diagnostics import Diagnostic
from rlgauge.model.protocol import Protocol
from rlgauge.model.units import Unit
from rlgauge.stats import suite
from rlgauge.stats.arrays import Ints
from rlgauge.stats.crossing import monotone_fit
from rlgauge.stats.intervals import Interval, t_quantile

_PROBES = 250  # evenly spaced, and as many again for a log axis
_TELLING_VALUES = 4
_PLAINLY = 0.2
UNLIMITED = (-math.inf, math.inf)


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
    limits: Interval = UNLIMITED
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
        begun, going = begun_and_going(self.curves, self.x)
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


def begun_and_going(runs: Sequence[Curve], x: Floats) -> tuple[Ints, Ints]:
    """At each x, how many runs have begun, and how many have not ended."""
    starts, ends = np.sort([(run.x[0], run.x[-1]) for run in runs], axis=0).T
    return starts.searchsorted(x, "right"), len(runs) - ends.searchsorted(x)
