"""Follow lines of known colours across a panel's pixels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rlgauge.figures.bitmap.canvas import Canvas, Scores
from rlgauge.figures.colours import as_colour, colour_gap, is_tint
from rlgauge.figures.legend import find_legends
from rlgauge.figures.page import Box, Mask, Pixels, Style, Y
from rlgauge.figures.scene import LegendKey, TracedLine
from rlgauge.model.curves import Floats
from rlgauge.model.diagnostics import warning

PALE_SHADE = warning("figure-pale", "is a pale shade of another line, and may follow its band")
_SEEN = 0.38
_ONE_COLOUR = 14
_SLICES = 16


def runs_of(mask: Mask, join: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of True, across gaps of up to `join`."""
    at = np.flatnonzero(mask)
    if not len(at):
        return []
    breaks = np.flatnonzero(np.diff(at) > join + 1)
    starts, ends = at[np.r_[0, breaks + 1]], at[np.r_[breaks, -1]] + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _best_path(score: Scores, covered: Mask) -> NDArray[np.intp]:
    """The row in each column that keeps most to the line's ink. Climbing along ink is cheap."""
    rows, columns = score.shape
    ink, under = np.ascontiguousarray(score.T), np.ascontiguousarray(covered.T)
    miss = 1 - np.maximum(ink, np.float32(0.15) * under)
    blank = 1 - np.minimum(1, 2 * cv2.dilate(ink, np.ones((3, 1), np.uint8)))
    blank[under] /= 2
    toll = np.cumsum(float(np.clip(35 / rows, 0.05, 0.25)) * (0.06 + blank), axis=1)
    best = np.empty((columns, rows), np.float32)
    best[0] = miss[0]
    for x in range(1, columns):
        from_above = np.minimum.accumulate(best[x - 1] - toll[x]) + toll[x]
        from_below = np.minimum.accumulate((best[x - 1] + toll[x])[::-1])[::-1] - toll[x]
        best[x] = np.minimum(from_above, from_below) + miss[x]
    path = np.empty(columns, np.intp)
    path[-1] = best[-1].argmin()
    for x in range(columns - 1, 0, -1):
        path[x - 1] = (best[x - 1] + np.abs(toll[x] - toll[x, path[x]])).argmin()
    return path


