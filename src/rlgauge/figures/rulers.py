"""Find rulers: rows and columns of numbers that stand along an axis."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rlgauge.figures.calibrate import Tick
from rlgauge.figures.labels import tick_value
from rlgauge.figures.page import Box, Text, X, Y, around
from rlgauge.figures.scale import best_line
from rlgauge.figures.scene import Scene
from rlgauge.model.curves import Floats

# In text heights: the longest tick label, how far labels stand from their axis, the shortest axis.
_LONGEST_LABEL = 10
REACH = 3.5
SHORTEST_AXIS = 4


@dataclass(eq=False)
class Ruler:
    """The tick labels of one axis, and how far the axis runs.

    Attributes:
        edge: Where the plot begins, across the axis.
        ruled: A line or an edge runs along the labels, and gave the extent.
    """

    axis: int
    ticks: list[Tick]
    start: float
    end: float
    edge: float
    ruled: bool

    @property
    def box(self) -> Box:
        return around(tick.text.box for tick in self.ticks)

    @property
    def size(self) -> float:
        return float(np.median([tick.text.size for tick in self.ticks]))


def in_black(texts: Sequence[Text]) -> list[Text]:
    """Without coloured ink, which is more often a piece of a curve than a number."""
    return [text for text in texts if text.exact or max(text.colour) - min(text.colour) < 90]


def find_ticks(texts: Sequence[Text]) -> list[Tick]:
    """The texts that read as numbers."""
    short = (text for text in texts if text.length < _LONGEST_LABEL * text.size)
    values = ((text, tick_value(text.string, text.exact)) for text in short)
    ticks = [
        Tick(text, value) for text, value in values if value is not None and text.confidence > 0.3
    ]
    powers = [tick.text for tick in ticks if "^" in tick.text.string]

    def with_exponent(tick: Tick) -> Tick:
        """In line with powers of ten and as tall as they are, 105 is one of them."""
        text = tick.text
        flat = not text.exact and re.fullmatch(r"10\d", text.string)
        if flat and any(
            abs(power.box.height / text.box.height - 1) < 0.12
            and any(aligned(power, text, axis) for axis in (X, Y))
            for power in powers
        ):
            return Tick(text, 10.0 ** int(text.string[2]))
        return tick

    return list(map(with_exponent, ticks))


def aligned(one: Text, other: Text, axis: int) -> bool:
    a, b, size = one.box, other.box, max(one.size, other.size)
    if min(one.size, other.size) < 0.68 * size or a.gap(b, axis) < -(not one.level) * size * 3:
        return False
    if axis == X:
        off = min(abs(a.top - b.top), abs(a.bottom - b.bottom) if one.level else size)
        return off < (0.35 if one.level and other.level else 0.7) * size
    sides = (a.right - b.right, a.left - b.left, a.middle(X) - b.middle(X))
    return one.angle == other.angle and min(map(abs, sides)) < 0.45 * size


def runs_one_way(ticks: Sequence[Tick], axis: int) -> Iterator[list[Tick]]:
    """Aligned labels whose values run one way."""
    left = sorted(ticks, key=lambda tick: tick.text.box.middle(axis), reverse=axis == Y)
    while left:
        line = [left[0]]
        rest: list[Tick] = []
        for tick in left[1:]:
            (line if aligned(line[-1].text, tick.text, axis) else rest).append(tick)
        left = rest
        # Falling too: a column of negative numbers may have lost its signs.
        for sign in (1, -1) if axis == Y else (1,):
            run = line[:1]
            for tick in line[1:]:
                if sign * (tick.value - run[-1].value) <= 0:
                    yield run
                    run = []
                run.append(tick)
            yield run


def _beyond(rules: Floats, labels: Box, axis: int) -> Floats:
    """How far each rule lies from the labels, towards the plot."""
    return np.asarray(labels.top - rules[:, 0] if axis == X else rules[:, 0] - labels.right)


def _rulers_of(scene: Scene, run: list[Tick], axis: int) -> Iterator[Ruler]:
    """The axis or axes that a run of labels stands along."""
    labels = around(tick.text.box for tick in run)
    size = float(np.median([tick.text.size for tick in run]))
    at = np.array([tick.text.box.middle(axis) for tick in run])
    values = np.array([tick.value for tick in run])
    rules = scene.rules(axis)
    away = _beyond(rules, labels, axis)
    give = size * (0.8 if run[0].text.level else 2.5)
    covers = (at >= rules[:, 1:2] - give) & (at <= rules[:, 2:3] + give)
    usable = (away > -0.2 * size) & (rules[:, 2] - rules[:, 1] > SHORTEST_AXIS * size)
    near = usable & (away < REACH * size)
    free = np.ones(len(run), bool)
    while near.any() and (counts := (covers & free).sum(axis=1) * near).max() >= 2:
        best = np.flatnonzero(counts == counts.max())
        index = best[away[best].argmin()]
        across, start, end = rules[index]
        own = covers[index] & free
        # Curves hide parts of a bitmap's edges; labels that go on at the same scale bridge that.
        fit = best_line(at[own], values[own])
        if fit and scene.is_bitmap and fit.holds(values):
            own |= free & (np.abs(fit.positions(values) - at) < 0.5 * size)
            step = float(np.abs(np.diff(at[own])).max())
            low, high = at[own].min(), at[own].max()
            alongside = usable & (away < max(high - low, 10 * size)) & covers[:, own].any(axis=1)
            alongside &= rules[:, 1] > min(low - 1.3 * step, start - size)
            alongside &= rules[:, 2] < max(high + 1.3 * step, end + size)
            # A grid line may seem to run on through the gap, into the next panel.
            for _, first, last in rules[near & (rules[:, 2] - rules[:, 1] > high - low)]:
                if first > end > high:
                    alongside &= rules[:, 2] < (end + first) / 2
                elif last < start < low:
                    alongside &= rules[:, 1] > (start + last) / 2
            if alongside.any():
                start, end = (
                    min(low, rules[alongside, 1].min()),
                    max(high, rules[alongside, 2].max()),
                )
        yield Ruler(axis, [run[i] for i in np.flatnonzero(own)], start, end, across, True)
        free &= ~own
    if not free.all():
        return
    # No spine: grid lines may end at the labels, or the labels alone may form a scale.
    cross = scene.rules(1 - axis)
    ends = labels.top - cross[:, 2] if axis == X else cross[:, 1] - labels.right
    touching = cross[(ends > -0.2 * size) & (ends < REACH * size), 0]
    gridded = sum(bool((np.abs(touching - place) < 0.6 * size).any()) for place in at)
    fit = best_line(at, values)
    scaled = len(run) >= 3 and fit is not None and fit.error < 0.35 * size
    if np.ptp(at) < SHORTEST_AXIS * size or not (scaled or gridded >= max(2, 0.7 * len(run))):
        return
    step = float(np.abs(np.diff(at)).max())
    start, end = at.min() - 0.6 * step, at.max() + 0.6 * step
    inner = usable & covers.all(axis=1) & (away < np.ptp(at))
    inner &= (rules[:, 1] > at.min() - 1.5 * step) & (rules[:, 2] < at.max() + 1.5 * step)
    if inner.any():
        start, end = rules[inner, 1].min(), rules[inner, 2].max()
    edge = labels.top - 0.4 * size if axis == X else labels.right + 0.4 * size
    yield Ruler(axis, run, start, end, edge, False)


def _lies_along(part: Ruler, whole: Ruler) -> bool:
    """Whether one ruler is only some of the labels of another's axis."""
    shared = min(part.end, whole.end) - max(part.start, whole.start)
    in_line = aligned(part.ticks[0].text, whole.ticks[0].text, whole.axis)
    return part is not whole and in_line and shared > 0.5 * (part.end - part.start)


def find_rulers(scene: Scene, ticks: Sequence[Tick], axis: int) -> list[Ruler]:
    runs = [run for run in runs_one_way(ticks, axis) if len(run) >= 2]
    found = [ruler for run in runs for ruler in _rulers_of(scene, run, axis)]
    kept: list[Ruler] = []
    for ruler in sorted(found, key=lambda r: (not r.ruled, -len(r.ticks))):
        if not any(tick in other.ticks for other in kept for tick in ruler.ticks):
            kept.append(ruler)
    # Every label along the axis counts, also one that breaks the order, but for a neighbour's.
    for ruler in kept[:]:
        inner = [other for other in kept if _lies_along(other, ruler)] if ruler in kept else []
        kept = [other for other in kept if other not in inner]
        taken, give = {tick for other in kept for tick in other.ticks}, 0.8 * ruler.size
        ruler.ticks += [
            tick
            for tick in ticks
            if tick not in taken
            and ruler.start - give <= tick.text.box.middle(axis) <= ruler.end + give
            and all(aligned(own.text, tick.text, axis) for own in ruler.ticks)
        ]
    return kept
