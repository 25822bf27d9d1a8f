"""`compare`: how many times fewer samples one result needs than another."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Unpack

from rlgauge.analysis import compare as analysis
from rlgauge.analysis.cautions import cautions, series_notes
from rlgauge.analysis.compare import Comparison, Rival
from rlgauge.analysis.pairing import pair_series
from rlgauge.analysis.selection import select_series
from rlgauge.analysis.series import Series
from rlgauge.api.against import flags, is_name, is_path, read_other
from rlgauge.api.question import (
    Grouping,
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
from rlgauge.model.curves import Curve, Curves, merge_curves
from rlgauge.model.errors import InputError, UnitError, UnknownNameError, nearest
from rlgauge.model.protocol import Protocol
from rlgauge.model.text import listing
from rlgauge.model.units import Unit
from rlgauge.storage.files import PathLike
from rlgauge.views.compare import compare_document, sentence

if TYPE_CHECKING:
    from rlgauge.api.record import Studies


@dataclass
class _Pairs:
    """What is to be compared, and what was read and decided on the way."""

    curves: Curves
    pairs: list[tuple[Series, Rival]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare(
    source: Source,
    *,
    against: Source,
    score: Numbers | None = None,
    rule: str = "first",
    window: Number | None = None,
    smooth: int | None = None,
    aggregate: str | None = None,
    per_task: bool = False,
    reference: "Source | None" = None,
    against_algorithm: str | None = None,
    against_protocol: Protocol | PathLike | None = None,
    against_unit: str | None = None,
    against_action_repeat: int | str | None = None,
    against_page: int | str | None = None,
    study: "Studies" = None,
    seed: int = 0,
    reps: int | str = 2000,
    **options: Unpack[ReadOptions],
) -> Result[dict[str, Any]]:
    """Compare the samples that two results need, and check that they were measured alike.

    Args:
        source: Paths, a pandas or polars frame, labelled arrays, or `Curves`.
        against: An algorithm in `source`, another such source, or a published result's name.
        score: One level or several. By default the peak of the other result's curve.
        rule: "first", "sustained" or "monotone".
        window: Samples for which the sustained rule must hold; by default a tenth of the run.
        smooth: Points in a centred moving mean of each run.
        aggregate: Compare on the suite: "median", "mean" or "iqm".
        per_task: Compare on each Atari game alone.
        reference: A table to normalise with, bundled or your own; by default the other result's.
        against_algorithm: Names or selects the algorithm in the other source.
        against_protocol: The other source's protocol; `protocol` never applies to it.
        against_unit: What the other source's x counts, if not the same as `unit`.
        against_action_repeat: The other source's action repeat, if not the same.
        against_page: The page of the other source, if that is a PDF.
        study: Study files whose results can be named in `against`.
        seed: Seed of the resampling.
        reps: Replicates behind each interval.
        **options: As for `rlgauge.read`.

    Returns:
        One result for each pair, task and level. A ratio above 1 means fewer samples than the
        other; `sentence` says it for a paper.
    """
    typed = as_list(score)
    scores, method = parse_scores(typed), parse_method(rule, window, seed, reps)
    grouping = parse_grouping(aggregate, per_task, reference, smooth, options)
    theirs: ReadOptions = {
        "algorithm": against_algorithm,
        "protocol": against_protocol,
        "unit": against_unit,
        "action_repeat": against_action_repeat,
        "page": against_page,
    }
    stated = {f"against_{name}": value for name, value in theirs.items() if value is not None}
    if stated and is_name(against):
        cause = f"{flags(stated)} describes a file, but {against!r} is a name"
        raise InputError(cause, "Leave it out.")
    needs_curve, level_is_open = method.rule != "first", is_open_level(typed)
    found = _pairs(source, against, grouping, theirs, scores, level_is_open, needs_curve, study)
    comparisons = [
        item
        for series, rival in found.pairs
        for item in analysis.compare_series(series, rival, scores, method)
    ]
    require_percent(typed, [series for series, _ in found.pairs])
    measured = [m for item in comparisons for m in (item.ours, item.their_measurement) if m]
    if not scores:
        found.notes.append(
            "The score is the peak of the other curve, which owes something to noise and is"
            " reached only once; a --score below it makes a firmer claim."
        )
    band_of = cache(lambda series: series.band(method.seed, method.reps))
    return Result(
        "compare",
        map(_row, comparisons),
        lambda: compare_document(
            comparisons, cache(analysis.ratio_profile), band_of, grouping.smooth
        ),
        options={
            "against": against if isinstance(against, str | os.PathLike) else None,
            "score": scores or None,
            **stated,
            **method_options(method, grouping, study),
            **options,
        },
        seed=method.seed,
        inputs=found.curves.inputs,
        warnings=[
            *analysis.unknown_protocols(comparisons),
            *(text for item in comparisons for text in analysis.fairness_warnings(item)),
            *found.curves.warnings,
            *found.warnings,
            *cautions(measured, of_summaries=not any(item.varied for item in comparisons)),
        ],
        notes=[
            *found.curves.notes,
            *found.notes,
            *(text for item in comparisons for text in analysis.fairness_notes(item)),
            *series_notes(list(dict.fromkeys(item.series for item in measured))),
        ],
    )


def _pairs(
    source: Source,
    against: Source,
    grouping: Grouping,
    theirs: ReadOptions,
    scores: Sequence[float],
    level_is_open: bool,
    needs_curve: bool,
    study: "Studies",
) -> _Pairs:
    """Look for the other side in the input, then on the disk, then in the record."""
    ours = read_runs(source, grouping)
    if any(value is not None for value in theirs.values()) or not isinstance(against, str):
        return _against_source(ours, against, grouping, theirs, level_is_open)
    everyone = ours
    if not (_called(ours, against) or is_path(against)):
        everyone = _unselected(source, grouping) or ours
    others = _called(everyone, against)
    rest = [curve for curve in ours if curve.algorithm.casefold() != against.casefold()]
    if others and rest and len(everyone.algorithms) > 1:
        found = _paired(
            replace(ours, curves=rest), Curves(others), grouping, level_is_open, same_log=True
        )
        found.notes.append(f"{others[0].algorithm} is taken from the input, not from the record.")
        return found
    if not is_name(against):
        return _against_source(ours, against, grouping, theirs, level_is_open)
    try:
        return _against_record(ours, against, grouping, scores, needs_curve, study)
    except UnknownNameError as error:
        if others:
            cause = f"{against} cannot be compared with itself"
            raise InputError(cause, "Give another --algorithm or --against.") from error
        if len(everyone.algorithms) > 1 and nearest(against, everyone.algorithms):
            raise UnknownNameError("algorithm", against, everyone.algorithms) from error
        raise


def _called(curves: Curves, name: str) -> list[Curve]:
    return [curve for curve in curves if curve.algorithm.casefold() == name.casefold()]


def _unselected(source: Source, grouping: Grouping) -> Curves | None:
    """The whole input, if `--algorithm` may have selected the other side away."""
    is_stdin = isinstance(source, str | list) and source in ("-", ["-"], ["/dev/stdin"])
    if is_stdin or not grouping.options.get("algorithm"):
        return None
    return read_runs(source, replace(grouping, options={**grouping.options, "algorithm": None}))


def _against_source(
    ours: Curves, against: Source, grouping: Grouping, theirs: ReadOptions, level_is_open: bool
) -> _Pairs:
    options = grouping.options
    if any(curve.precision for curve in ours):
        options = {**options, "page": None}  # two papers do not share their pages
    side = read_other(
        lambda fitting: read_runs(against, replace(grouping, options=fitting)), options, theirs
    )
    others = side.found
    if len(ours.algorithms) == 1 and ours.algorithms == others.algorithms:
        name = f"{others.algorithms[0]} (other)"
        others = replace(others, curves=[replace(curve, algorithm=name) for curve in others])
    found = _paired(ours, others, grouping, level_is_open, same_log=False)
    found.warnings += side.warnings
    if side.carried:
        both = f"Both sides were read with {flags(side.carried)}"
        remedy = "if the other counts differently, give --against-unit and --against-action-repeat."
        our_x, their_x = (_x_fields(curves) for curves in (ours, others))
        if our_x == their_x:
            found.notes.append(f"{both}; {remedy}")
        else:
            found.warnings.append(f"{both}, though x is {our_x} here and {their_x} there; {remedy}")
    if options.get("warmup"):
        found.notes.append(f"--warmup was not added to {listing(others.algorithms)}.")
    return found


def _x_fields(curves: Curves) -> str:
    return listing(sorted({repr(curve.origin.x_field or "x") for curve in curves}))


def _paired(
    ours: Curves, others: Curves, grouping: Grouping, level_is_open: bool, *, same_log: bool
) -> _Pairs:
    both = merge_curves([ours, others])
    scope, notes = choose_scope(both, grouping, level_is_open=level_is_open)
    pairs, warnings = pair_series(ours, others, scope, same_log=same_log)
    return _Pairs(both, [(a, analysis.rival_from(b)) for a, b in pairs], warnings, notes)


def _against_record(
    ours: Curves,
    name: str,
    grouping: Grouping,
    scores: Sequence[float],
    needs_curve: bool,
    study: "Studies",
) -> _Pairs:
    from rlgauge.analysis import published
    from rlgauge.api.record import open_record

    record = open_record(study)
    entry = published.find_entry(record, name, ours)
    if counted := {curve.unit for curve in ours} - {Unit.FRAMES}:
        raise UnitError(
            f"{entry.name} counts frames, but the input counts {counted.pop().noun}",
            "If x counts simulator steps (on Gym MuJoCo, any step does), add --unit frames; else"
            " --unit agent-steps --action-repeat N.",
            ours.curves[0].origin.path or None,
        )
    scope, notes = scope_beside(entry, ours, grouping)
    found = _Pairs(replace(ours, inputs=ours.inputs + record.inputs), [], [*record.warnings], notes)
    selected, lacking = select_series(ours.curves, scope), []
    for series in selected:
        other = published.published_rival(entry, series.task, scores, needs_curve=needs_curve)
        if other is None:
            lacking.append(series.task)
            continue
        rival, reading = other
        found.pairs.append((series, rival))
        found.notes.append(f"{entry.name} is {entry.id} in the record, from {reading.label}.")
    if not found.pairs:
        raise published.nothing_on(entry, lacking)
    if lacking:
        tasks = listing(dict.fromkeys(lacking))
        found.warnings.append(f"Not compared, as the record has no {entry.name} on them: {tasks}.")
    if grouping.smooth:
        found.warnings.append(f"--smooth applies to the input only; {entry.name} is as published.")
    return found


def _row(item: Comparison) -> dict[str, Any]:
    ours, theirs, verdict = item.ours.crossing, item.theirs, item.verdict
    return {
        "algorithm": item.ours.series.algorithm,
        "against": item.rival.name,
        "task": item.ours.series.task,
        "score": ours.score,
        "ratio": item.ratio.value,
        "low": item.ratio.low,
        "high": item.ratio.high,
        "comparable": verdict.comparable,
        "differences": [difference.field for difference in verdict.differences],
        "unstated": verdict.unstated,
        "bound_low": item.ratio.bound_low,
        "bound_high": item.ratio.bound_high,
        "rule": item.ours.method.rule,
        "unit": ours.unit,
        "status": ours.status,
        "samples": ours.samples,
        "runs": item.ours.series.runs,
        "interval": item.ours.interval,
        "against_runs": item.rival.series and item.rival.series.runs,
        "against_interval": item.their_interval,
        "against_status": theirs.status,
        "against_samples": theirs.samples,
        "reference": item.ours.series.reference,
        "sentence": sentence(item),
    }
