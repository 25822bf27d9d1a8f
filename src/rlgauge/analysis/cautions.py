"""What a reviewer would object to in a measurement."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rlgauge.analysis.measure import Measurement, bridged_gap
from rlgauge.analysis.series import Series
from rlgauge.model.crossing import Status
from rlgauge.model.text import counted, format_count, format_number, listing
from rlgauge.model.units import Unit
from rlgauge.stats.intervals import TAIL
from rlgauge.suites.suites import BENCHMARKS

ENOUGH_RUNS = 5
_SUMMARY = "A summary curve without its runs says nothing of the spread over seeds"
_MOST_NOTES = 6
_NOISY_SHARE = 0.1
_COARSE_SHARE = 0.25
_NEARLY_SHARE = 0.1
_STANDING_ANT_SCORE = 1000

# A check gives the objection in general, and the particulars of this measurement.
Objection = tuple[str, str]


def cautions(measurements: Sequence[Measurement], *, of_summaries: bool = True) -> list[str]:
    """One warning for each kind of objection, naming the results that it concerns.

    Without `of_summaries`, the caller itself says that a summary has no spread over seeds.
    """
    cases: dict[str, dict[str, None]] = defaultdict(dict)
    for measurement in measurements:
        for check in _CHECKS:
            for objection, particulars in check(measurement):
                cases[objection][particulars] = None
    if not of_summaries:
        cases.pop(_SUMMARY, None)
    own = [text for item in measurements for text in item.series.warnings]
    return own + [f"{kind}: {'; '.join(_first_few(list(found)))}." for kind, found in cases.items()]


def series_notes(selected: Sequence[Series]) -> list[str]:
    """What was done to bring the runs together, in a few lines however many tasks there are."""
    notes = list(dict.fromkeys(note for series in selected for note in series.notes))
    if len(notes) > _MOST_NOTES:
        more = f"And {len(notes) - _MOST_NOTES} more such notes; choose a --task to see its own."
        notes[_MOST_NOTES:] = [more]
    tables: dict[str, dict[str, None]] = defaultdict(dict)
    for series in selected:
        if series.reference:
            tables[series.reference][series.algorithm] = None
    named = [
        f"{table} ({listing(names)})" if len(tables) > 1 else table
        for table, names in tables.items()
    ]
    return (
        [*notes, f"Scores are in percent; reference table: {'; '.join(named)}."] if named else notes
    )


def _first_few(cases: list[str], most: int = 4) -> list[str]:
    return cases if len(cases) <= most + 1 else [*cases[:most], f"and {len(cases) - most} more"]


def _at(measurement: Measurement) -> str:
    return f"{measurement.series.label} at {format_number(measurement.crossing.score, 5)}"


def _few_runs(measurement: Measurement) -> Iterator[Objection]:
    series = measurement.series
    fewest = min(len(block) for block in series.blocks)
    if any(curve.summary_runs is not None for curve in series.curves):
        if not series.can_resample and series.stated_interval is None:
            yield _SUMMARY, series.label
    elif not series.can_resample:
        yield "A single seed gives no interval", series.label
    elif fewest == 1:
        yield "Some tasks have a single seed, so the interval is too narrow", series.label
    elif fewest < ENOUGH_RUNS:
        yield (
            f"Few seeds (a reviewer will ask for at least {ENOUGH_RUNS})",
            f"{series.label} has {fewest}{' on some tasks' if len(series.blocks) > 1 else ''}",
        )


def _noisy(measurement: Measurement) -> Iterator[Objection]:
    first, monotone = measurement.first, measurement.monotone
    if first == monotone or abs(first - monotone) <= _NOISY_SHARE * min(first, monotone):
        return
    by_monotone = "never" if math.isinf(monotone) else f"at {format_count(monotone)}"
    yield (
        "Noisy crossing (the first and monotone rules differ by more than 10%; noise makes first"
        " early, so consider --rule monotone)",
        f"{_at(measurement)} crosses first at {format_count(first)}, monotone {by_monotone}",
    )


def _evaluation_gap(series: Series, samples: float) -> float:
    """The typical distance between a run's two evaluations around `samples`."""
    around = ((curve.x, int(curve.x.searchsorted(samples))) for curve in series.curves)
    gaps = [x[after] - x[after - 1] for x, after in around if 0 < after < x.size]
    return float(np.median(gaps)) if gaps else 0.0


