"""All that `trend` found, for its view."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlgauge.analysis.trend.fits import Trend
from rlgauge.analysis.trend.forecast import Forecast, Outlook
from rlgauge.analysis.trend.options import Method
from rlgauge.analysis.trend.pace import Pace
from rlgauge.analysis.trend.sensitivity import Variant
from rlgauge.model.history import History


@dataclass(frozen=True, kw_only=True)
class TrendAnswer:
    """The trends that were asked for.

    Attributes:
        before: The same trends without the user's additions and changes, if there are any.
        variants: What was tried on each trend.
        paces: Each benchmark's histories with their joint pace.
        beside_paper: They repeat those of Dorner (2021), whose figures are shown too.
    """

    trends: Sequence[Trend]
    fits: Sequence[Method]
    before: Sequence[Trend]
    variants: Sequence[Sequence[Variant]]
    paces: Sequence[tuple[Sequence[History], Pace]]
    outlook: Outlook | None
    forecasts: Sequence[Forecast]
    beside_paper: bool

    @property
    def headline(self) -> Method:
        """The fit that makes the sentences and the plot."""
        return "ranks" if "ranks" in self.fits else self.fits[0]
