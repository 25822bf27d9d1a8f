"""How many times fewer samples one result needs than another, and whether that is fair."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rlgauge.analysis.measure import IntervalKind, Measurement, Method, measure_series, peak
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Returns
from rlgauge.model.errors import InputError
from rlgauge.model.protocol import Protocol, Verdict, judge
from rlgauge.model.text import format_number, listing
from rlgauge.stats.intervals import Estimate, ratio_interval
from rlgauge.suites.suites import BENCHMARKS, DECIDING_FIELDS
from rlgauge.suites.tasks import parse_task

_PROFILE_LEVELS = 40
_PROTOCOL_EXAMPLES = {"env_version": "env_version=v4", "observation": "observation=pixels"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Rival:
    """The other side of a comparison on one task: a curve, published readings, or both.

    Attributes:
        readings: Published first crossings by score. They are preferred to a stored summary
            curve, since they were taken from the runs or the figure itself.
        peak: The published peak of its curve.
    """

    name: str
    protocol: Protocol
    returns: Returns
    series: Series | None = None
    readings: Mapping[float, Crossing] = field(default_factory=dict)
    readings_interval: IntervalKind | None = None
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


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """Two crossings of one score.

    Attributes:
        their_measurement: None where their crossing is a published reading.
        their_interval: What their interval allows for.
    """

    ours: Measurement
    rival: Rival
    theirs: Crossing
    their_measurement: Measurement | None
    their_interval: IntervalKind | None
    ratio: Ratio
    verdict: Verdict

    @property
    def varied(self) -> list[str]:
        """The sides whose spread over seeds the ratio's interval allows for."""
        sides = (
            (self.ours.series.algorithm, self.ours.interval),
            (self.rival.name, self.their_interval),
        )
        return [name for name, kind in sides if self.ours.interval and "runs" in (kind or "")]

    @property
    def returns_differ(self) -> bool:
        """Whether training returns are set against evaluation returns."""
        return {self.ours.series.returns, self.rival.returns} == {"training", "evaluation"}


def compare_series(
    series: Series, rival: Rival, scores: Sequence[float], method: Method
) -> list[Comparison]:
    """Compare at each score; with none given, at the peak of the rival's curve."""
    budgets = [side.x[-1] for side in (series, rival.series) if side]
    method = method.for_budget(min(budgets))
    scores = scores or [_rival_peak(rival, method)]
    verdict = judge(series.protocol, rival.protocol, _deciding_fields(series))
    measured = measure_series(rival.series, scores, method) if rival.series else []
    comparisons = []
    for index, ours in enumerate(measure_series(series, scores, method)):
        reading = rival.readings.get(scores[index]) if method.rule == "first" else None
        other = measured[index] if measured and reading is None else None
        theirs = other.crossing if other else reading
        if theirs is None:
            raise _no_reading(rival, series.task, scores[index], method)
        comparisons.append(
            Comparison(
                ours=ours,
                rival=rival,
                theirs=theirs,
                their_measurement=other,
                their_interval=other.interval if other else rival.readings_interval,
                ratio=_ratio(ours, theirs, other.freedom if other else math.inf),
                verdict=verdict,
            )
        )
    return comparisons


def ratio_profile(comparison: Comparison) -> list[Comparison]:
    """The comparison at every level from the untrained score to somewhat past the lower peak."""
    series, rival, method = comparison.ours.series, comparison.rival, comparison.ours.method
    if rival.series is None:
        return compare_series(series, rival, sorted(rival.readings), method)
    sides = (series, rival.series)
    lowest = max(float(side.score[0]) for side in sides)
    lower_peak, higher_peak = sorted(peak(side, method) for side in sides)
    if lowest >= lower_peak:
        lowest = min(float(side.score.min()) for side in sides)
    # Past the lower peak there are only bounds.
    highest = min(higher_peak, lower_peak + (lower_peak - lowest) / 4)
    levels = {*np.linspace(lowest, highest, _PROFILE_LEVELS + 1)[1:], comparison.theirs.score}
    return compare_series(series, rival, sorted(levels), method)


def _deciding_fields(series: Series) -> tuple[str, ...]:
    if benchmark := BENCHMARKS.get(series.benchmark or ""):
        return benchmark.deciding_fields
    family = parse_task(series.curves[0].task).family
    # Outside every suite, the environment's version is all that is known to matter.
    return DECIDING_FIELDS[family or ("atari" if series.task == "median" else "gym")]


def _rival_peak(rival: Rival, method: Method) -> float:
    if rival.peak is not None and (method.rule == "first" or rival.series is None):
        return rival.peak
    if rival.series is None:
        levels = listing(format_number(level, 5) for level in sorted(rival.readings))
        raise InputError(
            f"the record does not have the peak of {rival.name}'s curve",
            f"Give one of the levels at which it was read: --score {levels}.",
        )
    return peak(rival.series, method)