def _coarse(measurement: Measurement) -> Iterator[Objection]:
    crossing = measurement.crossing
    if crossing.samples is None:
        return
    if crossing.status is Status.UPPER_BOUND:
        yield (
            "Coarse evaluation (the score is reached by the first point that can be told from"
            " the start, so only an upper bound is known)",
            _at(measurement),
        )
    elif not measurement.series.precision:  # a drawn line does not show where it was evaluated
        gap = _evaluation_gap(measurement.series, crossing.samples)
        if gap > _COARSE_SHARE * crossing.samples:
            yield (
                "Coarse evaluation (the crossing rests on interpolation, which the interval"
                " does not cover)",
                f"{_at(measurement)} has points {format_count(gap)} apart",
            )


def _hidden(measurement: Measurement) -> Iterator[Objection]:
    if samples := measurement.crossing.samples:
        low, high = bridged_gap(measurement.series, samples)
        if high - low > _NOISY_SHARE * samples:
            yield (
                "The crossing lies where the figure's line could not be seen",
                f"{_at(measurement)}, from {format_count(low)} to {format_count(high)}",
            )


def _absent_runs(measurement: Measurement) -> Iterator[Objection]:
    series, samples = measurement.series, measurement.crossing.samples
    if samples is None:
        return
    ended = [curve for curve in series.curves if curve.x[-1] < samples]
    late = [curve for curve in series.curves if curve.x[0] > samples]
    going = {curve.task for curve in series.curves if curve.x[-1] >= samples}
    total = counted(len(series.curves), "run")
    if ended:
        tasks = list(dict.fromkeys(curve.task for curve in ended if curve.task not in going))
        yield (
            "Runs end before the crossing, and dropping a weak run can create one",
            f"{_at(measurement)} has lost {len(ended)} of {total}"
            + (f", with all of {listing(tasks)}" if tasks else ""),
        )
    if late:
        yield (
            "Runs begin after the crossing, so it rests on the others",
            f"{_at(measurement)} lacks {len(late)} of {total}",
        )


def _untrained(measurement: Measurement) -> Iterator[Objection]:
    series, score = measurement.series, measurement.crossing.score
    untrained = float(series.score[0]) if series.x[0] == 0 else -math.inf
    if series.task == "Ant" and not series.reference and series.x[0] > 0:
        untrained = _STANDING_ANT_SCORE
    if untrained >= score - _NEARLY_SHARE * abs(score):
        yield (
            "The untrained policy already has this score, or nearly, so reaching it says little",
            f"{_at(measurement)} starts at about {format_number(untrained, 3)}",
        )


def _open_ended(measurement: Measurement) -> Iterator[Objection]:
    crossing, never = measurement.crossing, measurement.never_share
    if crossing.status is Status.CANNOT_TELL:
        yield "The plot is cut off below the score", _at(measurement)
    elif crossing.samples is not None and never is not None and never > TAIL:
        yield (
            "The interval has no upper end, as some resamples of the runs never reach the score",
            f"{_at(measurement)} ({never:.0%} of them)",
        )
    elif crossing.samples is None and math.isfinite(measurement.first):
        yield (
            f"The curve touches the score, but not by the {measurement.method.rule} rule",
            f"{_at(measurement)}, first at {format_count(measurement.first)}",
        )


def _open_below(measurement: Measurement) -> Iterator[Objection]:
    crossing = measurement.crossing
    if crossing.status is Status.REACHED and crossing.low == 0 and measurement.interval == "runs":
        yield (
            "The interval has no lower end, as some runs have the score when first evaluated",
            _at(measurement),
        )


def _what_was_counted(measurement: Measurement) -> Iterator[Objection]:
    series, samples = measurement.series, measurement.crossing.samples
    if series.returns == "training":
        yield (
            "These are training returns, which include exploration; papers mostly report"
            " evaluation returns",
            series.algorithm,
        )
    if series.unit is Unit.AS_LOGGED:
        yield (
            "What x counts is unknown, so results are in steps as logged (state it with --unit"
            " and --action-repeat)",
            series.algorithm,
        )
    if series.unit is Unit.TIME:
        yield "x is a time, so this measures speed and not sample efficiency", series.algorithm
    benchmark = BENCHMARKS.get(series.benchmark or "")
    budget = benchmark and series.unit is Unit.FRAMES and benchmark.budget_frames
    if budget and samples and samples > budget:
        yield (
            f"The crossing lies past the benchmark's budget of {format_count(budget)} frames",
            _at(measurement),
        )


_CHECKS: tuple[Callable[[Measurement], Iterator[Objection]], ...] = (
    _what_was_counted,
    _few_runs,
    _absent_runs,
    _noisy,
    _coarse,
    _hidden,
    _untrained,
    _open_ended,
    _open_below,
)
