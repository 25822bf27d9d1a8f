"""Dated results on one task at one score: what a trend is fitted to."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from rlgauge.model.crossing import Crossing, Status
from rlgauge.model.curves import Floats, Returns
from rlgauge.model.protocol import Comparable, Protocol

DAYS_PER_MONTH = 30.4375
EXPORT_VERSION = 1  # of the record as a table
NO_READING = "no-reading"  # in a table, the status of a result known by its date alone
_FEWEST_SAMPLES = 1.0  # the lower limit of a bound that states none

Quantity = Literal["samples", "score"]
Source = tuple[str, datetime.date]


def to_months(date: datetime.date) -> float:
    """A date on the axis of every fit."""
    return date.toordinal() / DAYS_PER_MONTH


@dataclass(frozen=True, kw_only=True)
class Point:
    """One result in a history.

    Attributes:
        value: The samples that it needed, or its score. With None it sets no record.
        status: None if only its date is known.
        limits: Where its samples must lie, if no more than that is known.
        budget: The samples that it ran for.
        games: How many games stand behind it, if it is an aggregate.
        comparable: Whether it follows the benchmark's reference protocol, if that is known.
        modified: Its environment is not the standard one.
        rerun: It was run by others than the algorithm's authors.
        added: It comes from a study file of the user's.
    """

    name: str
    date: datetime.date
    value: float | None
    status: Status | None
    limits: tuple[float, float] | None = None
    budget: float | None = None
    games: int | None = None
    publication: str = ""
    url: str | None = None
    protocol: Protocol = field(default_factory=Protocol)
    returns: Returns = "unknown"
    date_verified: bool = True
    value_verified: bool = True
    comparable: Comparable | None = None
    modified: bool = False
    rerun: bool = False
    added: bool = False

    @property
    def source(self) -> Source:
        """What the results of one publication have in common."""
        return self.publication or self.name, self.date


def limits_of(crossing: Crossing) -> tuple[float, float] | None:
    """The range that a crossing known only as a bound allows."""
    if crossing.status not in (Status.UPPER_BOUND, Status.CANNOT_TELL):
        return None
    most = crossing.samples or crossing.high or np.inf
    return min(crossing.low or _FEWEST_SAMPLES, most), most


@dataclass(frozen=True, kw_only=True, eq=False)
class History:
    """The results that one trend is fitted to.

    Attributes:
        level: The baseline that `score` comes from, if any.
        higher: It is one of the benchmark's higher levels, which are reported apart.
        standard: False for a table's history that is fitted only when it is asked for.
        quantity: Whether values are samples, which fall, or scores at a fixed budget, which rise.
        results: In any order, and perhaps later than `until`.
        only_comparable: Results under other protocols than the reference were left out.
        since: The first day that counts, if earlier results are left out.
        until: The last day that counts, and the end of the `continuous` fit.
    """

    benchmark: str | None = None
    task: str | None = None
    score: float | None = None
    level: str | None = None
    higher: bool = False
    standard: bool = True
    quantity: Quantity = "samples"
    unit: str = "frames"
    results: tuple[Point, ...]
    only_comparable: bool = False
    since: datetime.date | None = None
    until: datetime.date

    @property
    def key(self) -> tuple[str, str, str]:
        """The benchmark, task and level, spelled as the tables of Dorner (2021) spell them."""
        score = "" if self.score is None else f"{self.score:g}"
        return self.benchmark or "", self.task or "", self.level or score

    @property
    def label(self) -> str:
        """`walker-walk 400`, `median, DQN level`; empty for a table that names neither."""
        _, task, level = self.key
        return f"{task}, {level} level" if self.level else f"{task} {level}".strip()

    def cost(self, value: float | None) -> float:
        """A value on the scale of the fits: log2, lower is better, infinite for None."""
        if value is None:
            return np.inf
        return float(np.log2(value)) * (1 if self.quantity == "samples" else -1)

    def value_at(self, costs: Floats) -> Floats:
        """The inverse of `cost`."""
        with np.errstate(over="ignore"):
            return np.exp2(costs if self.quantity == "samples" else -costs)

    def cost_limits(self, point: Point) -> tuple[float, float]:
        """Between which costs a result surely lies. An infinite side is open."""
        if point.limits:
            least, most = point.limits
            return self.cost(least) if least > _FEWEST_SAMPLES else -np.inf, self.cost(most)
        if point.value is not None:
            return self.cost(point.value), self.cost(point.value)
        return self.cost(point.budget) if point.budget else -np.inf, np.inf

    @cached_property
    def in_period(self) -> tuple[Point, ...]:
        """The results from `since` to `until`, by date, and on one date the best first."""
        first = self.since or datetime.date.min
        return tuple(
            sorted(
                (point for point in self.results if first <= point.date <= self.until),
                key=lambda p: (p.date, self.cost(p.value), not p.limits, not p.status),
            )
        )

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """The results that count, by date: the best of each publication.

        A library's table of nine baselines must not weigh as nine papers.
        """
        best: dict[Source, Point] = {}
        for point in self.in_period:
            best.setdefault(point.source, point)
        return tuple(best.values())

    def keeping(self, is_kept: Callable[[Point], object]) -> Self:
        """The same history with only some of its results."""
        return replace(self, results=tuple(filter(is_kept, self.results)))

    @cached_property
    def months(self) -> Floats:
        """The date of each point."""
        return np.array([to_months(point.date) for point in self.points])

    @cached_property
    def costs(self) -> Floats:
        """The cost of each point."""
        return np.array([self.cost(point.value) for point in self.points])

    @property
    def end(self) -> float:
        """`until`, in months."""
        return to_months(self.until)

    @property
    def dates(self) -> int:
        """How many dates have a state of the art. A trend needs two."""
        first = min(self.months[np.isfinite(self.costs)], default=np.inf)
        return len(set(self.months[self.months >= first]))
