"""The speed-up of one algorithm over another: one ratio over all tasks and levels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from rlgauge.analysis.compare import Ratio, closed, has_interval, rival_from, verdict_on
from rlgauge.analysis.measure import Seeds, assumed_runs, seeds_behind, stated_freedom
from rlgauge.analysis.series import Series
from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Diagnostic, serious
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.protocol import Verdict
from rlgauge.stats import speedup, typical
from rlgauge.stats.crossing import monotone_fit
from rlgauge.stats.intervals import TAIL, Interval, t_quantile
from rlgauge.stats.seed_plan import Ends, SeedPlan, plan_seeds
from rlgauge.stats.speedup import Lead

ALPHA = 2 * TAIL
Pair = tuple[Series, Series]

_AGGREGATE_REPS = 500  # a variance needs fewer than a tail
_SAME_SHARE = 0.02
# A reversal needs a lead for each side, in some quarter of the scores, that is real and visible.
_BANDS, _BAND_ALPHA, _BAND_LEAD = 4, 0.01, 0.005


@dataclass(frozen=True, kw_only=True, eq=False)
class SpeedUp:
    """How many times fewer samples one side needs for the same mean score on log samples.

    Attributes:
        pairs: Our series and theirs, for each task.
        ratio: With its interval over new seeds, which single runs on both sides do not have.
        task_low: With `task_high`, the interval over new tasks; None where open, or for one task.
        p: For equal efficiency, over seeds. It is below 0.05 just if the interval leaves out 1.
        task_p: The same over tasks.
        lead: Our mean score less theirs, unstretched, on a scale from 0 to 1.
        leads_at: Where the ranking reverses between levels, the scores at which ours is ahead.
        score_range: For one task, the scores that the ratio is taken over.
        seed_plan: What to run next, where that could change the verdict.
        ending_matters: Holding and dropping the runs that end early give different ratios.
    """

    pairs: tuple[Pair, ...]
    ratio: Ratio
    task_low: float | None = None
    task_high: float | None = None
    p: float | None = None
    task_p: float | None = None
    lead: float = 0.0
    leads_at: Literal["low", "high"] | None = None
    score_range: Interval | None = None
    seed_plan: SeedPlan | None = None
    ending_matters: bool = False
    per_task: tuple["SpeedUp", ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def algorithm(self) -> str:
        """Our side."""
        return self.pairs[0][0].algorithm

    @property
    def against(self) -> str:
        """Their side."""
        return self.pairs[0][1].algorithm

    @property
    def task(self) -> str | None:
        """None for several."""
        return self.pairs[0][0].task if len(self.pairs) == 1 else None

    @property
    def tasks(self) -> int:
        """How many tasks stand behind it."""
        return sum(ours.tasks or 1 for ours, _ in self.pairs)

    @property
    def sides(self) -> list[tuple[Series, ...]]:
        """All our series, and all of theirs."""
        return list(zip(*self.pairs, strict=True))

    @property
    def budget(self) -> float:
        """How far our curves go."""
        return max(float(ours.x[-1]) for ours, _ in self.pairs)

    @property
    def seeds(self) -> list[Seeds | None]:
        """How the interval allows for each side's seeds."""
        if self.p is None:
            return [None, None]
        known = ([seeds_behind(series) == "runs" for series in side] for side in self.sides)
        return ["runs" if 2 * sum(side) >= len(side) else "usual spread" for side in known]

    @property
    def decided(self) -> bool:
        """Whether the interval over seeds, or failing that over tasks, leaves out 1."""
        if self.p is None:
            return Ratio(low=self.task_low, high=self.task_high).leaves_out_one
        return self.ratio.leaves_out_one

    @cached_property
    def verdict(self) -> Verdict:
        """The worst of the tasks' verdicts."""
        each = [verdict_on(ours, rival_from(theirs)) for ours, theirs in self.pairs]
        return Verdict(
            min((item.comparable for item in each), key=("no", "unknown", "yes").index),
            tuple({d.field: d for item in each for d in item.differences}.values()),
            tuple(dict.fromkeys(name for item in each for name in item.unstated)),
            tuple({d.field: d for item in each for d in item.other_differences}.values()),
        )


def speed_up_of(
    pairs: Sequence[Pair], *, alpha: float = ALPHA, seed: int = 0, each_task: bool = True
) -> SpeedUp:
    """The speed-up over these tasks, with `1 - alpha` intervals, and over each of them."""
    tasks = [_Task(*pair, seed) for pair in pairs if all(map(is_long, pair))]
    if not tasks or not _shifts(tasks).size:
        raise InputError(
            f"the curves of {pairs[0][0].algorithm} and {pairs[0][1].algorithm} are too short for"
            " a speed-up, which needs each to go on to 1.5 times its first x above 0",
            f"Compare at one level with {option('score')}, or use `scores` for final scores.",
        )
    short = [ours.task for ours, theirs in pairs if not (is_long(ours) and is_long(theirs))]
    said = [serious("too-short", "left out, with too few evaluations").about(*short)] * bool(short)
    each = tuple(_estimate([task], ALPHA) for task in tasks) if each_task and tasks[1:] else ()
    return replace(_estimate(tasks, alpha), per_task=each, diagnostics=tuple(said))


