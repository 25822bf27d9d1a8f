"""How many times fewer samples one result needs than another, at a stated score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rlgauge.analysis.measure import (
    Measurement,
    Method,
    Seeds,
    interval_kind,
    measure_series,
    peak,
    seeds_behind,
)
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Returns
from rlgauge.model.errors import InputError
from rlgauge.model.options import option
from rlgauge.model.protocol import Protocol, Verdict
from rlgauge.model.text import format_number, listing
from rlgauge.protocols.verdict import judge
from rlgauge.stats import typical
from rlgauge.stats.intervals import TAIL, Estimate, combined, ratio_interval, ratio_p, t_quantile
from rlgauge.stats.seed_plan import Ends, SeedPlan, plan_seeds

_PROFILE_LEVELS = 40


@dataclass(frozen=True, kw_only=True, eq=False)
class Rival:
    """The other side of a comparison on one task: a curve, published readings, or both.

    Attributes:
        readings: Published first crossings by score. They are preferred to a stored summary
            curve, since they were taken from the runs or the figure itself.
    """

    name: str
    protocol: Protocol
    returns: Returns
    series: Series | None = None
    readings: Mapping[float, Crossing] = field(default_factory=dict)
    readings_have_seeds: bool = False
    peak: float | None = None
    is_figure: bool = False
    reference: str | None = None
    tasks: int | None = None


def rival_from(series: Series) -> Rival:
    """A rival that is known by its curves."""
    return Rival(
        name=series.algorithm,
        protocol=series.protocol,
        returns=series.returns,
        series=series,
        is_figure=series.precision is not None,
        reference=series.reference,
        tasks=series.tasks,
    )


@dataclass(frozen=True)
class Ratio:
    """Their samples over ours. Where either is only a bound, so is this, and `value` is None.

    Attributes:
        bound_low: The least that the ratio can be, given the bounds; `bound_high` the most.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    bound_low: float | None = None
    bound_high: float | None = None

    @property
    def known(self) -> float | None:
        """The ratio, or else the bound on it."""
        return self.value or self.bound_low or self.bound_high

    @property
    def leaves_out_one(self) -> bool:
        """Whether the interval says which side needs fewer samples."""
        return (self.low or 0) > 1 or (self.high or math.inf) < 1


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """Two crossings of one score.

    Attributes:
        their_measurement: None where their crossing is a published reading.
        their_seeds: How their interval allows for seeds.
        p: For equal efficiency, where both crossings and an interval are known.
    """

    ours: Measurement
    rival: Rival
    theirs: Crossing
    their_measurement: Measurement | None
    their_seeds: Seeds | None
    ratio: Ratio
    p: float | None
    seed_plan: SeedPlan | None
    verdict: Verdict

    @property
    def their_interval(self) -> str | None:
        """What their interval allows for."""
        return interval_kind(self.their_seeds, is_figure=self.rival.is_figure)


def verdict_on(series: Series, rival: Rival) -> Verdict:
    """Whether the two were measured alike."""
    return judge(series.protocol, rival.protocol, series.deciding)


def has_interval(*sides: Series | None) -> bool:
    """Whether a ratio gets an interval over seeds: always, but between single runs."""
    return any(side is None or seeds_behind(side) for side in sides)


def compare_series(
    series: Series, rival: Rival, scores: Sequence[float], method: Method
) -> list[Comparison]:
    """Compare at each score; with none given, at those for which the rival has readings."""
    method = method.for_budget(min(side.x[-1] for side in (series, rival.series) if side))
    if rival.series is None and method.rule == "steady":
        method = replace(method, rule="first")  # as their readings are
    # A curve's peak is reached once and by luck, so it is a level only for want of others.
    stated = sorted(rival.readings.keys() - {rival.peak}) or list(rival.readings)
    scores = scores or stated or [peak(rival.series or series, method)]
    verdict, needed = verdict_on(series, rival), has_interval(series, rival.series)
    measured, others = (
        measure_series(side, scores, method, needs_interval=needed) if side else []
        for side in (series, rival.series)
    )
    comparisons = []
    for index, ours in enumerate(measured):
        reading = rival.readings.get(scores[index]) if method.rule == "first" else None
        other = None if reading or not others else others[index]
        if other:
            theirs, seeds, freedom = other.crossing, other.seeds, other.freedom
        elif reading and rival.readings_have_seeds:
            theirs, seeds, freedom = reading, "runs", math.inf
        elif reading:
            theirs, seeds = _with_usual_spread(reading, rival), "usual spread"
            freedom = typical.FREEDOM
        else:
            raise _no_reading(rival, series.task, scores[index], method)
        top, bottom = _estimate(theirs, freedom), _estimate(ours.crossing, ours.freedom)
        ratio, p, plan = _ratio(ours, theirs, top, bottom), None, None
        if ratio.value and ours.seeds and top and bottom:
            p = ratio_p(top, bottom)
            own = [
                side.seeds or 1 for side in (series, rival.series) if side and not side.is_summary
            ]
            plan = plan_seeds(own, p, None, partial(_ends, top, bottom))
        comparisons.append(
            Comparison(
                ours=ours,
                rival=rival,
                theirs=theirs,
                their_measurement=other,
                their_seeds=seeds,
                ratio=ratio,
                p=p,
                seed_plan=plan,
                verdict=verdict,
            )
        )
    return comparisons