def _no_reading(rival: Rival, task: str, score: float, method: Method) -> InputError:
    levels = listing((format_number(level, 5) for level in sorted(rival.readings)), most=16)
    return InputError(
        f"the record has readings of {rival.name} on {task} but no curve, and none at"
        f" {format_number(score, 5)} by the {method.rule} rule",
        f"Use --rule first and a --score among: {levels}.",
    )


def _estimate(crossing: Crossing, freedom: float) -> Estimate | None:
    """The crossing, or the bound that stands in for it; a missing interval has no width."""
    value = crossing.budget if crossing.status is Status.NOT_REACHED else crossing.samples
    if not value:
        return None
    has_interval = crossing.low is not None or crossing.high is not None
    low = 0.0 if crossing.status is Status.UPPER_BOUND else crossing.low
    open_above = crossing.status is Status.NOT_REACHED or has_interval
    high = crossing.high or (math.inf if open_above else value)
    return Estimate(value, value if low is None else min(low, value), max(high, value), freedom)


def _ratio(ours: Measurement, theirs: Crossing, their_freedom: float) -> Ratio:
    bottom, top = _estimate(ours.crossing, ours.freedom), _estimate(theirs, their_freedom)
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
    ends = ratio_interval(top, bottom) if ours.interval else (0, 0)
    low, high = (end if 0 < end < math.inf else None for end in ends)
    if could_be_more:
        return Ratio(low=low if ours.interval else value, bound_low=value)
    if could_be_less:
        return Ratio(high=high if ours.interval else value, bound_high=value)
    return Ratio(value, low, high)


def unknown_protocols(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """One warning for all the pairs whose protocols cannot be judged."""
    silent: dict[tuple[str, ...], dict[str, None]] = {}
    for item in (item for item in comparisons if item.verdict.comparable == "unknown"):
        ours, rival = item.ours.series, item.rival
        for name, protocol in ((ours.algorithm, ours.protocol), (rival.name, rival.protocol)):
            if unstated := tuple(f for f in item.verdict.unstated if f not in protocol.stated()):
                silent.setdefault(unstated, {})[name] = None
    if silent:
        sides = (
            f"{listing(names, 3)} {'does' if len(names) == 1 else 'do'} not state {listing(fields)}"
            for fields, names in silent.items()
        )
        example = _PROTOCOL_EXAMPLES.get(next(iter(silent))[0], "dopamine")
        yield (
            f"Whether the protocols match is unknown: {'; '.join(sides)}. State yours as in"
            f" --protocol {example}, and another file's with --against-protocol."
        )


def fairness_warnings(comparison: Comparison) -> Iterator[str]:
    """What makes the two sides unlike, beyond each side's own cautions."""
    series, rival, verdict = comparison.ours.series, comparison.rival, comparison.verdict
    pair = f"{series.algorithm} and {rival.name}"
    if verdict.comparable == "no":
        yield f"{pair} are not comparable: they differ in {listing(verdict.differences)}."
    if comparison.returns_differ:
        favoured = series.algorithm if series.returns == "evaluation" else rival.name
        yield (
            f"{series.algorithm} has {series.returns} returns and {rival.name} {rival.returns}"
            f" returns; exploration lowers training returns, which favours {favoured}."
        )
    if series.tasks and rival.tasks and series.tasks != rival.tasks:
        yield (
            f"The {series.task} is over {series.tasks} tasks for {series.algorithm}, but"
            f" {rival.tasks} for {rival.name}."
        )
    if series.reference != rival.reference and series.reference and rival.reference:
        yield (
            f"{pair} are not known to share a reference table ({series.reference} and"
            f" {rival.reference}), so equal percentages may not be equal scores."
        )
    if len(comparison.varied) == 1:
        unknown = rival.name if comparison.varied == [series.algorithm] else series.algorithm
        yield f"The spread of {unknown} over seeds is unknown, so the interval is too narrow."
    if bool(series.precision) != rival.is_figure:
        drawn = series.algorithm if series.precision else rival.name
        yield (
            f"{drawn} was read off a figure, unlike the other side. Figures are often smoothed,"
            " which moves crossings; --smooth smooths your own runs alike."
        )


def fairness_notes(comparison: Comparison) -> Iterator[str]:
    """Differences of protocol that do not decide the verdict."""
    if others := comparison.verdict.other_differences:
        pair = f"{comparison.ours.series.algorithm} and {comparison.rival.name}"
        yield f"{pair} also differ in {listing(others, most=12)}."
