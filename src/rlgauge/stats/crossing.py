"""The rules for where a curve reaches a score.

Each function takes `x` of shape (points,), all above 0, and `curves` of shape (curves, points).
A curve that never gets there gives infinity, and one that is already there at its first point
gives that point's x.
"""

import bisect
from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from rlgauge.stats.arrays import Floats, Ints

Rule = Literal["steady", "first", "sustained", "monotone"]
RULES: tuple[Rule, ...] = get_args(Rule)
STEADY_FACTOR = 1.5
# The first episodes to end can all be lucky ones, for far longer than 1.5 times their own x.
_STEADY_SHARE_OF_RUN = 0.01

# The mean of runs that all sit exactly on a score can fall short of it by rounding alone.
_ROUNDING = 1e-11


def _at_or_above(curves: Floats, score: float) -> NDArray[np.bool_]:
    return curves >= score - _ROUNDING * max(abs(score), 1e-3)


def _between(x0: Floats, y0: Floats, x1: Floats, y1: Floats, score: float) -> Floats:
    """Where the line from a point at or above the score (1) to its neighbour (0) meets it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.nan_to_num((y1 - score) / (y1 - y0), nan=0, posinf=0, neginf=0)
    return np.asarray(x1 - np.clip(share, 0, 1) * (x1 - x0))


def first_crossing(x: Floats, curves: Floats, score: float) -> Floats:
    """The first x at which each curve is at or above the score, interpolated linearly."""
    above = _at_or_above(curves, score)
    rows, at = np.arange(len(curves)), above.argmax(axis=1)
    before = np.maximum(at - 1, 0)
    crossing = _between(x[before], curves[rows, before], x[at], curves[rows, at], score)
    return np.where(above[rows, at], crossing, np.inf)


def _lasting_crossing(x: Floats, curves: Floats, score: float, window: float | None) -> Floats:
    """The first x from which each curve stays at or above the score for `window`.

    With no window, it must be there at every evaluation up to one at `STEADY_FACTOR` times x.
    """
    steps = np.diff(_at_or_above(curves, score).astype(np.int8), axis=1, prepend=0, append=0)
    rows, first = np.nonzero(steps == 1)
    last = np.nonzero(steps == -1)[1] - 1
    before, after = np.maximum(first - 1, 0), np.minimum(last + 1, x.size - 1)
    rises = _between(x[before], curves[rows, before], x[first], curves[rows, first], score)
    if window is None:
        until = np.maximum(STEADY_FACTOR * rises, rises + _STEADY_SHARE_OF_RUN * x[-1])
        lasting = x[last] >= until * (1 - _ROUNDING)
    else:
        falls = _between(x[after], curves[rows, after], x[last], curves[rows, last], score)
        lasting = falls - rises >= window * (1 - _ROUNDING)
    crossing = np.full(len(curves), np.inf)
    np.minimum.at(crossing, rows[lasting], rises[lasting])
    return crossing


def monotone_fit(curve: Floats) -> tuple[Floats, Ints]:
    """The nearest non-decreasing curve by least squares, and where each flat stretch starts."""
    from scipy.optimize import isotonic_regression

    fit = isotonic_regression(curve)
    return fit.x, fit.blocks[:-1]


def crossings(
    x: Floats, curves: Floats, scores: Floats | list[float], rule: Rule, window: float = 0
) -> Floats:
    """Crossings by the named rule, of shape (scores, curves).

    `steady` is the earlier of two. The monotone fit removes the luck of noise, but would call a
    curve that learns and later collapses "not reached"; a crossing that lasts keeps that one.
    """
    if rule == "sustained":
        return np.array([_lasting_crossing(x, curves, score, window) for score in scores])
    fits = curves if rule == "first" else np.array([monotone_fit(curve)[0] for curve in curves])
    found = np.array([first_crossing(x, fits, score) for score in scores])
    if rule == "steady":
        np.minimum(found, [_lasting_crossing(x, curves, s, None) for s in scores], out=found)
    return found


def count_unreached(
    x: Floats, curves: Floats, scores: Iterable[float], rule: Rule, window: float
) -> Ints:
    """For each score, how many curves never reach it. It is far quicker than `crossings`."""
    if rule == "sustained":
        return np.asarray(np.isinf(crossings(x, curves, list(scores), rule, window)).sum(axis=1))
    # A monotone fit ends at the highest mean of a curve's last points.
    tails = curves if rule == "first" else curves[:, ::-1].cumsum(1) / np.arange(1, x.size + 1)
    tops, peaks = tails.max(axis=1), curves.max(axis=1)
    counts = []
    for score in scores:
        short = ~_at_or_above(tops, score)
        if rule == "steady" and (touching := short & _at_or_above(peaks, score)).any():
            short[touching] = np.isinf(_lasting_crossing(x, curves[touching], score, None))
        counts.append(short.sum())
    return np.array(counts)


def highest_score(x: Floats, curve: Floats, rule: Rule, window: float = 0) -> float:
    """The highest of a curve's values, or its fit's, that it reaches; its lowest if none."""
    levels = np.unique(curve if rule in ("first", "sustained") else [curve, monotone_fit(curve)[0]])
    beyond = bisect.bisect(
        levels, False, key=lambda level: count_unreached(x, curve[None], [level], rule, window)[0]
    )
    return float(levels[max(beyond - 1, 0)])
