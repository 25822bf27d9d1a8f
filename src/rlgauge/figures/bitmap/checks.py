"""Hold each line that was traced against the ink of its panel."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rlgauge.figures.bitmap.canvas import Scores, runs_of
from rlgauge.figures.colours import colour_gap, is_tint
from rlgauge.figures.page import Mask, Pixels, Style, X, Y
from rlgauge.figures.scene import UNREAD_LINE, TracedLine
from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import Severity, serious, warning

# As shares of the panel's width: the longest stretch over blank paper, and the most ink of a
# line's colour that may lie beyond its ends.
_LONGEST_BLANK = 0.05
_MOST_BEYOND = 0.08
_NEAR_COLOUR = 60
_MOST_HIDDEN = 0.15
_MOST_BESIDE = 0.2
# The height of a plateau, as a share of the panel's.
_PLATEAU = 0.03
_LIVELY = 0.03


def _cover(trace: TracedLine, others: Sequence[TracedLine], ends: Floats) -> TracedLine | None:
    """The line that runs through these places of another, and so may hide it."""

    def gap(other: TracedLine) -> float:
        x = ends[:, X]
        y, steep = other.y_at(x, np.inf), np.abs(other.y_at(x + 1) - other.y_at(x - 1))
        reach = (trace.error + other.error + 1) * np.hypot(1, np.minimum(steep / 2, 4))
        return float((np.abs(y - ends[:, Y]) / reach).max())

    nearest = min((other for other in others if other is not trace), key=gap, default=None)
    return nearest if nearest and gap(nearest) < 1 else None


def _clearance(trace: TracedLine, others: Sequence[TracedLine], columns: int) -> float:
    """How far a line's end is from those that go on well beyond it."""
    x, y = trace.points[-1:].T
    later = (other for other in others if other.points[-1, X] > x[0] + 0.1 * columns)
    return min((float(abs(other.y_at(x) - y)[0]) for other in later), default=np.inf)


def _ends_on_top(trace: TracedLine, others: Sequence[TracedLine]) -> bool:
    """Whether a line visibly stops. One that goes under another thins out, or heads into it."""
    x, y = trace.points[[max(-round(6 * trace.error + 3), -len(trace.points)), -1]].T
    gaps = (np.abs(other.y_at(x) - y) for other in others if other.points[-1, X] > x[1] + 2)
    before, last = min(gaps, key=lambda gap: float(gap[1]), default=np.zeros(2))
    # Much thinner than the rest, it is only the edge of a line that lies under one of them.
    sliver = trace.error < 0.45 * max((other.error for other in others), default=0)
    return bool(trace.blunt and not sliver and before - last < trace.error + 1)


def drop_borrowed_ends(traces: Sequence[TracedLine], columns: int) -> None:
    """After a long gap, specks along a deeper line of the same hue are that line's fringe."""
    for trace in traces:
        gaps = [start for start, end in runs_of(trace.bridged) if end - start > 0.1 * columns]
        if not gaps or trace.styles[0].dash or trace.bridged[gaps[-1] :].mean() < 0.7:
            continue
        x, y = trace.points[gaps[-1] :][~trace.bridged[gaps[-1] :]].T
        for other in (o for o in traces if is_tint(trace.styles[0], o.styles[0], 0.9, 50)):
            seen = np.interp(x, other.points[:, X], other.bridged) < 0.5
            if np.mean(seen & (np.abs(other.y_at(x, np.inf) - y) < other.error + 1.5)) > 0.8:
                trace.points, trace.bridged = trace.points[: gaps[-1]], trace.bridged[: gaps[-1]]
                trace.blunt = not trace.bridged[-round(6 * trace.error + 2) :].any()
                break