def _with_usual_spread(reading: Crossing, rival: Rival) -> Crossing:
    if not (centre := reading.samples or reading.budget):
        return reading
    runs = typical.effective_runs(rival.series.seeds if rival.series else None, rival.tasks)
    factor = math.exp(t_quantile(typical.FREEDOM) * typical.SPEED_SD / math.sqrt(runs))
    read = reading.low or centre, reading.high or centre
    low, high = combined(centre, read, (centre / factor, centre * factor))
    return replace(reading, low=low, high=high if reading.samples else None)


def ratio_profile(
    series: Series, rival: Rival, method: Method, scores: Sequence[float] = ()
) -> list[Comparison]:
    """The comparison at `scores`, and at every level up to somewhat past the lower peak."""
    if rival.series is None:
        return compare_series(series, rival, (), method)
    sides, sign = (series, rival.series), series.sign
    lowest = max(sign * float(side.score[0]) for side in sides)
    lower_peak, higher_peak = sorted(sign * peak(side, method) for side in sides)
    if lowest >= lower_peak:
        lowest = min(float((sign * side.score).min()) for side in sides)
    # Past the lower peak there are only bounds.
    highest = min(higher_peak, lower_peak + (lower_peak - lowest) / 4)
    levels = {*(sign * np.linspace(lowest, highest, _PROFILE_LEVELS + 1)[1:]), *scores}
    return compare_series(series, rival, sorted(levels), method)


def _no_reading(rival: Rival, task: str, score: float, method: Method) -> InputError:
    levels = listing((format_number(level, 5) for level in sorted(rival.readings)), most=16)
    return InputError(
        f"the record has readings of {rival.name} on {task} but no curve, and none at"
        f" {format_number(score, 5)} by the {method.rule} rule",
        f"Leave out {option('rule')}, and give no {option('score')} or one of: {levels}.",
    )


def _estimate(crossing: Crossing, freedom: float) -> Estimate | None:
    """The crossing, or the bound that stands in for it; a missing interval has no width."""
    value = crossing.budget if crossing.status is Status.NOT_REACHED else crossing.samples
    if not value:
        return None
    has_ends = crossing.low is not None or crossing.high is not None
    low = 0.0 if crossing.status is Status.UPPER_BOUND else crossing.low
    open_above = crossing.status is Status.NOT_REACHED or has_ends
    high = crossing.high or (math.inf if open_above else value)
    return Estimate(value, value if low is None else min(low, value), max(high, value), freedom)


def _ends(top: Estimate, bottom: Estimate, alpha: float = 2 * TAIL) -> Ends:
    low, high = ratio_interval(top, bottom, alpha)
    return closed(low), closed(high)


def closed(end: float) -> float | None:
    """An end of a ratio's interval, or None if it is open."""
    return end if 0 < end < math.inf else None


def _ratio(
    ours: Measurement, theirs: Crossing, top: Estimate | None, bottom: Estimate | None
) -> Ratio:
    if top is None or bottom is None:
        return Ratio()
    could_be_more = (
        theirs.status is Status.NOT_REACHED or ours.crossing.status is Status.UPPER_BOUND
    )
    could_be_less = (
        theirs.status is Status.UPPER_BOUND or ours.crossing.status is Status.NOT_REACHED
    )
    if could_be_more and could_be_less:
        return Ratio()
    value = top.value / bottom.value
    low, high = _ends(top, bottom) if ours.seeds else (None, None)
    if could_be_more:
        return Ratio(low=low if ours.seeds else value, bound_low=value)
    if could_be_less:
        return Ratio(high=high if ours.seeds else value, bound_high=value)
    return Ratio(value, low, high)
