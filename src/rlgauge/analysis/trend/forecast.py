"""What to expect of each record in the coming months, and how often that rule was right."""

import datetime
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.histories import (
    build_history,
    last_date,
    main_benchmarks,
    standard_targets,
)
from rlgauge.catalog.record import Edition
from rlgauge.model.groups import grouped
from rlgauge.model.history import History, to_months
from rlgauge.stats.frontier_forecast import FIRST_PAPER, Field, back_test, gain_limit


@dataclass(frozen=True)
class Outlook:
    """How far records may fall.

    Attributes:
        origin: The day from which `months` count.
        gain_limit: The factor that 90% of past records did not exceed; None with too short a past.
        held: In the back-test, the share of records that kept within the limit of their day.
        origins: How many year ends and benchmarks stand behind that share.
    """

    months: int
    origin: datetime.date
    gain_limit: float | None
    held: float | None
    origins: int

    @property
    def end(self) -> datetime.date:
        """The first day of the month in which the forecast ends."""
        year, month = divmod(self.origin.year * 12 + self.origin.month - 1 + self.months, 12)
        return datetime.date(year, month + 1, 1)


@dataclass(frozen=True)
class Forecast:
    """The least samples to expect of a trend's record, or the reason that there is no forecast."""

    trend: Trend
    low: float | None = None
    reason: str | None = None


def record_outlook(edition: Edition, months: int, origin: datetime.date) -> Outlook:
    """The limit that the main benchmarks gave on that day."""
    targets = [target for suite in main_benchmarks(edition) for target in standard_targets(suite)]
    return outlook([build_history(edition, target, origin) for target in targets], months, origin)


def table_outlook(histories: Sequence[History], edition: Edition, months: int) -> Outlook:
    """The larger of a table's own limit and the record's, as a dozen papers understate it."""
    own = outlook(histories, months, max(history.until for history in histories))
    published = record_outlook(edition, months, last_date(edition))
    limit = max(filter(None, (own.gain_limit, published.gain_limit)))
    return replace(published, origin=own.origin, gain_limit=limit)


def outlook(past: Sequence[History], months: int, origin: datetime.date) -> Outlook:
    """The limit that these histories give, with its back-test at each of their year ends."""
    in_samples = [history for history in past if history.quantity == "samples" and history.points]
    fields = [_field(own) for own in grouped(in_samples, lambda h: h.benchmark).values()]
    first = min((history.points[0].date for history in in_samples), default=origin)
    year_ends = [to_months(datetime.date(y, 12, 31)) for y in range(first.year, origin.year)]
    limit = gain_limit(fields, months, to_months(origin))
    held = back_test(fields, months, year_ends)
    share = statistics.fmean(held) if held else None
    return Outlook(months, origin, None if limit is None else 2**limit, share, len(held))


def _field(histories: Sequence[History]) -> Field:
    papers = {point.source for history in histories for point in history.points}
    columns = {source: i for i, source in enumerate(sorted(papers, key=lambda s: s[::-1]))}
    costs = np.full((len(histories), len(columns)), np.inf)
    for row, history in zip(costs, histories, strict=True):
        for point in (point for point in history.points if point.value):
            row[columns[point.source]] = history.cost(point.value)
    return Field(np.array([to_months(date) for _, date in columns]), costs)


def forecast(history: History, ahead: Outlook) -> Forecast:
    """The limit applied to one record, if that is like those from which the limit came."""
    trend = Trend(replace(history, since=None), {})  # a record stands whichever period is fitted
    if history.quantity != "samples":
        return Forecast(trend, reason="its record is a score at a fixed budget")
    if not (trend.record and trend.record.value) or np.isfinite(trend.history.costs).sum() < 2:
        return Forecast(trend, reason="fewer than two papers reach the score")
    if len(trend.history.points) < FIRST_PAPER:
        return Forecast(trend, reason=f"it has fewer than {FIRST_PAPER} papers")
    if ahead.gain_limit is None:
        return Forecast(
            trend, reason=f"it needs {ahead.months} months of results after the fifth paper"
        )
    return Forecast(trend, trend.record.value / ahead.gain_limit)