def _log_x(series: Series) -> Floats:
    return np.log(series.x[series.x > 0])


def is_long(series: Series) -> bool:
    """Whether a curve covers enough of the log scale to have a speed-up."""
    return bool(np.ptp(_log_x(series)) >= speedup.LEAST_WINDOW)


class _Leads(NamedTuple):
    """The estimate, and two more that the data cannot rule out. An interval spans all three."""

    held: Lead
    dropped: Lead  # without the runs that have ended
    rejoined: Lead  # with other scores between the evaluations


class _Task:
    """Two sides on one task, with scores scaled so that 0 is the worst and 1 the best."""

    def __init__(self, ours: Series, theirs: Series, seed: int) -> None:
        self.pair, self.seed, self.sign = (ours, theirs), seed, ours.sign
        self.log_x = _log_x(ours), _log_x(theirs)
        fits = [monotone_fit(self.sign * side.score)[0] for side in self.pair]
        self.reached: Interval = min(fit[0] for fit in fits), max(fit[-1] for fit in fits)
        self.low, self.high = self.reached
        if ours.score_range:
            self.low, self.high = sorted(self.sign * end for end in ours.score_range)
        self.span = self.high - self.low
        self.spans = np.array([log_x[[0, -1]] for log_x in self.log_x])
        self._known: dict[Interval, _Leads] = {}

    def scaled(self, scores: Floats) -> Floats:
        return np.clip((self.sign * scores - self.low) / (self.span or 1), 0, 1)

    def rows(self, series: Series, rows: Floats) -> Floats:
        """The trained points, scaled. A run that is absent counts as the mean of the others."""
        trained = series.x > 0
        mean, rows = series.score[trained], np.where(np.isnan(rows), series.score, rows)[:, trained]
        if series.can_resample and not all(side.can_resample for side in self.pair):
            # The other side was averaged before it could be clipped, so this one is too.
            inside = (scaled := self.scaled(mean)) % 1 > 0
            return np.asarray(scaled + inside * self.sign * (rows - mean) / (self.span or 1))
        return self.scaled(rows)

    def leads(self, shifts: Floats) -> _Leads:
        """Our lead at each shift. The task's own ratio and the suite's mostly ask for the same."""
        key = shifts[0], shifts[-1]
        self._known[key] = self._known.get(key) or self._leads(shifts)
        return self._known[key]

    def _leads(self, shifts: Floats) -> _Leads:
        sides = speedup.averagers(*self.log_x, shifts)
        means = [self.rows(series, series.score[None])[0] for series in self.pair]
        whole = [side.whole for side in sides]
        held = dropped = self._lead(self.pair, whole)
        ours, theirs = (side.without_ended_runs or side for side in self.pair)
        if (ours, theirs) != self.pair:
            dropped = self._lead((ours, theirs), whole)
        if any(side.nodes is not None for side in sides):
            rejoined = self._lead(self.pair, [side.sampled for side in sides])
            cut = sides[0].corners_cut(means[0]) - sides[1].corners_cut(means[1])
            return _Leads(held.moved(cut), dropped.moved(cut), rejoined)
        return _Leads(held, dropped, held.moved(sides[0].sag(means[0]) - sides[1].sag(means[1])))

    def _lead(self, pair: Pair, averagers: Sequence[Callable[[Floats], Floats]]) -> Lead:
        means = [self._mean(*side) for side in zip(pair, averagers, strict=True)]
        for side, other in ((0, 1), (1, 0)):
            # Seeds of unknown spread differ no less than those that are seen on the other side.
            if seeds_behind(pair[side]) != "runs" and pair[other].can_resample:
                seen = means[other].variance * assumed_runs(pair[other])
                variance = np.maximum(means[side].variance, seen / assumed_runs(pair[side]))
                means[side] = means[side]._replace(variance=variance)
        return speedup.difference(*means)

    def _mean(self, series: Series, average: Callable[[Floats], Floats]) -> Lead:
        """One side's mean score at each shift, and how sure that is."""

        def means(rows: Floats) -> Floats:
            return average(self.rows(series, rows))

        if series.can_resample and len(series.blocks) == 1:
            return speedup.over_rows(means(series.blocks[0]))
        value = means(series.score[None])[0]
        if series.can_resample:
            freedom = series.freedom(self.seed)
            variance = series.variance(self.seed, _AGGREGATE_REPS, means)
        elif band := series.stated_interval:
            freedom = stated_freedom(series)
            variance = (np.ptp(means(np.array(band)), axis=0) / 2 / t_quantile(freedom)) ** 2
        else:
            # The rise within a window is about twice its mean, and at most the whole rise.
            rise = np.minimum(2 * value, self.rows(series, series.score[None]).max())
            freedom = typical.FREEDOM
            variance = (typical.AREA_SD * rise) ** 2 / assumed_runs(series)
        return Lead(value, variance, np.full(value.shape, freedom))

    @cached_property
    def band_leads(self) -> Lead | None:
        """Our lead, unshifted, within each quarter of the scores reached."""
        if 0 not in _shifts([self]):
            return None
        low, high = self.scaled(self.sign * np.array(self.reached))
        edges = np.linspace(low, high, _BANDS + 1)
        sides, averagers = [], speedup.averagers(*self.log_x, np.zeros(1))
        for series, average in zip(self.pair, averagers, strict=True):
            has_runs = series.can_resample and len(series.blocks) == 1
            rows = self.rows(series, series.blocks[0] if has_runs else series.score[None])
            count = len(rows)
            # The mean curve, then the mean without each run in turn: a jackknife.
            curves = np.vstack([rows.mean(axis=0), (rows.sum(axis=0) - rows) / max(count - 1, 1)])
            within = np.hstack([average.sampled(curves.clip(*band)) for band in pairwise(edges)])
            variance = within[1:].var(axis=0) * (count - 1)
            if not has_runs:
                variance += (2 * typical.AREA_SD * np.diff(edges)) ** 2 / assumed_runs(series)
            sides.append(Lead(within[0], variance, np.full(_BANDS, count - 1 or typical.FREEDOM)))
        return speedup.difference(*sides)


