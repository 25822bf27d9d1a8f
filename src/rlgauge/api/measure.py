"""`measure`: how many samples an agent needs to reach a score."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Unpack

from rlgauge.analysis.cautions import cautions, series_notes
from rlgauge.analysis.measure import Measurement, measure_series
from rlgauge.analysis.selection import level_warnings, select_series, standard_levels
from rlgauge.api.question import (
    Number,
    Numbers,
    choose_scope,
    is_open_level,
    method_options,
    parse_grouping,
    parse_method,
    parse_scores,
    read_runs,
    require_percent,
    scope_beside,
)
from rlgauge.api.read import ReadOptions, Source
from rlgauge.api.result import Result
from rlgauge.model.arguments import as_list
from rlgauge.model.errors import InputError
from rlgauge.model.text import listing
from rlgauge.suites.suites import Level
from rlgauge.views.measure import measure_document

if TYPE_CHECKING:
    from rlgauge.api.record import Studies


def measure(
    source: Source,
    *,
    score: Numbers | None = None,
    baseline: str | Sequence[str] | None = None,
    rule: str = "first",
    window: Number | None = None,
    smooth: int | None = None,
    aggregate: str | None = None,
    per_task: bool = False,
    reference: "Source | None" = None,
    study: "Studies" = None,
    seed: int = 0,
    reps: int | str = 2000,
    **options: Unpack[ReadOptions],
) -> Result[dict[str, Any]]:
    """Measure the samples needed to reach a score, with a 95% interval over runs.

    Args:
        source: Paths, a pandas or polars frame, labelled arrays, or `Curves`.
        score: One level or several; in percent if normalised. By default the standard levels.
        baseline: Published results whose curve's peak is the level, such as "DQN".
        rule: "first", "sustained" or "monotone".
        window: Samples for which the sustained rule must hold; by default a tenth of the run.
        smooth: Points in a centred moving mean of each run.
        aggregate: Measure the suite: "median", "mean" or "iqm".
        per_task: Measure each Atari game alone.
        reference: A table to normalise with, bundled or your own; by default the protocol's.
        study: Study files whose results can serve as baselines.
        seed: Seed of the resampling.
        reps: Replicates behind each interval.
        **options: As for `rlgauge.read`.

    Returns:
        One result for each algorithm, task and level. "Not reached" is a result, not an error.
    """
    typed = as_list(score)
    scores, method = parse_scores(typed), parse_method(rule, window, seed, reps)
    grouping = parse_grouping(aggregate, per_task, reference, smooth, options)
    names = as_list(baseline)
    curves = read_runs(source, grouping)
    entries, inputs = [], curves.inputs
    warnings: list[str] = []
    if names:
        from rlgauge.analysis import published
        from rlgauge.api.record import open_record

        record = open_record(study)
        entries = [published.find_entry(record, name, curves) for name in names]
        inputs += record.inputs
        warnings += record.warnings
    scope, notes = (
        scope_beside(entries[0], curves, grouping)
        if entries
        else choose_scope(curves, grouping, level_is_open=is_open_level(typed))
    )
    selected = select_series(curves.curves, scope)
    require_percent(typed, selected)
    level_names: dict[Measurement, str | None] = {}
    without_level = []
    for series in selected:
        levels = [Level(value) for value in scores]
        for entry in entries:
            if (peak := entry.peak(series.task)) is None:
                without_level.append(f"{series.task} ({entry.name})")
            else:
                levels.append(Level(peak, entry.name))
                warnings += published.baseline_warnings(series, entry)
        if not scores and not entries:
            levels = list(standard_levels(series, scope.benchmark))
            without_level += [] if levels else [series.task]
            warnings += level_warnings(series, levels)
        if levels:
            measured = measure_series(series, [level.score for level in levels], method)
            level_names.update(zip(measured, (level.name for level in levels), strict=True))
    tasks = listing(dict.fromkeys(without_level))
    if not level_names and entries:
        raise published.nothing_on(entries[0], [series.task for series in selected])
    if not level_names:
        raise InputError(f"there is no standard level for {tasks}", "Give one with --score.")
    if without_level:
        warnings.append(f"Not measured, for want of a level (give --score): {tasks}.")
    measurements = list(level_names)
    shown = list(dict.fromkeys(item.series for item in measurements))
    band_of = cache(lambda series: series.band(method.seed, method.reps))
    return Result(
        "measure",
        [{**measurement_row(item), "level": name} for item, name in level_names.items()],
        lambda: measure_document(measurements, level_names, band_of, grouping.smooth),
        options={
            "score": scores or None,
            "baseline": names or None,
            **method_options(method, grouping, study),
            **options,
        },
        seed=method.seed,
        inputs=inputs,
        warnings=[*curves.warnings, *warnings, *cautions(measurements)],
        notes=[*curves.notes, *notes, *series_notes(shown)],
    )


def measurement_row(item: Measurement) -> dict[str, Any]:
    """The JSON keys of one measurement."""
    series, crossing = item.series, item.crossing
    point = series.x.searchsorted(crossing.samples or series.x[-1]).clip(max=series.x.size - 1)
    return {
        "algorithm": series.algorithm,
        "task": series.task,
        "score": crossing.score,
        "rule": item.method.rule,
        "status": crossing.status,
        "samples": crossing.samples,
        "low": crossing.low,
        "high": crossing.high,
        "budget": crossing.budget,
        "unit": crossing.unit,
        "runs": series.runs,
        "runs_at_crossing": series.runs_at[point] if series.runs == len(series.curves) else None,
        "tasks": series.tasks,
        "interval": item.interval,
        "never_share": item.never_share,
        "interpolated": crossing.interpolated,
        "samples_first": item.first,
        "samples_monotone": item.monotone,
        "window": item.method.window,
        "returns": series.returns,
        "reference": series.reference,
    }
