"""`rlgauge.trend`."""

import datetime
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rlgauge.analysis.trend.cautions import cautions_by_benchmark, unused_studies
from rlgauge.analysis.trend.fits import Trend, fit_trend
from rlgauge.analysis.trend.options import TrendOptions, WhatIf
from rlgauge.analysis.trend.paper import load_paper
from rlgauge.analysis.trend.sensitivity import Variant, apply_changes, variants
from rlgauge.api.question import Number, Numbers
from rlgauge.api.record import Studies, open_record
from rlgauge.api.result import Result
from rlgauge.api.trend.sources import from_record, from_table
from rlgauge.model.arguments import parse_sampling
from rlgauge.model.diagnostics import Diagnostic, note
from rlgauge.model.errors import InputError
from rlgauge.model.history import History
from rlgauge.model.options import declared_in, option, parse_group
from rlgauge.model.text import counted, listing
from rlgauge.stats.frontier import FITS, Fit
from rlgauge.views.trend.document import trend_document

Names = str | Sequence[str] | None
Date = str | datetime.date


def trend(
    table: Any = None,
    *,
    benchmark: str | None = None,
    task: Names = None,
    score: Numbers | None = None,
    baseline: str | None = None,
    fit: str | None = None,
    until: Date | None = None,
    edition: str | int | None = None,
    study: Studies = None,
    exclude: Names = None,
    redate: Mapping[str, Date] | Names = None,
    add_samples: Mapping[str, Number] | Names = None,
    sensitivity: bool = False,
    decimal: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    reps: int | str = 2000,
) -> Result[dict[str, Any]]:
    """How many months the samples needed to reach a score take to halve.

    Args:
        table: A path or frame with the columns algorithm, date and samples (empty: did not reach
            the score). By default the published record.
        benchmark: Selects from the record or the table, and names what a table does not.
        task: Likewise; one or several.
        score: Likewise; one or several. By default the benchmark's standard levels.
        baseline: Take the level from the peak of a published curve, such as DQN.
        fit: `all-sota`, `jumps` or `continuous`. By default all three.
        until: Leave out later results, and end the `continuous` fit on this date.
        edition: The selection from the record: `current`, or `2020` for that of Dorner (2021).
        study: Study files whose results are added.
        exclude: Results to leave out.
        redate: Results to move to another date: `{"TRPO": "2016-06"}` or `"TRPO=2016-06"`.
        add_samples: Results that used more samples than shown: `{"SLAC v1": "10k"}`.
        sensitivity: Also leave out each publication, shift each record and swap in other readings.
        decimal: `point` or `comma`, if the table leaves it open.
        sheet: The sheet of a workbook that has several.
        seed: Seed of every random draw.
        reps: Replicates behind each interval and test.

    Returns:
        One result for each task, score and fit. After a study file or a change,
        `doubling_months_before` is the doubling time without them.
    """
    options = {k: v for k, v in locals().items() if v is not False and k != "seed"}
    seed, draws = parse_sampling(seed, reps)
    choice = parse_group(TrendOptions, {key: options.get(key) for key in declared_in(TrendOptions)})
    what_if = parse_group(WhatIf, {key: options.get(key) for key in declared_in(WhatIf)})
    fits = (choice.fit,) if choice.fit else FITS
    if table is None:
        if decimal or sheet:
            cause = f"{option('decimal')} and {option('sheet')} are for a table"
            raise InputError(cause, "Give the table's path.")
        found = from_record(open_record(study), choice)
    elif edition is not None or baseline is not None:
        cause = (
            f"{option('edition')} and {option('baseline')} choose from the record, not from a table"
        )
        raise InputError(cause, f"Leave them out, or add your results with {option('study')}.")
    else:
        found = from_table(table, decimal, sheet, choice, open_record(study) if study else None)

    histories = apply_changes(found.histories, what_if, found.entries, open_ended=found.open_ended)
    trends = [fit_trend(history, draws, seed) for history in histories]
    if not any(item.lines for item in trends):
        raise _too_thin(histories[0], found.where)
    before = [
        fit_trend(h, draws, seed)
        for h in found.without_studies
        if study or exclude or redate or add_samples
    ]
    tried = [variants(item, found.entries) for item in trends if sensitivity]
    beside_paper = found.edition == load_paper().edition
    return Result(
        "trend",
        trend_rows(trends, fits, before, beside_paper=beside_paper),
        lambda: trend_document(trends, fits, before, tried, beside_paper=beside_paper),
        options={**options, "reps": draws},
        seed=seed,
        inputs=found.inputs,
        diagnostics=[
            *found.diagnostics,
            *unused_studies(found.entries, histories),
            *cautions_by_benchmark(trends, fits[0]),
            *_notes(histories, fits),
        ],
        extra={"sensitivity": _variant_rows(trends, tried, fits)} if sensitivity else None,
    )


