"""Each method of a figure against each other, over levels, and whether a claimed ratio holds."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Literal

import numpy as np

from rlgauge.analysis.averaging import make_series
from rlgauge.analysis.compare import Ratio, compare_series, rival_from
from rlgauge.analysis.measure import Method, peak
from rlgauge.analysis.review.figures import Figure, direction
from rlgauge.analysis.series import Series
from rlgauge.analysis.speedup import SpeedUp, is_long, speed_up_of
from rlgauge.figures.digitized import DigitizedPanel
from rlgauge.model.curves import Curve
from rlgauge.model.errors import InputError
from rlgauge.model.groups import grouped
from rlgauge.model.units import Unit
from rlgauge.stats.crossing import monotone_fit

Outcome = Literal["holds", "fails", "cannot tell"]

# Of the baseline's rise. Its very best is the last level.
SHARES = (0.25, 0.5, 0.75, 0.9)
# Beyond so many pairs in a figure, only the paper's own method, or the best, meets the others.
_MOST_PAIRS = 100
# A ratio nearer to 1 than this puts neither side ahead.
_LEAD = 1.1


@dataclass(frozen=True)
class Level:
    """How many times fewer samples one method needs than the other to reach a score."""

    score: float
    ratio: Ratio


@dataclass(frozen=True, eq=False)
class Contest:
    """Two methods in one panel."""

    figure: Figure
    panel: DigitizedPanel
    task: str
    speed_up: SpeedUp
    levels: tuple[Level, ...]
    is_own: bool

    @property
    def counts_time(self) -> bool:
        """Whether x is time, of which a claim about samples says nothing."""
        return self.panel.unit == Unit.TIME

    @property
    def final(self) -> Ratio:
        """The ratio at the baseline's best score, which is what papers mean by a speed-up."""
        return self.levels[-1].ratio

    @property
    def reversals(self) -> list[tuple[float, float]]:
        """The pairs of neighbouring scores between which the other method goes ahead."""
        levels = sorted(self.levels, key=lambda level: level.score)
        leads = [(level.score, lead) for level in levels if (lead := _lead(level.ratio))]
        return [(one, other) for (one, a), (other, b) in pairwise(leads) if a != b]


def _lead(ratio: Ratio) -> int:
    least, most = ratio.value or ratio.bound_low, ratio.value or ratio.bound_high
    return 1 if least and least > _LEAD else -1 if most and most < 1 / _LEAD else 0


def judged(ratio: Ratio, claim: float) -> tuple[Outcome, bool]:
    """Whether the estimate reaches the claimed ratio, and whether its whole interval agrees."""
    least, most = ratio.value or ratio.bound_low, ratio.value or ratio.bound_high
    if least and least >= claim:
        return "holds", (ratio.low or 0) >= claim
    if most and most < claim:
        return "fails", ratio.high is not None and ratio.high < claim
    return "cannot tell", False


def _filled(curve: Curve) -> Curve:
    """With points along the first stretch, which a plotting library stores as one if straight."""
    if curve.x[0] > 0 or curve.x[1] < 0.02 * curve.x[-1]:
        return curve
    x = np.union1d(curve.x, np.arange(0, 0.99 * curve.x[1], 0.01 * curve.x[-1]))
    low, high = (np.interp(x, curve.x, edge) for edge in curve.band or (curve.score,) * 2)
    score = np.interp(x, curve.x, curve.score)
    return replace(curve, x=x, score=score, band=curve.band and (low, high), bridged=None)


def series_of(panel: DigitizedPanel, task: str) -> dict[str, Series]:
    """Each method of a panel that is long enough to compare."""
    curves = [replace(_filled(curve), task=task) for curve in panel.curves("")]
    lower = direction(panel) == "lower"
    made = {
        name: make_series(runs, lower_is_better=lower)
        for name, runs in grouped(curves, lambda curve: curve.algorithm).items()
    }
    return {name: series for name, series in made.items() if is_long(series)}


def _rise(series: Series) -> tuple[float, float]:
    """Where a curve starts and its steady peak, signed so that more is better."""
    start = float(monotone_fit(series.sign * series.score)[0][0])
    return start, series.sign * peak(series, Method())


def _levels(ours: Series, theirs: Series) -> tuple[Level, ...]:
    start, top = _rise(theirs)
    scores = [ours.sign * float(f"{start + share * (top - start):.4g}") for share in SHARES]
    rival, first = rival_from(theirs), Method(rule="first")
    found = compare_series(ours, rival, scores, Method()) if top > start else []
    # Papers count up to the first touch of the baseline's peak, so a claim is given those terms.
    found += compare_series(ours, rival, [peak(theirs, first)], first)
    return tuple(Level(item.theirs.score, item.ratio) for item in found)


def contests_in(
    figure: Figure, own: Collection[str], against: Collection[str]
) -> Iterator[Contest]:
    """The paper's own method over each other; among the others, the higher over the lower."""
    panels = {panel: series_of(panel, figure.task_of(panel)) for panel in figure.scored}
    is_crowded = sum(len(own) * (len(own) - 1) / 2 for own in panels.values()) > _MOST_PAIRS
    for panel, methods in panels.items():
        order = sorted(methods, key=lambda name: (name not in own, -_rise(methods[name])[1]))
        pairs: Sequence[tuple[str, str]] = list(combinations(order, 2))
        for name, other in pairs:
            if is_crowded and name != order[0] and name not in own:
                continue
            ours, theirs = methods[name], methods[other]
            try:
                speed_up = speed_up_of([(ours, theirs)])
            except InputError:  # the two share no stretch of x
                continue
            is_own = name in own and (other in against if against else other not in own)
            yield Contest(figure, panel, ours.task, speed_up, _levels(ours, theirs), is_own)