def complete_lines(traces: Sequence[TracedLine], rows: int, columns: int) -> None:
    """A line that goes under another runs along it: through a gap, and to either end."""
    least = 0.02 * columns
    # A method that never learns is level, and hides those that fall back to it.
    covers = [t for t in traces if not t.flat or (len(t.points) > 2 and t.bridged.mean() < 0.2)]
    traces = [trace for trace in traces if not trace.flat]
    for trace in sorted(traces, key=lambda trace: trace.bridged.mean()):
        for start, end in runs_of(trace.bridged):
            ends = trace.points[[start - 1, end]]
            if end - start > least and (cover := _cover(trace, covers, ends)):
                trace.points[start:end, Y] = cover.y_at(trace.points[start:end, X])
    first = min((trace.points[0, X] for trace in traces), default=0.0)
    late = [trace for trace in traces if trace.points[0, X] > first + 0.1 * columns]
    # Where a line visibly begins late, others that begin there too were not hidden before.
    begun = [t.points[0, X] for t in late if not _cover(t, covers, t.points[:1])]
    for trace in sorted(traces, key=lambda trace: trace.points[0, X]):
        if any(abs(trace.points[0, X] - x) < 0.1 * columns for x in begun):
            continue
        earlier = [other for other in traces if other.points[0, X] < trace.points[0, X] - 2]
        # It must come out slowly: one that merely begins across another was never under it.
        if cover := _cover(trace, earlier, trace.points[[0, min(3, len(trace.points) - 1)]]):
            before = cover.points[cover.points[:, X] < trace.points[0, X] - 0.5]
            trace.points = np.vstack([before, trace.points])
            trace.bridged = np.r_[np.ones(len(before), bool), trace.bridged]
            if len(before) > 0.25 * columns:
                said = (
                    "comes out from under another line, and was taken to follow it from the start"
                )
                trace.doubts.append(warning("figure-hidden", said))
    # Where a line visibly stops early, the runs differ in length, and a hidden end may be one.
    last = max((trace.points[-1, X] for trace in traces), default=0.0)
    early = (trace for trace in traces if trace.points[-1, X] < last - 0.1 * columns)
    if any(_ends_on_top(t, covers) or _clearance(t, covers, columns) > 2 * least for t in early):
        return
    for trace in sorted(traces, key=lambda trace: -trace.points[-1, X]):
        end = trace.points[-1, X]
        later = [other for other in covers if other.points[-1, X] > end + least]
        if not _ends_on_top(trace, covers) and (cover := _cover(trace, later, trace.points[-1:])):
            after = cover.points[cover.points[:, X] > end + 0.5]
            trace.points = np.vstack([trace.points, after])
            trace.bridged = np.r_[trace.bridged, np.ones(len(after), bool)]
            if len(after) > 0.1 * columns:
                said = "goes under another line, and was taken to follow it to the end"
                # On a plateau the guess reaches no score that the line was not seen at.
                moves = np.ptp(np.percentile(after[:, Y], [2, 98])) > _PLATEAU * rows
                trace.doubts.append((serious if moves else warning)("figure-hidden", said))


def _along(trace: TracedLine, shape: tuple[int, ...]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the pixels under a line, one for each pixel of its length."""
    length = np.r_[0, np.cumsum(np.hypot(*np.diff(trace.points, axis=0).T))]
    steps = np.arange(0, length[-1])
    x, y = (np.interp(steps, length, trace.points[:, axis]).astype(int) for axis in (X, Y))
    return y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)


def _longest_blank(trace: TracedLine, inked: Mask) -> int:
    rows, columns = _along(trace, inked.shape)
    edge = 2 * trace.error + 3
    blank = ~inked[rows, columns] & (rows > edge) & (rows < len(inked) - edge)
    return max((end - start for start, end in runs_of(blank, join=2)), default=0)


def _ink_beyond(trace: TracedLine, left_over: Scores, known: Mask) -> int:
    """The columns outside a line's ends in which a stretch of its colour belongs to no line."""
    ink = ((left_over > 0.55) & ~known).view(np.uint8)
    columns = ink.shape[1]
    reach = np.ones((5, max(5, round(0.015 * columns))), np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, reach))
    long = (stats[:, 2] > 0.06 * columns) & (stats[:, 3] > 8)
    x = np.flatnonzero((long[labels] & (ink > 0)).any(axis=0))
    return int(((x < trace.points[0, X]) | (x > trace.points[-1, X])).sum())


