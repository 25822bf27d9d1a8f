"""The figures that Dorner (2021) prints. They are only ever compared with, never fitted to."""

import datetime
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from rlgauge.analysis.trend.fits import Trend
from rlgauge.stats.frontier import FITS, Fit

Pair = tuple[str, str, str]
"""A benchmark, a task, and a level's name or score as text."""
AGREEMENT = 0.15


@dataclass(frozen=True)
class PaperRow:
    """One row of tables 3 to 5.

    Attributes:
        early_months: The continuous fit to the earlier of Atari's two end dates.
        omitted: The paper left out results that might have been records.
    """

    months: Mapping[Fit, float]
    early_months: float | None
    omitted: bool


@dataclass(frozen=True)
class Paper:
    """The study that the report repeats; `paper.toml` says where each figure stands in it."""

    citation: str
    url: str
    edition: str
    until: datetime.date
    early_end: datetime.date
    full_suite: str
    small_suite: str
    figures: Mapping[str, str]
    shown: tuple[Pair, ...]
    claims: Mapping[str, float]
    speed_factors: Mapping[str, float]
    mean_doubling_months: Mapping[str, float]
    doubling: Mapping[Pair, PaperRow]


@cache
def load_paper() -> Paper:
    """The bundled facts."""
    facts = tomllib.loads(files(__package__).joinpath("paper.toml").read_text(encoding="utf-8"))
    facts["shown"] = tuple((name, at["task"], at["level"]) for name, at in facts["shown"].items())
    facts["doubling"] = {
        (benchmark, task, level): PaperRow(
            dict(zip(FITS, row["months"], strict=True)), row.get("early"), row.get("omitted", False)
        )
        for benchmark, tasks in facts["doubling"].items()
        for task, levels in tasks.items()
        for level, row in levels.items()
    }
    return Paper(**facts)


@dataclass(frozen=True)
class Agreement:
    """One cell of tables 3 to 5 beside the record's."""

    trend: Trend
    fit: Fit
    paper_months: float

    @property
    def difference(self) -> float:
        """The record's doubling time less the paper's, as a share of the paper's."""
        return self.trend.months(self.fit) / self.paper_months - 1

    @property
    def agrees(self) -> bool:
        """Whether the two are as near as independent readings of figures can be."""
        return abs(self.difference) <= AGREEMENT

    @property
    def within_bounds(self) -> bool:
        """Whether results known only as bounds could give the paper's figure."""
        bounds = self.trend.lines[self.fit].bounds if self.trend.lines else None
        return bounds is not None and bounds[0] <= self.paper_months <= bounds[1]


def agreements(trend: Trend) -> list[Agreement]:
    """The three cells of a trend that the paper has."""
    printed = load_paper().doubling[trend.history.key]
    return [Agreement(trend, fit, printed.months[fit]) for fit in FITS]
