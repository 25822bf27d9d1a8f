"""Find the markers and error bars on a line, whose ink would bend it."""

import cv2
import numpy as np
from scipy import ndimage

from rlgauge.figures.bitmap.canvas import Scores, runs_of
from rlgauge.figures.page import Box, Mask, X, Y
from rlgauge.model.curves import Floats


def _is_even(places: Floats) -> bool:
    gaps = np.diff(places)
    return len(gaps) > 1 and bool(np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.1) > 0.65)


def error_bars(top: Floats, bottom: Floats, centre: Floats, width: float) -> Mask:
    """The columns of upright strokes, if many cross the line, as no dip does."""
    heights, bars, crossing = bottom - top, np.zeros(len(top), bool), 0
    # A steep stretch is tall too, but so are its neighbours.
    usual = ndimage.median_filter(heights, 2 * round(2 * width) + 9, mode="mirror")
    runs = runs_of(ndimage.binary_dilation(heights > 1.5 * usual + width + 1))
    for start, end in (run for run in runs if run[1] - run[0] < 2 * width + 5):
        beside = centre[[at for at in (start - 2, end + 1) if 0 <= at < len(top)] or [start]]
        bars[start:end] = True
        reach = beside.min() - top[start:end].min(), bottom[start:end].max() - beside.max()
        crossing += min(reach) > width + 1
    even = _is_even(np.array([(start + end) / 2 for start, end in runs_of(bars)]))
    return bars & (crossing >= (max(2, 0.3 * len(runs)) if even else max(3, 0.6 * len(runs))))


def markers(score: Scores, x: Floats, y: Floats, width: float) -> list[Box]:
    """Evenly spaced blots of one size on a line, be they filled or hollow, from left to right."""
    largest = 0.08 * max(score.shape)
    first = max(round(y.min() - largest), 0)
    ink = (score[first : round(y.max() + largest)] > 0.3).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - ink, connectivity=4)
    filled = ink | (stats[:, 2:4].max(axis=1) < largest)[labels]
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(1.5 * width + 2) | 1,) * 2)
    stats = cv2.connectedComponentsWithStats(cv2.morphologyEx(filled, cv2.MORPH_OPEN, disc))[2]
    left, top, wide, tall = (stats[1:, :4] + np.array([0, first, 0, 0])).T
    on_line = np.abs(np.interp(left + wide / 2, x, y, np.inf, np.inf) - top - tall / 2) < tall
    on_line &= (wide < largest) & (tall < 1.5 * wide) & (wide < 1.5 * tall)
    if on_line.sum() < 4:
        return []
    alike = on_line & (np.abs(tall / np.median(tall[on_line]) - 1) < 0.25)
    found = sorted(Box(*box) for box in np.c_[left, top, left + wide, top + tall][alike].tolist())
    even = _is_even(np.array([box.middle(X) for box in found]))
    return found if even and len(found) > max(3, 0.6 * on_line.sum()) else []


def unbent(x: Floats, y: Floats, bars: Mask, blots: list[Box], width: float) -> tuple[Mask, Floats]:
    """The columns of the line itself, and its heights across bars and through markers' centres."""
    bent, kept = bars.copy(), np.ones(len(x), bool)
    for box in blots:
        # Its neighbours too, which another line's markers may have cut into.
        step = np.median(np.diff([own.middle(X) for own in blots]))
        for away in (-step, 0, step):
            bent |= np.abs(x - box.middle(X) - away) < box.width / 2 + width
    # Beyond the outermost there may be only half a marker, or the cap of a bar.
    centres = [box.middle(X) for box in blots] + [x[a:b].mean() for a, b in runs_of(bars)]
    reach = max((0.03 * np.ptp(x), *(0.7 * box.width for box in blots)))
    if centres and min(centres) - x[0] < reach:
        kept &= x > min(centres) - 0.6
    if centres and x[-1] - max(centres) < reach:
        kept &= x < max(centres) + 0.6
    known = [*zip(x[kept & ~bent], y[kept & ~bent], strict=True)]
    known += [(box.middle(X), box.middle(Y)) for box in blots]
    return kept, np.interp(x, *np.array(sorted(known)).T) if known else y