def place_keys(history: History) -> dict[str, object]:
    """The keys that say which trend a row is of."""
    return {key: getattr(history, key) for key in ("benchmark", "task", "score", "level")}


def trend_rows(
    trends: Sequence[Trend], fits: Sequence[Fit], before: Sequence[Trend], *, beside_paper: bool
) -> list[dict[str, object]]:
    """The JSON results: one for each trend and fit."""
    rows = []
    for index, item in enumerate(trends):
        history = item.history
        printed = load_paper().doubling.get(history.key) if beside_paper else None
        for fit in fits:
            line = item.lines.get(fit)
            low, high = line.interval if line else (None, None)
            bound_low, bound_high = (line and line.bounds) or (None, None)
            rows.append(
                {
                    **place_keys(history),
                    "fit": fit,
                    "doubling_months": item.months(fit),
                    "low": low,
                    "high": high,
                    "chance_p": line and line.chance_p,
                    "points": line.points if line else min(history.dates, len(history.points)),
                    "quantity": history.quantity,
                    "until": history.until,
                    "flat_share": line and line.flat_share,
                    "bound_low": bound_low,
                    "bound_high": bound_high,
                    "records": [point.name for point in item.records],
                    "unresolved": [point.name for point in item.unresolved],
                    "missing": [point.name for point in history.points if point.status is None],
                    "paper_months": printed and printed.months[fit],
                    "doubling_months_before": before[index].months(fit) if before else None,
                }
            )
    return rows


def _variant_rows(
    trends: Sequence[Trend], tried: Sequence[Sequence[Variant]], fits: Sequence[Fit]
) -> list[dict[str, object]]:
    return [
        place_keys(item.history)
        | {"kind": variant.kind, "algorithm": variant.name, "change": variant.change}
        | {"fit": fit, "doubling_months": variant.months[fit]}
        for item, found in zip(trends, tried, strict=True)
        for variant in found
        for fit in fits
    ]


def _too_thin(history: History, where: str) -> InputError:
    what = f"{history.label} has" if history.label else "it has"
    if not history.points:
        cause = (
            f"{what} no result up to {history.until}" if history.results else f"{what} no result"
        )
    elif not any(map(math.isfinite, history.costs)):
        cause = f"{what} no result that reaches the score"
    else:
        cause = f"{what} only one, counting from the first result that reaches the score"
    later = (
        f" or a later {option('until')}"
        if any(p.date > history.until for p in history.results)
        else ""
    )
    return InputError(
        f"a trend needs at least two dates, and {cause}", f"Give more results{later}.", where
    )


def _notes(histories: Sequence[History], fits: Sequence[Fit]) -> Iterator[Diagnostic]:
    ends = " or ".join(map(str, sorted({history.until for history in histories})))
    if "continuous" in fits:
        yield note("fit-end", f"The continuous fit ends on {ends}; {option('until')} moves that.")
    if late := {p.name: None for h in histories for p in h.results if p.date > h.until}:
        count = counted(len(late), "result")
        yield note("left-out", f"Left out as later than {ends}: {count}, {listing(late)}.")
    if any(sum(p.date <= h.until for p in h.results) > len(h.points) for h in histories):
        yield note("best-of-paper", "A publication with several results counts once, at its best.")