def _shifts(tasks: Sequence[_Task]) -> Floats:
    return speedup.usable_shifts(np.array([task.spans for task in tasks]))


def _estimate(tasks: Sequence[_Task], alpha: float) -> SpeedUp:
    pairs = tuple(task.pair for task in tasks)
    sides = [side for pair in pairs for side in pair]
    found = SpeedUp(pairs=pairs, ratio=Ratio())
    if len(tasks) == 1:
        low, high = sorted(tasks[0].sign * float(end) for end in (tasks[0].low, tasks[0].high))
        found = replace(found, score_range=(low, high))
    if all(side.worsens for side in sides):
        return found
    shifts = _shifts(tasks)
    variants = list(zip(*(task.leads(shifts) for task in tasks), strict=True))
    leads = [speedup.mean_lead(variant) for variant in variants]
    (least, most), dropped = (speedup.estimate(shifts, lead.value) for lead in leads[:2])
    ratio = Ratio(least) if least == most else Ratio(None, None, None, closed(least), closed(most))
    found = replace(
        found,
        ratio=ratio,
        lead=float(leads[0].value[np.abs(shifts).argmin()]),
        leads_at=_leads_at(tasks),
        ending_matters=not np.allclose(dropped, (least, most), _SAME_SHARE),
    )
    if len(tasks) > 1:
        over_tasks = [speedup.over_rows(np.array([lead.value for lead in variants[0]]))]
        task_low, task_high = _interval(shifts, over_tasks, alpha)
        task_p = speedup.p_value(shifts, over_tasks[0])
        found = replace(found, task_low=task_low, task_high=task_high, task_p=task_p)
    if not has_interval(*sides):
        return found
    low_end, high_end = _interval(shifts, leads, alpha)
    p = max(speedup.p_value(shifts, lead) for lead in leads)
    plan = _seed_plan(sides, shifts, leads, p)
    return replace(found, ratio=replace(ratio, low=low_end, high=high_end), p=p, seed_plan=plan)


def _interval(shifts: Floats, leads: Sequence[Lead], alpha: float) -> Ends:
    lows, highs = zip(*(speedup.interval(shifts, lead, alpha) for lead in leads), strict=True)
    return closed(min(lows)), closed(max(highs))


def _seed_plan(
    sides: Sequence[Series], shifts: Floats, leads: Sequence[Lead], p: float
) -> SeedPlan | None:
    counts = [side.seeds or 1 for side in sides if not side.is_summary]
    at = int(np.abs(shifts).argmin())
    error = math.sqrt(leads[0].variance[at])
    # More seeds of ours would not make a published mean any surer.
    can_grow = error > 0 and not any(side.is_summary for side in sides)
    z = abs(leads[0].value[at]) / error if can_grow else None
    return plan_seeds(counts, p, z, lambda a: _interval(shifts, leads, a))


def _leads_at(tasks: Sequence[_Task]) -> Literal["low", "high"] | None:
    if not (leads := [task.band_leads for task in tasks if task.band_leads]):
        return None
    lead = speedup.mean_lead(leads)
    chance = speedup.chance_of_lead(lead)
    ahead = np.flatnonzero((chance < _BAND_ALPHA) & (lead.value > _BAND_LEAD))
    behind = np.flatnonzero((chance > 1 - _BAND_ALPHA) & (lead.value < -_BAND_LEAD))
    if not (ahead.size and behind.size):
        return None
    return "low" if ahead[-1] < behind[-1] else "high"
