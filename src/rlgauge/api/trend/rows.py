"""The rows that `trend` and `progress` give as JSON."""

import datetime
from collections.abc import Sequence
from typing import TypedDict

from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.forecast import Forecast, Outlook
from rlgauge.analysis.trend.options import Method
from rlgauge.analysis.trend.pace import Pace
from rlgauge.analysis.trend.paper import load_paper
from rlgauge.model.history import History


class Place(TypedDict):
    """Which trend a row is of."""

    benchmark: str | None
    task: str | None
    score: float | None
    level: str | None


class Estimate(TypedDict):
    """A doubling time. The keys after `points` belong to `ranks`."""

    doubling_months: float | None
    low: float | None
    high: float | None
    chance_p: float | None
    points: int
    one_sided_p: float | None
    verdict: str | None
    reason: str | None
    change_p: float | None
    months_to_2020: float | None
    months_since_2020: float | None


class Standing(TypedDict):
    """The record, and the same without results from modified environments."""

    record: float | None
    record_date: datetime.date | None
    record_algorithm: str | None
    record_modified: bool
    unmodified_record: float | None
    unmodified_algorithm: str | None


class TrendRow(Place, Estimate, Standing):
    """One fit of one trend; docs/trend.md explains the keys."""

    fit: Method
    higher: bool
    quantity: str
    since: datetime.date | None
    until: datetime.date
    flat_share: float | None
    bound_low: float | None
    bound_high: float | None
    records: list[str]
    unresolved: list[str]
    missing: list[str]
    modified: list[str]
    paper_months: float | None
    doubling_months_before: float | None


class BenchmarkRow(Estimate):
    """The trend by ranks over a benchmark's task and score pairs."""

    benchmark: str | None
    higher: bool
    pairs: int


class ForecastRow(Place, Standing):
    """`low` is the least samples to expect; `held` is the back-test, over so many `origins`."""

    low: float | None
    months: int
    origin: datetime.date
    held: float | None
    origins: int
    reason: str | None


def place(history: History) -> Place:
    """The keys that say which trend a row is of."""
    return Place(
        benchmark=history.benchmark, task=history.task, score=history.score, level=history.level
    )


def _standing(trend: Trend) -> Standing:
    record, unmodified = trend.record, trend.unmodified_record
    return Standing(
        record=record.value if record else None,
        record_date=record.date if record else None,
        record_algorithm=record.name if record else None,
        record_modified=bool(record and record.modified),
        unmodified_record=unmodified.value if unmodified else None,
        unmodified_algorithm=unmodified.name if unmodified else None,
    )


def _by_ranks(pace: Pace) -> Estimate:
    low, high = pace.interval or (None, None)
    before, after = (p.doubling_months for p in pace.periods) if pace.periods else (None, None)
    return Estimate(
        doubling_months=pace.doubling_months,
        low=low or None,
        high=high,
        chance_p=pace.chance_p,
        points=len(pace.dates),
        one_sided_p=pace.one_sided_p,
        verdict=pace.verdict,
        reason=pace.reason,
        change_p=pace.change_p,
        months_to_2020=before,
        months_since_2020=after,
    )


def _estimate(trend: Trend, fit: Method) -> Estimate:
    if fit == "ranks":
        return _by_ranks(trend.pace)
    row = _by_ranks(Pace(dates=())) | {"verdict": None}
    if line := trend.lines.get(fit):
        row["low"], row["high"] = line.interval
        row["doubling_months"], row["chance_p"] = line.doubling_months, line.chance_p
    row["points"] = line.points if line else min(trend.history.dates, len(trend.history.points))
    return row


def trend_rows(
    trends: Sequence[Trend], fits: Sequence[Method], before: Sequence[Trend], *, beside_paper: bool
) -> list[TrendRow]:
    """One row for each trend and fit."""
    rows: list[TrendRow] = []
    for index, trend in enumerate(trends):
        history = trend.history
        printed = load_paper().doubling.get(history.key) if beside_paper else None
        for fit in fits:
            line = None if fit == "ranks" else trend.lines.get(fit)
            bound_low, bound_high = (line and line.bounds) or (None, None)
            rows.append(
                {
                    **place(history),
                    "fit": fit,
                    **_estimate(trend, fit),
                    "higher": history.higher,
                    "quantity": history.quantity,
                    "since": history.since,
                    "until": history.until,
                    "flat_share": line.flat_share if line else None,
                    "bound_low": bound_low,
                    "bound_high": bound_high,
                    **_standing(trend),
                    "records": [point.name for point in trend.records],
                    "unresolved": [point.name for point in trend.unresolved],
                    "missing": [point.name for point in history.points if point.status is None],
                    "modified": [point.name for point in history.points if point.modified],
                    "paper_months": printed.months[fit] if printed and fit != "ranks" else None,
                    "doubling_months_before": before[index].months(fit) if before else None,
                }
            )
    return rows


def benchmark_row(histories: Sequence[History], pace: Pace) -> BenchmarkRow:
    """The pace of several histories together."""
    first, pairs = histories[0], len(histories)
    return {"benchmark": first.benchmark, "higher": first.higher, "pairs": pairs, **_by_ranks(pace)}


def forecast_row(item: Forecast, ahead: Outlook) -> ForecastRow:
    """What to expect of one record."""
    return {
        **place(item.trend.history),
        **_standing(item.trend),
        "low": item.low,
        "months": ahead.months,
        "origin": ahead.origin,
        "held": ahead.held,
        "origins": ahead.origins,
        "reason": item.reason,
    }