def _strokes(score: Scores, path: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """The top, the bottom and the centre of the ink that the path meets in each column."""
    columns = np.arange(score.shape[1])
    least = np.maximum(0.5 * score[path, columns], 0.25)
    weight = score[path, columns] + 1e-9
    moment = weight * (path + 0.5)
    ends = []
    for step in (-1, 1):
        end, going = path.copy(), columns
        while len(going):
            going = going[(end[going] + step >= 0) & (end[going] + step < len(score))]
            going = going[score[end[going] + step, going] >= least[going]]
            end[going] += step
            weight[going] += score[end[going], going]
            moment[going] += score[end[going], going] * (end[going] + 0.5)
        ends.append(end.astype(float))
    return ends[0], ends[1] + 1, moment / weight


def _with_peaks(top: Floats, bottom: Floats, centre: Floats, width: float) -> Floats:
    """At a sharp peak both flanks share a column, and the line reaches the end of their ink."""
    span = 2 * round(width / 2 + 0.5) + 1
    tall = bottom - top > 1.5 * width + 1
    highest = top <= ndimage.minimum_filter1d(top, span)
    lowest = bottom >= ndimage.maximum_filter1d(bottom, span)
    # Ink that bulges both ways is a marker.
    peak = tall & highest & ~ndimage.binary_dilation(lowest)
    dip = tall & lowest & ~ndimage.binary_dilation(highest)
    return np.where(peak, top + width / 2, np.where(dip, bottom - width / 2, centre))


def _connected(seen: Mask, y: Floats, covered: Mask, width: float) -> Mask:
    """The columns that form one line: its longest stretch, and what plausibly continues it."""
    rows, columns = covered.shape
    dash = round(max(4 * width, 0.02 * columns))
    at = np.flatnonzero(seen)
    breaks = (np.diff(at) > dash) | ((np.diff(at) > 1) & (np.abs(np.diff(y[at])) > 0.15 * rows))
    pieces = np.split(at, np.flatnonzero(breaks) + 1)
    main = int(np.argmax([len(piece) for piece in pieces]))
    kept = np.zeros(columns, bool)
    kept[pieces[main]] = True
    for side, way in ((pieces[main + 1 :], 1), (pieces[:main][::-1], -1)):
        end = pieces[main][::way][-1]
        for piece in (piece[::way] for piece in side):
            steps = int(max(abs(piece[0] - end), abs(y[piece[0]] - y[end]))) + 1
            across = np.linspace(end, piece[0], steps).round().astype(int)
            down = np.linspace(y[end], y[piece[0]], steps).astype(int).clip(0, rows - 1)
            hidden = covered[down, across].mean() > 0.7
            off_plot = max(min(row, rows - row) for row in down[[0, -1]]) < 2 * width + 3
            if len(piece) > 0.05 * columns or ((hidden or off_plot) and len(piece) > 1):
                kept[piece], end = True, piece[-1]
    return kept


def _follow(score: Scores, covered: Mask, style: Style) -> tuple[TracedLine, float] | None:
    """The best line in a colour's map, and how much of its stretch is inked."""
    rows, columns = score.shape
    if (score.max(axis=0) > _SEEN).mean() < 0.06:
        return None
    path = _best_path(score, covered)
    strength = score[path, np.arange(columns)]
    seen = strength > _SEEN
    if seen.sum() < 0.05 * columns:
        return None
    top, bottom, centre = _strokes(score, path)
    width = max(float(np.percentile((bottom - top)[seen], 30)), 1.0)
    if width > max(0.07 * rows, 8):
        return None
    seen = _connected(seen, centre, covered, width)
    at = np.flatnonzero(seen)
    share = len(at) / (at[-1] - at[0] + 1)
    if len(at) < 0.06 * columns or share < 0.15 or np.percentile(strength[at], 75) < 0.55:
        return None
    y = _with_peaks(top[at], bottom[at], centre[at], width)
    if np.ptp(style.colour) < 30 and np.ptp(np.percentile(y, [5, 95])) < 1.5:
        return None  # what is left of a grid line or a level line
    x = np.arange(at[0], at[-1] + 1)
    breaks = np.diff(at, append=at[-1] + (columns if at[-1] < 0.93 * columns else 1)) > 2 * width
    breaks |= np.roll(breaks, 1)
    trace = TracedLine(
        np.column_stack([x + 0.5, np.interp(x, at, y)]),
        (style,),
        ~seen[x],
        max(0.75, width / 2),
        cut_top=bool((breaks & (top[at] <= width + 2)).any()),
        cut_bottom=bool((breaks & (bottom[at] >= rows - width - 2))[1:].any()),
        flat=bool(np.ptp(np.percentile(y, [1, 99])) < 0.6 and len(x) > 0.7 * columns),
    )
    if share < (0.4 if style.dash else 0.65):
        trace.doubts.append(
            warning("figure-hidden", f"is hidden for {1 - share:.0%} of its length")
        )
    return trace, float(strength[at].sum() / len(x))


def _take_levels(score: Scores, style: Style) -> list[TracedLine]:
    """Erase what runs straight through the panel: grid lines, spines and dashed final scores."""
    rows, columns = score.shape
    inked = score > 0.3
    grey = max(style.colour) - min(style.colour) < 30
    if grey:
        upright = inked.mean(axis=0) > 0.45
        ends = inked[: rows // 8].any(axis=0) & inked[-rows // 8 :].any(axis=0)
        score[:, ndimage.binary_dilation(upright & ends)] = 0
        inked = score > 0.3
    slices = np.stack([part.mean(axis=1) for part in np.array_split(inked, _SLICES, axis=1)])
    used = np.flatnonzero(inked.sum(axis=0) > 0)
    levels = []
    for start, end in runs_of((slices > 0.15).sum(axis=0) >= 0.75 * _SLICES):
        line = np.asarray(inked[start:end].any(axis=0))
        first, dashed = int(line.argmax()), len(runs_of(line)) > 8
        # A curve that levels off has risen first.
        rose = first > 0.02 * columns and (used < first - 1).sum() > 0.4 * (first - used[0]) > 0
        if (grey or dashed) and not rose:
            y = float(score[start:end].sum(axis=1) @ np.arange(start + 0.5, end))
            y /= float(score[start:end].sum())
            score[max(start - 1, 0) : end + 1] = 0
            if dashed and (style.dash or not grey):
                points = np.array([(0, y), (columns, y)], float)
                levels.append(TracedLine(points, (style,), np.zeros(2, bool), flat=True))
    return levels


def _is_long(trace: TracedLine, inked: float, columns: int) -> bool:
    return inked >= 0.45 and len(trace.points) > 0.5 * columns


def _erase(score: Scores, trace: TracedLine) -> None:
    mask = np.zeros(score.shape, np.uint8)
    cv2.polylines(mask, [trace.points.astype(np.int32)], False, (1,), round(2 * trace.error + 4))
    score[mask > 0] = 0


def _lines_of(score: Scores, covered: Mask, styles: Sequence[Style]) -> list[TracedLine]:
    """The lines of one colour: one for each style that the legend draws in it."""
    traces = _take_levels(score, max(styles, key=lambda style: len(style.dash)))
    found = []
    for _ in range(max(len(styles) - len(traces), 1) + 1):
        line = _follow(score, covered, max(styles, key=lambda style: len(style.dash)))
        if line:
            found.append(line)
            _erase(score, line[0])
        if not line or len(found) > len(styles):
            break
    wanted = list(styles)
    if traces and len(styles) > 1:
        wanted.remove(traces[0].styles[0])
    elif traces and styles[0].dash and found and not _is_long(*found[0], score.shape[1]):
        return traces  # the entry is the level line; the rest is a stray likeness
    lines, extra = found[: len(wanted)], found[len(wanted) :]
    if extra and extra[0][1] > 0.7 and len(extra[0][0].points) > 0.15 * score.shape[1]:
        lines[0][0].doubts.append(warning("figure-twin", "shares its colour with another line"))
    # The more of a line is inked, the more solid its sample.
    wanted.sort(key=lambda style: -style.dash[0] / sum(style.dash) if style.dash else -1)
    for (trace, _), style in zip(sorted(lines, key=lambda line: -line[1]), wanted, strict=False):
        trace.styles = (style,)
        if len(wanted) > 1:
            trace.doubts.append(warning("figure-twin", "was told from its twin by dashes alone"))
        traces.append(trace)
    return traces


def trace_panel(
    pixels: Pixels, keys: Sequence[LegendKey], hidden: Sequence[Box]
) -> list[TracedLine]:
    """The lines in a panel's pixels, but for what lies in the hidden boxes."""
    mask = np.zeros(pixels.shape[:2], bool)
    for box in hidden:
        mask[box.window()] = True
    canvas = Canvas(pixels, mask)
    groups: list[list[Style]] = []
    for legend in sorted(find_legends(keys), key=lambda legend: min(map(keys.index, legend))):
        earlier = len(groups)
        for style in (key.styles[0] for key in legend):
            seen = replace(style, colour=as_colour(style.seen), alpha=1.0)
            same = [i for i, g in enumerate(groups) if colour_gap(g[0], seen) < _ONE_COLOUR]
            if not same and not any(colour_gap(g[0], seen) < 40 for g in groups[:earlier]):
                groups.append([seen])
            elif same and same[0] >= earlier:
                groups[same[0]].append(seen)
    groups = groups[:16]
    listed = len(groups)
    samples = [group[0] for group in groups]
    colours = [
        canvas.deepened(s.colour) if _is_thin(s) and not _has_deeper_shade(s, samples) else s.colour
        for s in samples
    ]
    # Beside a legend's lines, grey ones are frames and the edges of bands.
    others = [
        c for c in canvas.other_colours(colours) if not listed or np.ptp(c) > 40 or max(c) < 70
    ]
    groups += [[Style(colour)] for colour in others]
    colours += others
    if not groups:
        return []
    # Colours that no legend lists must not take pixels from those that one does.
    scores = canvas.scores(colours)
    if 0 < listed < len(groups):
        scores[:listed] = canvas.scores(colours[:listed])
    inked = np.any([score > 0.3 for score in scores], axis=0) | canvas.strong | mask
    covered = np.asarray(cv2.dilate(inked.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)
    traces: list[TracedLine] = []
    for index, (score, styles) in enumerate(zip(scores, groups, strict=True)):
        pale = _is_thin(styles[0]) and not styles[0].dash and min(styles[0].colour) > 150
        for trace in _lines_of(score, covered, styles):
            if pale and _has_deeper_shade(styles[0], samples):
                trace.doubts.append(PALE_SHADE)
            if index < listed or _stands_alone(trace, traces, pixels.shape[1], listed > 0):
                traces.append(trace)
    for pair in combinations(traces, 2):
        for trace in pair if _share_ink(*pair) else ():
            trace.doubts.append(warning("figure-same-ink", "follows the same ink as another line"))
    return traces


def _share_ink(one: TracedLine, other: TracedLine) -> bool:
    """Whether both were seen in the same pixels; of two real lines, one would hide the other."""
    if one.flat or other.flat:
        return False
    (x, y), (other_x, other_y) = (line.points[~line.bridged].T for line in (one, other))
    _, ours, theirs = np.intersect1d(x, other_x, return_indices=True)
    return bool((np.abs(y[ours] - other_y[theirs]) < 0.7).sum() > 0.6 * min(len(x), len(other_x)))


def _is_thin(sample: Style) -> bool:
    """A thin coloured sample is paler than its line, if it falls between two rows of pixels."""
    return bool(0 < sample.width <= 2.5 and np.ptp(sample.colour) > 30)


def _has_deeper_shade(sample: Style, samples: Sequence[Style]) -> bool:
    ink = 255 - sample.seen
    deeper = (255 - other.seen for other in samples if other.seen.sum() < sample.seen.sum())
    return any(ink @ full >= 0.975 * np.linalg.norm(ink) * np.linalg.norm(full) for full in deeper)


def _stands_alone(
    trace: TracedLine, others: Sequence[TracedLine], columns: int, strict: bool
) -> bool:
    """Whether a line in an unlisted colour is one, not a band's edge or another's fringe."""
    seen = trace.points[~trace.bridged]
    if trace.flat or len(seen) < (0.25 if strict else 0.15) * columns:
        return False
    level = np.abs(seen[:, Y] - np.median(seen[:, Y])) < 1
    if strict and np.ptp(trace.styles[0].colour) < 30 and level.mean() > 0.6:
        return False  # the frame of a legend or an inset
    dotted = np.diff(seen[:, 0]).max() < 0.03 * columns and np.ptp(trace.styles[0].colour) > 90
    if trace.bridged.mean() > (0.7 if dotted else 0.25 if strict else 0.5):
        return False
    for other in (other for other in others if not other.flat):
        if np.ptp(other.styles[0].colour) > 30 and is_tint(
            trace.styles[0], other.styles[0], 0.7, 25
        ):
            return False
        apart = np.abs(np.interp(seen[:, 0], *other.points.T) - seen[:, Y])
        if np.median(apart) < 2 * other.error + 1.5:
            return False
    return True