def _skirts_an_area(trace: TracedLine, pixels: Pixels) -> bool:
    """Whether it often keeps to one side of solid ink in its colour, where no line shows."""
    x, y = trace.points.astype(int).T
    colour = np.median(pixels[y.clip(0, len(pixels) - 1), x][~trace.bridged], axis=0)
    if np.abs(colour - np.median(pixels[::8, ::8], axis=(0, 1))).max() < 48:
        return False  # that area would be the ground
    own = cv2.inRange(pixels, colour - 24, colour + 24)
    tall = max(round(0.06 * len(own)), 12)
    block = np.ones((tall, max(tall // 2, round(4 * trace.error))), np.uint8)
    area = cv2.morphologyEx(own, cv2.MORPH_OPEN, block, borderValue=0)
    above, below = (area[(y + way * (tall * 2 // 3)).clip(0, len(own) - 1), x] for way in (-1, 1))
    return bool(np.mean(above != below) > _MOST_HIDDEN)


def doubt_rest(trace: TracedLine, left_over: Scores, known: Mask) -> None:
    """With more ink of its full colour all along it, it is a way through a cloud or a loop."""
    x = trace.points[:, X].astype(int)
    ink = (left_over[:, x] > 0.85) & ~known[:, x]
    if np.mean(ink.sum(axis=0) >= max(2, 1.5 * trace.error)) > _MOST_BESIDE:
        trace.doubts.append(serious("figure-twin", "leaves much ink in its colour unread"))


def _share_ink(one: TracedLine, other: TracedLine) -> bool:
    """Whether both were seen in the same pixels; of two real lines, one would hide the other."""
    (x, y), (other_x, other_y) = (line.points[~line.bridged].T for line in (one, other))
    _, ours, theirs = np.intersect1d(x, other_x, return_indices=True)
    return bool((np.abs(y[ours] - other_y[theirs]) < 0.7).sum() > 0.6 * min(len(x), len(other_x)))


def _long_gaps(trace: TracedLine) -> Mask:
    gaps = np.zeros(len(trace.bridged), bool)
    for start, end in runs_of(trace.bridged):
        gaps[start:end] = end - start > max(0.04 * len(gaps), 6 * trace.error)
    return gaps


def _unplaced(trace: TracedLine, others: Sequence[TracedLine]) -> Mask:
    """Where a line is neither seen, nor in a short gap, nor under one other line that is."""
    (x, y), unknown = trace.points.T, _long_gaps(trace)
    for other in (other for other in others if other is not trace):
        unseen = np.interp(x, other.points[:, X], _long_gaps(other)) > 0.5
        unknown &= unseen | (np.abs(other.y_at(x, np.inf) - y) > other.error + 1)
    return unknown


def _is_guessed(trace: TracedLine, others: Sequence[TracedLine], rows: int) -> bool:
    """Whether gaps that no other line explains may hold peaks and dips, as their sides do."""
    x, y = trace.points.T
    lost = trace.bridged & (np.minimum(y, rows - y) > 4 * trace.error + 3)
    for other in (other for other in others if other is not trace):
        lost &= np.abs(other.y_at(x, np.inf) - y) > other.error + trace.error + 1
    count, least = 0, max(min(4 * trace.error, 8), 2.5 * max(trace.styles[0].dash, default=0))
    for start, end in runs_of(trace.bridged):
        reach = max(end - start, 10)
        sides = [
            side
            for side in (y[max(start - reach, 0) : start], y[end : end + reach])
            if len(side) > 3
        ]
        # How far it strays from a straight course on either side.
        sway = [np.ptp(side - np.linspace(side[0], side[-1], len(side))) for side in sides]
        if end - start > least and min(sway, default=0) > _LIVELY * rows:
            count += lost[start:end].sum()
    noise = np.abs(y - ndimage.uniform_filter1d(y, max(len(x) // 25, 3)))[~trace.bridged]
    # With no sample to show that it is a line at all, it may be a row of points.
    most = 0.2 if trace.styles[0].width else 0.1
    riddled = not trace.styles[0].dash and lost.mean() > most and noise.mean() > _LIVELY * rows / 4
    return bool(riddled or count > 0.04 * len(x))


def doubt_names(traces: Sequence[TracedLine], listed: Sequence[Style]) -> None:
    """An entry may have taken the ink of another in nearly its colour."""
    found = {trace.styles[0] for trace in traces}
    unlisted = [trace for trace in traces if not trace.flat and trace.styles[0] not in listed]
    for trace in (trace for trace in traces if not trace.flat and trace.styles[0] in listed):
        style = trace.styles[0]
        near = [own for own in listed if 0 < colour_gap(style, own) < _NEAR_COLOUR]
        unbroken = style.dash and trace.bridged.mean() < 0.05
        if any(not own.dash and (unbroken or own not in found) for own in near):
            said = "may be the line of another entry in nearly its colour"
            trace.doubts.append(serious("figure-twin", said))
        elif any(_is_deeper(other.styles[0], style) for other in unlisted):
            said = "may follow the band of a line in its colour that the legend does not list"
            trace.doubts.append(serious("figure-twin", said))


def _is_deeper(other: Style, style: Style) -> bool:
    return bool(
        other.seen.sum() < style.seen.sum() and colour_gap(other, style) < 1.5 * _NEAR_COLOUR
    )


def _has_line(ink: Mask, rows: int) -> bool:
    """Whether ink, joined across small gaps, is long and thin, and not level."""
    columns = ink.shape[1]
    reach = np.ones((rows, max(5, round(0.015 * columns))), np.uint8)
    stats = cv2.connectedComponentsWithStats(cv2.dilate(ink.view(np.uint8), reach))[2]
    _, _, width, height, area = stats[1:].T
    return bool(
        ((width > 0.3 * columns) & (height > 4 * rows) & (area < 0.3 * width * height)).any()
    )


def doubt_unread(traces: Sequence[TracedLine], pixels: Pixels, inked: Mask, hidden: Mask) -> None:
    """Every long stretch of line must belong to one of the traces, or be spoken of."""
    ink, chroma = inked & ~drawn_over(traces, hidden), np.zeros(inked.shape, np.uint8)
    chroma[ink] = np.ptp(pixels[ink], axis=1)
    grey = ink & (chroma < 20)
    for axis in (0, 1):  # without grids and frames
        grey &= ~ndimage.binary_dilation(grey.mean(axis=axis, keepdims=True) > 0.15)
    curves = [trace for trace in traces if not trace.flat]
    if curves and (_has_line(ink & (chroma > 70), 3) or _has_line(grey, 7)):
        curves[0].doubts.append(UNREAD_LINE)


def drawn_over(traces: Sequence[TracedLine], hidden: Mask) -> Mask:
    """Where these lines run, or something is hidden."""
    drawn = hidden.astype(np.uint8)
    for trace in traces:
        width = round(max(2 * trace.error, trace.girth) + 5)
        cv2.polylines(drawn, [trace.points.astype(np.int32)], False, (1,), width)
    return drawn > 0


def _doubt_tangle(curves: Sequence[TracedLine]) -> None:
    """Where many lines went astray, the guessed stretches of the others are no safer."""
    failed = [t for t in curves if any(d.severity == Severity.SERIOUS for d in t.doubts)]
    if len(failed) < max(2, len(curves) / 3):
        return
    for trace in (trace for trace in curves if trace not in failed):
        if (_long_gaps(trace) if trace.styles[0].dash else trace.bridged).mean() > _MOST_HIDDEN / 2:
            trace.doubts.append(serious("figure-hidden", "is partly hidden in a tangle of lines"))


def check_lines(
    traces: Sequence[TracedLine],
    left_over: Mapping[TracedLine, Scores],
    pixels: Pixels,
    inked: Mask,
    hidden: Mask,
) -> None:
    """Add a doubt to each line that the ink does not bear out.

    Args:
        left_over: For each line, the ink of its colour that no line of that colour has taken.
        inked: Where there is ink of any colour.
        hidden: Where text or a legend stands.
    """
    columns = inked.shape[1]
    # A legend's frame is wider than its entries.
    reach = np.ones((round(0.1 * len(inked)) + 1,) * 2, np.uint8)
    inked, drawn = (
        inked | (cv2.dilate(hidden.view(np.uint8), reach) > 0),
        drawn_over(traces, hidden),
    )
    curves = [trace for trace in traces if not trace.flat]
    for trace in curves:
        gap = max(trace.styles[0].dash, default=0)
        if not trace.girth and _skirts_an_area(trace, pixels):
            trace.doubts.append(serious("figure-noisy", "is so noisy that it fills an area"))
        if _longest_blank(trace, inked) > max(_LONGEST_BLANK * columns, 2 * gap, 10):
            trace.doubts.append(serious("figure-leap", "leaps across blank paper"))
        if _ink_beyond(trace, left_over[trace], drawn) > _MOST_BEYOND * columns:
            trace.doubts.append(serious("figure-short", "stops short of more ink in its colour"))
        if _clearance(trace, traces, columns) < 0.04 * len(inked):
            # At the plot's edge a spine may hide the rest, however blunt the end.
            clear = min(trace.points[-1, Y], len(inked) - trace.points[-1, Y]) > 2 * trace.error + 2
            doubt = warning if _ends_on_top(trace, traces) and clear else serious
            trace.doubts.append(doubt("figure-hidden", "ends among other lines, and may go on"))
        if _is_guessed(trace, traces, len(inked)):
            trace.doubts.append(
                serious("figure-hidden", "has gaps, and is too lively to be bridged")
            )
        unknown, y = _unplaced(trace, traces), trace.points[:, Y]
        if (share := unknown.mean()) > _MOST_HIDDEN:
            # Along the plot's edge it is known to be beyond that score.
            within = np.minimum(y, len(inked) - y) > 4 * trace.error + 3
            doubt = serious if (unknown & within).mean() > _MOST_HIDDEN else warning
            trace.doubts.append(doubt("figure-hidden", f"is hidden for {share:.0%} of its length"))
    for pair in combinations(curves, 2):
        for trace in pair if _share_ink(*pair) else ():
            trace.doubts.append(serious("figure-same-ink", "follows the same ink as another line"))
    _doubt_tangle(curves)
